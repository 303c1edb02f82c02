package lode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// EventApproval records the answer to a request for approval, as its detail.
const EventApproval EventKind = "approval"

const approved, declined = "yes", "no"

// errNeedsApproval is how the door hands back a call that must wait for the user.
var errNeedsApproval = errors.New("it needs the user's approval, which only a run can ask for")

// A verdict is the user's answer on one call. It lives only as long as the run
// that the answer starts, so no crash can make it count twice.
type verdict struct {
	call string
	yes  bool
}

func approvalQuestion(call provider.Call) *Question {
	return &Question{
		ID:      newID(),
		Text:    fmt.Sprintf("Run %s with these arguments?\n%s", call.Name, call.Arguments),
		Options: []string{approved, declined},
		Call:    &call,
	}
}

// checkApprovals refuses a later request that names other approvals. Were it
// ignored, its sender would count on questions that never come.
func (m *meta) checkApprovals(f Fields) error {
	var names []string
	if err := f.Decode("approve", &names); err != nil || !Allow(names...).Within(Allow(m.Approve...)) {
		return invalidf("approve is fixed when a session is created; narrow its tools, or start another")
	}
	return nil
}

// approval returns nil if the call may go on to the hooks.
func (d *door) approval(call provider.Call) error {
	switch {
	case !slices.Contains(d.approve, call.Name):
		return nil
	case d.verdict == nil || d.verdict.call != call.ID:
		return errNeedsApproval
	case !d.verdict.yes:
		return errors.New("the user declined this call")
	}
	return nil
}

// pause ends the run at a call that needs approval. Its batch stays open, with
// the results so far stored, for the run that the answer starts.
func (t *transaction) pause(q *Question, open *batch) {
	for i, result := range open.results {
		if result != nil && !open.started[i] {
			t.notes = append(t.notes, note{Done: result})
		}
	}
	t.endRun(EventQuestion, q.Text, nil)
}
