package prove

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// editsTo returns how a model has made next of the goal's file. It may have
// filled the goal's sorries, and added whole lines before the first. If anything
// else has changed, the error says what, in words for the model.
func (g *goal) editsTo(next string) (es edits, _ error) {
	old := g.file.text
	holes := make([]span, len(g.sorries))
	for i, at := range g.sorries {
		holes[i] = holeAround(old, at)
		if i > 0 {
			holes[i].start = max(holes[i].start, holes[i-1].end)
		}
	}
	changed := func(offset int) error {
		offset = len(old) - len(strings.TrimLeft(old[offset:], " \n"))
		line, _, _ := strings.Cut(old[offset:], "\n")
		return fmt.Errorf("text that must stay has been changed, moved or removed, at or after what was line %d: %.200q. "+
			"Only replace the sorries of %s, and add whole lines above it. Put the rest back as it was, comments and layout included",
			lineOf(old, offset), line, g.Name)
	}

	// New lines may come before any of these. The goal's head stays in one piece, with its attributes.
	head := strings.LastIndexByte(old[:g.extent.start], '\n') + 1
	at, offset := 0, 0
	for _, line := range append(slices.Collect(strings.Lines(old[:head])), old[head:holes[0].start]) {
		start := at
		for !strings.HasPrefix(next[at:], line) {
			i := strings.IndexByte(next[at:], '\n')
			if i < 0 {
				return nil, changed(offset)
			}
			at += i + 1
		}
		if at > start {
			es = append(es, edit{span{offset, offset}, next[start:at]})
		}
		at, offset = at+len(line), offset+len(line)
	}

	// The file keeps its own last line end, or its lack of one.
	last := &holes[len(holes)-1]
	tail := strings.TrimRight(old[last.end:], " \n")
	if tail == "" {
		last.end = g.sorries[len(holes)-1] + sorryLength
	}
	rest, ok := strings.CutSuffix(strings.TrimRight(next[at:], " \n"), tail)
	if !ok {
		return nil, changed(last.end)
	}
	for i, hole := range holes {
		filling := rest
		if i+1 < len(holes) {
			if filling, rest, ok = strings.Cut(rest, old[hole.end:holes[i+1].start]); !ok {
				return nil, changed(hole.end)
			}
		}
		es = append(es, narrow(edit{hole, filling}, old, g.sorries[i]))
	}
	return es, nil
}

// holeAround returns a sorry with the space around it, and any "by" before it,
// since those may change with the proof.
func holeAround(text string, sorry int) span {
	before := strings.TrimRight(text[:sorry], " \n")
	if rest, ok := strings.CutSuffix(before, "by"); ok && strings.TrimRightFunc(rest, unicode.IsLetter) == rest {
		before = strings.TrimRight(rest, " \n")
	}
	return span{len(before), len(text) - len(strings.TrimLeft(text[sorry+sorryLength:], " \n"))}
}

// narrow leaves out of an edit what stays the same on either side of a sorry.
func narrow(e edit, old string, sorry int) edit {
	if rest, ok := strings.CutPrefix(e.text, old[e.start:sorry]); ok {
		e.start, e.text = sorry, rest
	}
	if rest, ok := strings.CutSuffix(e.text, old[sorry+sorryLength:e.end]); ok {
		e.end, e.text = sorry+sorryLength, rest
	}
	return e
}
