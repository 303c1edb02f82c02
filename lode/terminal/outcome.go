package terminal

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode"
)

// gateFields are what the writer's gate adds to a status.
type gateFields struct {
	ledger struct {
		Summary    string
		Violations []struct{}
	}
	publication struct{ Commit, Branch, Note string }
}

func gateOf(s lode.Status) (g gateFields) {
	// If they have other shapes, they are some other toolkit's.
	_ = s.Fields.Decode("ledger", &g.ledger)
	_ = s.Fields.Decode("publication", &g.publication)
	return g
}

func (g gateFields) summary() string {
	if n := len(g.ledger.Violations); n > 0 {
		return strings.TrimSpace(fmt.Sprintf("Refused, for %d violation(s). %s", n, g.ledger.Summary))
	}
	return g.ledger.Summary
}

// Outcome prints what became of a session's work between two of its statuses:
// the ledger, where the latest commit is, and what is unpublished.
func (p *Printer) Outcome(before, after lode.Status) {
	lines := outcome(before, after)
	if after.Source != (lode.Source{}) && after.Question == nil && gateOf(before).publication == gateOf(after).publication && after.Unpublished == nil {
		lines = append(lines, "this run changed nothing")
	}
	for _, line := range lines {
		p.Notef("%s", line)
	}
}

func outcome(before, after lode.Status) (lines []string) {
	now := gateOf(after)
	published := now.publication != gateOf(before).publication
	judged := !bytes.Equal(before.Fields["ledger"], after.Fields["ledger"]) || bytes.HasPrefix(after.Fields["verification"], []byte("{"))
	if summary := now.summary(); summary != "" && (published || judged) && after.Question == nil {
		lines = append(lines, "ledger: "+summary)
	}
	if to := now.publication; published {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("published %s on %s. %s", to.Commit, to.Branch, to.Note)))
	}
	if after.Unpublished != nil {
		lines = append(lines, "unpublished: "+someFiles(after.Unpublished))
	}
	return lines
}

func someFiles(paths []string) string {
	const most = 8
	if len(paths) > most {
		return strings.Join(paths[:most], ", ") + " and more"
	}
	return strings.Join(paths, ", ")
}
