package live

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A gap is the part of a file that a script is to replace.
type gap struct {
	file        text
	start, stop int
	term        bool // it stands for a term, and not for tactics
}

func (t text) gapAt(s site) gap {
	if s.term != nil {
		return gap{file: t, start: s.term.Start, stop: s.term.Stop, term: true}
	}
	if word := t.nameAt(s.given); isSorry(word) {
		return gap{file: t, start: s.given, stop: s.given + len(word)}
	}
	end, _ := t.blockEnd(s)
	return gap{file: t, start: s.given, stop: max(end, s.given)}
}

var (
	// startsBlock matches a line up to a place from which tactics can go on at the same column.
	startsBlock = regexp.MustCompile(`^[\s·]*$|^\s*(?:\||case\b|next\b).*=>\s*$`)
	// startsProof matches a line up to the proof of a declaration or a have, which can as well start on the next.
	startsProof = regexp.MustCompile(`^([\s·]*)[^⟨]*:=( by)? +$`)
	// opensTerm and closesTerm match what surrounds a whole term: in a list, in brackets, or as one of several alternatives.
	opensTerm  = regexp.MustCompile(`(?:[⟨(,]|=>) *$`)
	closesTerm = regexp.MustCompile(`^(?: *[⟩),]|\s*\n *\| )`)
)

// fill lays out tactics for the gap, and returns them with what they replace.
func (g gap) fill(tactics string) (Range, string) {
	before, _ := g.file.lineAround(g.file.position(g.start))
	_, after := g.file.lineAround(g.file.position(g.stop))
	column, endsLine := utf8.RuneCountInString(before), withoutComment(after) == ""
	oneLine, whole := !strings.Contains(tactics, "\n"), g.file.rangeOf(g.start, g.stop)
	if endsLine && !g.term && (startsBlock.MatchString(before) || oneLine && strings.HasSuffix(before, "by ")) {
		return whole, indented(tactics, column)
	}
	// What follows at a deeper column could be taken for a part of the new block.
	if m := startsProof.FindStringSubmatch(before); endsLine && m != nil && g.term == (m[2] == "") && g.nextColumn() <= utf8.RuneCountInString(m[1]) {
		block := indented("\n"+tactics, utf8.RuneCountInString(m[1])+2)
		switch {
		case !g.term:
			return g.file.rangeOf(g.start-len(before)+len(strings.TrimRight(before, " ")), g.stop), block
		case oneLine:
			return whole, "by " + tactics
		}
		return whole, "by" + block
	}
	if g.term && g.isDelimited(tactics) {
		return whole, "by " + tactics
	}
	if g.term {
		return whole, "(by " + indented(tactics, column+len("(by ")) + ")"
	}
	if wordLength(tactics) == len(tactics) {
		return whole, tactics
	}
	return whole, "(" + indented(tactics, column+1) + ")"
}

// isDelimited reports whether "by" and the tactics need no brackets in the gap. A single word cannot take in a comma or an alternative.
func (g gap) isDelimited(tactics string) bool {
	before, _ := g.file.lineAround(g.file.position(g.start))
	return wordLength(tactics) == len(tactics) && opensTerm.MatchString(before) && closesTerm.MatchString(string(g.file[g.stop:]))
}

// nextColumn returns the column of the code that follows the gap.
func (g gap) nextColumn() int {
	next := g.file.nextCode(g.stop)
	if next == len(g.file) {
		return 0
	}
	return g.file.position(next).Character
}

// indented moves all lines but the first to the right.
func indented(lines string, by int) string {
	return strings.ReplaceAll(lines, "\n", "\n"+strings.Repeat(" ", by))
}

// oneOf returns tactics that close any goal that one of the scripts closes.
func oneOf(scripts []string) string {
	if len(scripts) == 1 {
		return scripts[0]
	}
	lines := []string{"solve"}
	for _, script := range scripts {
		lines = append(lines, "| "+indented(script, 2))
	}
	return strings.Join(lines, "\n")
}
