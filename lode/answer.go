package lode

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/state"
)

// Answer answers the pending question with this id, and work goes on.
// An answer that the question does not admit is an [ErrConflict], as is
// one to a question that is no longer pending. A yes to a publish whose files have
// changed is an [ErrStale].
func (s *Session) Answer(ctx context.Context, id, answer string) error {
	return s.Once("").Answer(ctx, id, answer)
}

// Answer refuses a key that came with another answer.
func (o Once) Answer(ctx context.Context, id, answer string) error {
	if approval.IsYes(answer) {
		if err := o.session.voidIfStale(ctx, id); err != nil {
			return err
		}
	}
	return o.control(ctx, "answer", id+" "+answer, func(r *loadedSession, t *transaction, repeat bool) error {
		q := t.Meta.Question
		switch err := approval.CheckAnswer(q, id, answer); {
		case repeat:
			return nil
		case err != nil:
			return conflictf("%w", err)
		case q.Call != nil:
			return r.answerCall(ctx, t, answer)
		case q.Host != "":
			return r.answerHost(ctx, t, answer)
		}
		t.Meta.Answer = nil // one that came before the question is out of date
		t.StartRun(answeredDetail)
		t.Deliver()
		t.Add(state.UserEntry(fmt.Sprintf("Answer to the user question '%s': %s", q.Text, answer)))
		return r.commitAndStart(ctx, t)
	})
}

const answeredDetail = "User question answered."

// answered is an approval that a new run goes on from.
type answered struct {
	state.Paused
	verdict approval.Verdict
}

// verdictOnOwnCall returns what holds for the call of the session's own model.
// If the user was asked about a sub-agent's, that call is its task, which goes on.
func (a *answered) verdictOnOwnCall() *approval.Verdict {
	switch {
	case a == nil:
		return nil
	case a.Task != nil:
		return &approval.Verdict{Call: a.Task.Call, Yes: true}
	}
	return &a.verdict
}

func (r *loadedSession) answerCall(ctx context.Context, t *transaction, answer string) error {
	v, err := r.decide(ctx, t, t.Meta.Question, answer)
	if err != nil {
		return err
	}
	t.answered = &answered{r.Paused, *v}
	t.StartRun(answeredDetail) // messages that wait come after the call's result
	t.Add(v.Asked.Answered(answer))
	return r.commitAndStart(ctx, t)
}

// decide reads the answer about a call, and makes any grants.
func (r *loadedSession) decide(ctx context.Context, t *transaction, q *state.Question, answer string) (*approval.Verdict, error) {
	v, grants, err := approval.Decide(q, answer)
	if err != nil {
		return nil, conflictf("%w", err)
	}
	for _, g := range grants {
		err = cmp.Or(err, approval.Give(ctx, r.engine.store, &t.Meta, g, !g.Edits)) // or no later session could ask about edits
	}
	return &v, err
}

func (r *loadedSession) answerHost(ctx context.Context, t *transaction, answer string) error {
	v, err := approval.DecideHost(t.Meta.Question, answer)
	if err != nil {
		return conflictf("%w", err)
	} else if v.Granted {
		if err := approval.Give(ctx, r.engine.store, &t.Meta, state.Grant{Host: t.Meta.Question.Host}, v.Always); err != nil {
			return err
		}
	}
	answered := t.Meta.Question.Answered(answer)
	t.Resume()
	t.Add(answered)
	if err = r.commit(t); err == nil {
		r.operation.hosts.Remember(v)
	}
	return err
}
