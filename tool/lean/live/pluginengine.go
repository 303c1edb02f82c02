package live

import (
	"context"
	"errors"
	"slices"
	"time"
)

// abandonGrace is how long a cancelled probe has to stop before its worker is ended.
const abandonGrace = 5 * time.Second

type probeParams struct {
	TextDocument documentID `json:"textDocument"`
	ID           string     `json:"id"`
	Text         text       `json:"text"`
	Keep         bool       `json:"keep"`
	Parent       string     `json:"parent,omitempty"`
	Given        *int       `json:"given,omitempty"`
	Term         *extent    `json:"term,omitempty"`
	Tactic       int        `json:"tactic"`
	Command      int        `json:"command"`
}

type probeIDParams struct {
	TextDocument documentID `json:"textDocument"`
	ID           string     `json:"id"`
}

type probeOutcome struct {
	plainGoals
	Declined, InProof, UsesSorry bool
	Diagnostics                  []wireDiagnostic
}

func (*plugin) run(ctx context.Context, r *revision, t *trial) (ProbeResult, error) {
	if t.parent != nil && t.parent.engine != EnginePlugin {
		return ProbeResult{}, errDeclined
	}
	if err := r.load(ctx, probeLibrary); errors.Is(err, errNoLibrary) {
		return ProbeResult{}, errDeclined
	} else if err != nil {
		return ProbeResult{}, err
	}
	params := probeParams{
		TextDocument: documentID{URI: r.uri, Version: r.version},
		ID:           t.id, Text: t.text, Keep: t.keep, Tactic: t.site.tactic, Command: t.site.command, Term: t.site.term,
	}
	if t.parent != nil {
		params.Parent = t.parent.id
	} else if !t.site.forCommands() {
		params.Given = &t.site.given
	}
	var outcome probeOutcome
	err := r.ask(ctx, "$/lode/probe", params, &outcome)
	if outcome.Declined {
		return ProbeResult{}, errDeclined
	}
	if err != nil {
		if ctx.Err() != nil {
			r.abandon(t)
		}
		return ProbeResult{}, err
	}
	result := ProbeResult{Engine: EnginePlugin, InProof: outcome.InProof, Goals: outcome.result(0).Goals, Sorry: outcome.UsesSorry}
	var diagnostics []Diagnostic
	for _, raw := range outcome.Diagnostics {
		diagnostics = append(diagnostics, raw.diagnostic())
	}
	slices.SortStableFunc(diagnostics, byPlace)
	for _, d := range diagnostics {
		result.Messages = append(result.Messages, Message{Severity: d.Severity, Text: d.Message, Details: d.Details, Range: &d.Range})
		result.Sorry = result.Sorry || d.IsSorry()
	}
	return result, nil
}

// discard frees the state that the plugin holds for t.
func (r *revision) discard(t *trial) {
	if t.keep && t.engine == EnginePlugin && r.ctx.Err() == nil {
		_ = r.proc.conn.Post("$/lode/release", probeIDParams{TextDocument: r.id(), ID: t.id})
	}
}

// abandon sees to it that a cancelled probe ends. Lean has been asked to stop
// it, but a loop in IO does not listen, and only ends with its worker.
func (r *revision) abandon(t *trial) {
	p := r.proc
	p.spawn(func() {
		params := probeIDParams{TextDocument: r.id(), ID: t.id}
		// The grace starts once Lean has answered: while it waits for its index, it has not read the cancellation.
		running := p.isRunning(params)
		if running {
			select {
			case <-time.After(abandonGrace):
			case <-p.ctx.Done():
				return
			}
			running = p.isRunning(params)
		}
		_ = p.conn.Post("$/lode/release", params)
		p.server.mu.Lock()
		defer p.server.mu.Unlock()
		if running && p.docs[r.file] == r.doc {
			p.close(r.doc)
			p.server.left.broadcast()
		}
	})
}

// isRunning takes no answer for a yes.
func (p *process) isRunning(probe probeIDParams) bool {
	ctx, cancel := context.WithTimeout(p.ctx, max(p.server.opts.Timeout, abandonGrace))
	defer cancel()
	running := true
	_ = p.conn.Call(ctx, "$/lode/running", probe, &running)
	return running
}
