package terminal

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// frame is the time between two pictures of something that moves.
const frame = 100 * time.Millisecond

// sizeOf is the usual size if the terminal does not know its own.
func sizeOf(terminal *os.File) (columns, rows int) {
	columns, rows, err := term.GetSize(int(terminal.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return 80, 24
	}
	return columns, rows
}

// cells returns the columns that text may take. Terminals disagree on joined
// characters, so it is the larger of the two usual measures.
func cells(text string) int { return max(ansi.StringWidth(text), ansi.StringWidthWc(text)) }

func expandTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

// fold breaks a line, which may have styles but no tabs, into rows of at most so
// many columns. It parts no joined character.
func fold(line string, columns int) (rows []string) {
	start, used, styles, carried := 0, 0, "", ""
	for at := 0; at < len(line); {
		piece, width, n, _ := ansi.DecodeSequence(line[at:], ansi.NormalState, nil)
		switch {
		case piece == reset, piece == ansi.ResetStyle:
			styles = ""
		case piece[0] == ansi.ESC:
			styles += piece
		case n > 1:
			width = cells(piece)
		}
		if used += width; used > columns && used > width && width > 0 {
			row := carried + line[start:at]
			if styles != "" {
				row += reset
			}
			rows, start, used, carried = append(rows, row), at, width, styles
		}
		at += n
	}
	return append(rows, carried+line[start:])
}

// clip escapes text, and cuts it to one row of at most so many columns.
func clip(text string, columns int) string {
	const ample = 4096 // bytes, so that a huge line is not folded in vain
	line, _, more := strings.Cut(Escape(text[:min(len(text), ample)]), "\n")
	rows := fold(expandTabs(line), columns-1)
	if more || len(rows) > 1 {
		return rows[0] + "…"
	}
	return rows[0]
}

// A style is the parameter of a "select graphic rendition" sequence. The colours
// are the terminal's own, which suit its background.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	italic  style = "3"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	cyan    style = "36"
)

// and returns both styles at once.
func (s style) and(other style) style { return style(strings.TrimPrefix(string(s+";"+other), ";")) }

const reset = "\x1b[0m"

// A palette is true if styles are shown.
type palette bool

// paint styles text that has been escaped.
func (p palette) paint(s style, text string) string {
	if !bool(p) || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + reset
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
