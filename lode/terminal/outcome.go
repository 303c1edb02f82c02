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
		Level, Summary string
		Violations     []struct{}
	}
	publication struct{ Commit, Branch, Note string }
}

func gateOf(s lode.Status) (g gateFields) {
	// If they have other shapes, they are some other toolkit's.
	_ = s.Fields.Decode("ledger", &g.ledger)
	_ = s.Fields.Decode("publication", &g.publication)
	return g
}

// Outcome prints what became of a session's work between two of its statuses:
// the ledger, where the latest commit is, and what is unpublished.
func (p *Printer) Outcome(before, after lode.Status) {
	lines := outcome(before, after)
	finished := after.Question == nil && after.Error == ""
	if after.Unpublished != nil {
		lines = append(lines, "unpublished: "+someFiles(after.Unpublished))
	} else if finished && after.Source != (lode.Source{}) && gateOf(before).publication == gateOf(after).publication {
		lines = append(lines, "this run changed nothing")
	}
	for _, line := range lines {
		p.Notef("%s", line)
	}
}

// outcome has the ledger, if work was judged, and where a new commit is.
func outcome(before, after lode.Status) (lines []string) {
	was, now := gateOf(before), gateOf(after)
	published := now.publication != was.publication
	refused := len(now.ledger.Violations) > 0 && after.Question == nil
	verified := bytes.HasPrefix(after.Fields["verification"], []byte("{")) && now.ledger.Level != "builds"
	if now.ledger.Summary != "" && (published || refused || verified) {
		lines = append(lines, "ledger: "+now.ledger.Summary)
	}
	if to := now.publication; published {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("published %s on %s. %s", to.Commit, to.Branch, to.Note)))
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
