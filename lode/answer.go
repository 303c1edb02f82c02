package lode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/lode/internal/shell"
)

// The answers about a call or a host.
const (
	answerYes     = "yes"
	answerNo      = "no"
	answerOnce    = "once"
	answerSession = "session"
	answerAlways  = "always"
)

// Answer answers the pending question with this id, and work goes on.
// An answer that the question does not admit is an [ErrConflict].
func (s *Session) Answer(ctx context.Context, id, answer string) error {
	return s.control(ctx, func(r *loadedSession, t *transaction) error {
		q := t.meta.Question
		switch {
		case q == nil:
			return conflictf("no question is pending")
		case q.ID != id:
			return conflictf("the pending question has another id")
		case strings.TrimSpace(answer) == "" || len(answer) > maxQuestionBytes || !utf8.ValidString(answer):
			return conflictf("an answer is 1 to %d bytes of text", maxQuestionBytes)
		case q.Call != nil:
			return r.answerCall(ctx, t, answer)
		case q.Host != "":
			return r.answerHost(ctx, t, answer)
		case !q.FreeText && !slices.Contains(q.Options, answer):
			return conflictf("the answer must be one of %q", q.Options)
		}
		t.meta.Answer = nil // one that came before the question is out of date
		t.startRun(answeredDetail)
		t.deliver()
		t.add(userEntry(fmt.Sprintf("Answer to the user question '%s': %s", q.Text, answer)))
		return r.commitAndStart(ctx, t)
	})
}

const answeredDetail = "User question answered."

// answered is an approval that a new run goes on from.
type answered struct {
	pausedCalls
	verdict verdict
}

// verdictOnOwnCall returns what holds for the call of the session's own model.
// If the user was asked about a sub-agent's, that call is its task, which goes on.
func (a *answered) verdictOnOwnCall() *verdict {
	switch {
	case a == nil:
		return nil
	case a.task != nil:
		return &verdict{call: a.task.Call, yes: true}
	}
	return &a.verdict
}

func (r *loadedSession) answerCall(ctx context.Context, t *transaction, answer string) error {
	v, err := r.decide(ctx, t, t.meta.Question, answer)
	if err != nil {
		return err
	}
	t.answered = &answered{r.paused, *v}
	t.startRun(answeredDetail) // messages that wait come after the call's result
	t.add(event(EventApproval, answer))
	return r.commitAndStart(ctx, t)
}

// decide reads the answer about a call, and makes any grants.
func (r *loadedSession) decide(ctx context.Context, t *transaction, q *Question, answer string) (*verdict, error) {
	word, rest, _ := strings.Cut(answer, ":")
	v, prefixes := verdict{call: q.Call.ID, yes: word != answerNo, reason: strings.TrimSpace(rest)}, []string(nil)
	switch {
	case answer == answerYes, word == answerNo:
	case word != answerAlways || len(q.Always) == 0:
		return nil, conflictf("the answer must be %s", q.admitted())
	case answer == answerAlways:
		prefixes = q.Always
	default:
		prefix, ok := shell.Adjust(q.Always, rest)
		if prefixes = []string{prefix}; !ok {
			return nil, conflictf("%q is neither a part of one of %q, nor one of them with more words", v.reason, q.Always)
		}
	}
	for _, prefix := range prefixes {
		if err := r.grant(ctx, t, Grant{Tool: q.Call.Name, Command: prefix}, true); err != nil {
			return nil, err
		}
	}
	return &v, nil
}

func (q *Question) admitted() string {
	if len(q.Always) > 0 {
		return `"yes", "no", "no: REASON", "always" or "always: PREFIX"`
	}
	return `"yes", "no" or "no: REASON"`
}

func (r *loadedSession) answerHost(ctx context.Context, t *transaction, answer string) error {
	q := t.meta.Question
	word, reason, _ := strings.Cut(answer, ":")
	var err error
	switch {
	case word != answerNo && !slices.Contains(q.Options, answer):
		return conflictf("the answer must be one of %q", q.Options)
	case answer == answerSession, answer == answerAlways:
		err = r.grant(ctx, t, Grant{Host: q.Host}, answer == answerAlways)
	}
	if err != nil {
		return err
	}
	t.move(transition{kind: EventRunStarted}) // the same run goes on, so the log has no new start
	t.add(event(EventApproval, answer))
	if err := r.commit(t); err != nil {
		return err
	}
	if word == answerNo {
		r.operation.hosts.declined[q.Host] = fmt.Errorf("the user declined: %s", cmp.Or(strings.TrimSpace(reason), "do without it"))
	} else {
		r.operation.hosts.allowed = append(r.operation.hosts.allowed, q.Host)
	}
	return nil
}
