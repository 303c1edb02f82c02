package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/policy/egress"
)

// maxRefusalEvents bounds the hosts that are logged as refused, for each run.
const maxRefusalEvents = 32

var errNotInHosts = errors.New(`the session's "hosts" leave it out`)

// checkHosts refuses a list of hosts that nothing would enforce.
func (e *Engine) checkHosts(hosts egress.Hosts) error {
	if !hosts.IsZero() && e.cfg.Sandbox.Info().Network {
		return invalidf("hosts cannot be enforced here, where commands share the host's network: see LODE_SANDBOX and LODE_SANDBOX_NETWORK")
	}
	return nil
}

// allowHost judges a command's connection. Listed says that the operator allows the host.
func (r *loadedSession) allowHost(ctx context.Context, t egress.Target, listed bool) error {
	if r.snapshot().Hosts.Excludes(t) {
		return errNotInHosts
	}
	if listed || r.projectHosts(ctx).Matches(t) || slices.ContainsFunc(r.grants(ctx), func(g state.Grant) bool { return g.Host == t.Host }) {
		return nil
	}
	for {
		changed, err := r.askAboutHost(t)
		if changed == nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return errors.New("the user has not answered yet")
		}
	}
}

// askAboutHost returns the user's answer, or else a channel to wait on before looking again.
func (r *loadedSession) askAboutHost(t egress.Target) (changed <-chan struct{}, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	op := r.operation
	said := &cmp.Or(op, new(operation)).hosts
	if r.Meta.Hosts.Excludes(t) {
		return nil, errNotInHosts
	} else if answered, refusal := said.Answered(t.Host); answered {
		return nil, refusal
	} else if said.InCall() && r.Meta.Question != nil {
		return r.nextChange(), nil
	}
	q, err := said.Ask(t, r.Meta.Attended && op != nil && op.ctx.Err() == nil)
	if err != nil {
		return nil, err
	}
	asking := r.begin()
	asking.AddEvent(EventQuestion, q.Text)
	asking.Move(state.Transition{Kind: EventQuestion, Detail: q.Text, Question: q, MidCall: true})
	if err := r.commit(asking); err != nil {
		return nil, err
	}
	return r.nextChange(), nil
}

// askingAboutHosts makes a call of the run's, during which the user can be asked.
// A question that outlasts the call is waited for, and its answer holds for the next.
func (r *loadedSession) askingAboutHosts(ctx context.Context, call func(context.Context) ToolResult) ToolResult {
	r.mu.Lock()
	said := &r.operation.hosts
	said.BeginCall()
	r.mu.Unlock()

	result := call(ctx)

	r.mu.Lock()
	defer r.mu.Unlock()
	allowed := said.EndCall()
	for r.Meta.Question != nil && ctx.Err() == nil {
		_ = r.awaitChange(ctx) // it fails only with ctx
	}
	result.Content += said.Advice(allowed, result.IsError)
	return result.Bounded()
}

// noteRefusal logs a refused host, once a run.
func (r *loadedSession) noteRefusal(t egress.Target, why error) {
	err := r.update(func(tx *transaction) error {
		tx.AppendOnly, tx.Lazy = true, true
		if len(r.refused) < maxRefusalEvents && !slices.Contains(r.refused, t) {
			r.refused = append(r.refused, t)
			tx.AddEvent(EventHostRefused, fmt.Sprintf("A connection to %s was refused: %v", t, why))
		}
		return nil
	})
	if err != nil {
		r.logger.Warn("a refused connection could not be logged", "error", err)
	}
}

// projectHosts returns the hosts that the kits name. They are asked once, before
// the session's first effect, so that nothing which it writes or publishes adds one.
func (r *loadedSession) projectHosts(ctx context.Context) egress.Hosts {
	r.mu.Lock()
	hosts, box := r.Meta.ProjectHosts, r.resources.toolbox
	r.mu.Unlock()
	if !hosts.IsZero() || box == nil || !box.runner.Info().Proxy {
		return hosts
	}
	hosts = egress.Of()
	for _, kit := range box.kits {
		if kit.Hosts != nil {
			named, err := kit.Hosts(ctx)
			if ctx.Err() != nil {
				return egress.Hosts{}
			} else if err != nil {
				r.logger.Warn("the project's hosts could not all be read", "error", err)
			}
			hosts = hosts.With(named)
		}
	}
	targets := hosts.Targets()
	hosts = egress.Of(targets[:min(len(targets), egress.MaxHosts)]...)
	if err := r.update(func(t *transaction) error {
		t.Meta.ProjectHosts, t.Lazy = hosts, true // the call's start is synced next
		return nil
	}); err != nil {
		r.logger.Warn("the project's hosts could not be stored", "error", err)
	}
	return hosts
}
