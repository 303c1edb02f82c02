package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/egress"
)

// EventHostRefused records that a command could not reach a host, and why.
const EventHostRefused EventKind = "host_refused"

const (
	// maxHostQuestions keeps one command from asking about host after host.
	maxHostQuestions = 16
	// maxRefusalEvents bounds the hosts that are logged as refused, for each run.
	maxRefusalEvents = 32
)

// hostAnswers are what the user has said of hosts during one run.
type hostAnswers struct {
	inCall    bool     // so a question can be asked
	questions int      // in this call
	allowed   []string // until the call ends
	declined  map[string]error
}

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
		return errors.New(`the session's "hosts" leave it out`)
	}
	if listed || r.projectHosts(ctx).Matches(t) || slices.ContainsFunc(r.grants(ctx), func(g Grant) bool { return g.Host == t.Host }) {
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
	var said hostAnswers
	if r.operation != nil {
		said = r.operation.hosts
	}
	switch {
	case r.meta.Hosts.Excludes(t):
		return nil, errors.New(`the session's "hosts" leave it out`)
	case slices.Contains(said.allowed, t.Host):
		return nil, nil
	case said.declined[t.Host] != nil:
		return nil, said.declined[t.Host]
	case said.inCall && r.meta.Question != nil:
		return r.nextChange(), nil
	case !said.inCall || r.operation.ctx.Err() != nil || !r.meta.Attended || said.questions == maxHostQuestions:
		return nil, fmt.Errorf("it is not among the allowed hosts; the operator can add it with LODE_SANDBOX_HOSTS=%s", t.Host)
	}
	q := &Question{
		ID: newID(), Host: t.Host, Options: []string{answerOnce, answerSession, answerAlways, answerNo},
		Text: fmt.Sprintf("A command wants to connect to %s, and could send it the project's files. "+
			"Allow %s once, for this session, or always for this project?", t, t.Host),
	}
	asking := r.begin()
	asking.add(event(EventQuestion, q.Text))
	asking.move(transition{kind: EventQuestion, detail: q.Text, question: q, midCall: true})
	if err := r.commit(asking); err != nil {
		return nil, err
	}
	r.operation.hosts.questions++
	return r.nextChange(), nil
}

// askingAboutHosts makes a call of the run's, during which the user can be asked.
// A question that outlasts the call is waited for, and its answer holds for the next.
func (r *loadedSession) askingAboutHosts(ctx context.Context, call func(context.Context) ToolResult) ToolResult {
	r.mu.Lock()
	said := &r.operation.hosts
	said.inCall, said.questions = true, 0
	r.mu.Unlock()

	result := call(ctx)

	r.mu.Lock()
	defer r.mu.Unlock()
	allowed := said.allowed
	said.inCall, said.allowed = false, nil
	for r.meta.Question != nil && ctx.Err() == nil {
		_ = r.awaitChange(ctx) // it fails only with ctx
	}
	allowed = append(allowed, said.allowed...)
	if len(said.allowed) > 0 || len(allowed) > 0 && result.IsError {
		result.Content += fmt.Sprintf("\n\nThe user has allowed %s. If the call failed while it waited for that, make it again.", strings.Join(allowed, ", "))
	}
	return result.Bounded()
}

// noteRefusal logs a refused host, once a run.
func (r *loadedSession) noteRefusal(t egress.Target, why error) {
	err := r.update(func(tx *transaction) error {
		tx.appendOnly, tx.lazy = true, true
		if len(r.refused) < maxRefusalEvents && !slices.Contains(r.refused, t) {
			r.refused = append(r.refused, t)
			tx.add(event(EventHostRefused, fmt.Sprintf("A connection to %s was refused: %v", t, why)))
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
	hosts, box := r.meta.ProjectHosts, r.resources.toolbox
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
		t.meta.ProjectHosts, t.lazy = hosts, true // the call's start is synced next
		return nil
	}); err != nil {
		r.logger.Warn("the project's hosts could not be stored", "error", err)
	}
	return hosts
}
