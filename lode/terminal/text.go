package terminal

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// cells returns the columns that a terminal gives to text without control characters.
func cells(text string) (n int) {
	for _, r := range text {
		n += cellsOf(r)
	}
	return n
}

func cellsOf(r rune) int {
	if r <= unicode.MaxASCII {
		return 1
	} else if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	} else if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// wrap escapes text, and breaks it into rows of at most so many columns.
func wrap(text string, columns int) (rows []string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(Escape(text), "\t", "    "), "\n") {
		start, used := 0, 0
		for i, r := range line {
			if used += cellsOf(r); used > columns && i > start {
				rows, start, used = append(rows, line[start:i]), i, cellsOf(r)
			}
		}
		rows = append(rows, line[start:])
	}
	return rows
}

// clip escapes text, and cuts it to one row of at most so many columns.
func clip(text string, columns int) string {
	const ample = 4096 // bytes, so that a huge line is not wrapped in vain
	rows := wrap(text[:min(len(text), ample)], columns-1)
	if len(rows) > 1 {
		return rows[0] + "…"
	}
	return rows[0]
}

// A style is the parameter of a "select graphic rendition" sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A palette is true if styles are shown.
type palette bool

// paint styles text that has been escaped.
func (p palette) paint(s style, text string) string {
	if !bool(p) || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}
