package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// EventApproval records the answer to a request for approval, as its detail.
const EventApproval EventKind = "approval"

const approved, declined = "yes", "no"

// needsApproval is how the door hands back a call that must wait for the user.
type needsApproval struct{ review string }

func (*needsApproval) Error() string {
	return "it needs the user's approval, which only a run can ask for"
}

// A Review is what a hook has to say of a call before anyone is asked about it.
type Review struct {
	// Text is shown to the user, beside the call's arguments.
	Text string
	// Ask has the user asked even if the session does not list the tool for approval.
	Ask bool
}

type approvedKey struct{}

// Approved reports whether the user has said yes to the call that ctx belongs to.
func Approved(ctx context.Context) bool {
	yes, _ := ctx.Value(approvedKey{}).(bool)
	return yes
}

// A verdict is the user's answer on one call. It lives only as long as the run
// that the answer starts, so no crash can make it count twice.
type verdict struct {
	call string
	yes  bool
}

func approvalQuestion(call provider.Call, review string) *Question {
	return &Question{
		ID:      newID(),
		Text:    strings.TrimSpace(fmt.Sprintf("Run %s with these arguments?\n%s\n\n%s", call.Name, call.Arguments, review)),
		Options: []string{approved, declined},
		Call:    &call,
		Review:  review,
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

// approval returns no error if the call may go on to the hooks, and reports
// whether that is because the user said so.
func (d *door) approval(ctx context.Context, call provider.Call, readOnly bool) (yes bool, err error) {
	if d.verdict != nil && d.verdict.call == call.ID {
		if !d.verdict.yes {
			return false, errors.New("the user declined this call")
		}
		return true, nil
	}
	listed := slices.Contains(d.approve, call.Name)
	ask, texts := listed, []string(nil)
	for _, hooks := range d.kit.hooks {
		if hooks.Review == nil || d.aside || readOnly && !listed { // calls that run side by side cannot pause
			continue
		}
		var review Review
		if err := d.session.shield(func() (err error) {
			review, err = hooks.Review(ctx, call, listed)
			return err
		}); err != nil {
			return false, err
		}
		ask, texts = ask || review.Ask, append(texts, review.Text)
	}
	if ask {
		return false, &needsApproval{strings.TrimSpace(strings.Join(texts, "\n\n"))}
	}
	return false, nil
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
