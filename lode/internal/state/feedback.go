package state

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/lode-agent/lode/lode/internal/wire"
)

// OriginEngine marks a message to the model that the user did not write.
const OriginEngine = "lode"

const maxProblems = 100

// place matches a line that starts as compilers' do, with FILE:LINE. A name
// may have spaces only in an item of a list, where its start is certain.
var place = regexp.MustCompile(`(?m)^(?:(?:- )?(?:[ \t]|\[\w+\] |error: |warning: )*([^\s:]+\.\w+)|- ([^\n:\[]+\.\w+)):(\d{1,9})(?::\d+)?: +(.*)`)

// feedbackEntry returns the entry of what the engine or a hook tells the model.
func feedbackEntry(text string) Entry {
	e := Entry{Type: EntryUser, Text: text, Origin: OriginEngine}
	for _, m := range place.FindAllStringSubmatch(text, maxProblems) {
		line, _ := strconv.Atoi(m[3]) // it is at most nine digits
		e.Problems = append(e.Problems, wire.Problem{File: cmp.Or(m[1], m[2]), Line: line, Text: m[4]})
	}
	return e
}
