package brokered

import (
	"context"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/repo"
)

// Push implements [repo.Remote]. It sends the plan once.
func (r *remote) Push(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string) (repo.Head, error) {
	h, err := r.open(ctx, m)
	if err != nil {
		return repo.Head{}, err
	}
	p, err := newPlan(ctx, m, onto, commit, r.opts.PlanBytes)
	if err != nil {
		return repo.Head{}, fmt.Errorf("this commit cannot go through the broker: %w", err)
	}
	id, err := h.commit(ctx, m.Source().Path, p)
	if err != nil {
		return repo.Head{}, p.explain(err)
	}
	return repo.Head{Branch: onto.Branch, Commit: id, Local: commit}, nil
}

// commit presents the write warrant, unless the plan only removes and there is
// a warrant for that.
func (h *hosted) commit(ctx context.Context, project string, p *plan) (id string, err error) {
	var answer struct{ Commit string }
	send := func(operation string) error {
		return h.call(ctx, liaison.Call{Operation: operation, Selector: h.at(project), Payload: p.payload}, &answer)
	}
	if len(p.written) > 0 {
		err = send(liaison.Write)
	} else if err = send(liaison.Delete); errors.Is(err, liaison.ErrNoWarrant) {
		err = send(liaison.Write)
	}
	if err == nil && !objectID.MatchString(answer.Commit) {
		err = fmt.Errorf("%w that names the commit", liaison.ErrNoReply)
	}
	return answer.Commit, err
}

// explain adds what the broker's code leaves unsaid.
func (p *plan) explain(err error) error {
	failure, relayed := errors.AsType[hostError](err)
	switch {
	case errors.Is(err, liaison.ErrNoReply), refused(err, "budget_unavailable"), refused(err, "upstream_failed"), relayed && failure.Status >= 500:
		return fmt.Errorf("%w: %w", repo.ErrUnconfirmed, err)
	case refused(err, "capability_denied") && len(p.removed) > 0:
		return fmt.Errorf("%w. This commit removes %d file(s), such as %q, and the right to write does not include the right to delete: "+
			"restore them (a rename removes one too), or have %s granted", err, len(p.removed), p.removed[0], liaison.Delete)
	case refused(err, "capability_denied"):
		return fmt.Errorf("%w. The warrant must be bound to the branch %s and to this project directory", err, p.Branch)
	case refused(err, "resource_denied"):
		return fmt.Errorf("%w. The branch may be protected, the connection may lack write access, "+
			"the URL may spell the repository in another letter case than its host, or the host may be limiting requests, in which case publish again later", err)
	}
	return err
}
