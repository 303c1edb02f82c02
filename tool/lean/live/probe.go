package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
)

const (
	maxProbeBytes = 64 << 10
	maxMessages   = 100
)

// A Probe is a text to try.
type Probe struct {
	// Text is tactics where there is a proof state, and commands elsewhere.
	Text string
	// Keep asks for a handle on the state after a success.
	Keep bool
	// Consume ends the handle given to [Server.RunWith], whatever the outcome.
	Consume bool
	// Verify also checks the whole declaration, with the text (after those that
	// led to its handle) in place of the rest of its block of tactics.
	Verify bool
}

// An Engine is a way to run probes.
type Engine string

// The engines.
const (
	// EnginePlugin runs a probe in the file's own worker, from the stored state.
	EnginePlugin Engine = "plugin"
	// EngineShadow has a second worker check a copy of the file that holds the text.
	EngineShadow Engine = "shadow"
)

// A ProbeResult says what a text did.
type ProbeResult struct {
	Path    string `json:"path,omitempty"`
	Version int    `json:"version"`
	// Success means that the text ran without an error, which is less than a proof.
	Success bool `json:"success"`
	// Sorry means that the text, or one that led to its handle, uses sorry.
	// With [Probe].Verify it covers the whole declaration, and all that it cites.
	Sorry bool `json:"sorry"`
	// Verified means that [Probe].Verify found no error, and that the declaration
	// rests on no sorry and no axiom but propext, Classical.choice and Quot.sound.
	Verified bool `json:"verified"`
	// RestsOn names the other axioms that [Probe].Verify found, and the open
	// declarations that are cited. The axiom of a sorry is sorryAx.
	RestsOn []string `json:"restsOn,omitempty"`
	// InProof reports that the text was taken for tactics.
	InProof  bool      `json:"inProof"`
	Messages []Message `json:"messages"`
	// Goals are those left after a success.
	Goals  []Goal `json:"goals"`
	Handle string `json:"handle,omitempty"`
	Engine Engine `json:"engine"`
}

// A Message is something that Lean said during a probe.
type Message struct {
	Severity Severity `json:"severity"`
	Text     string   `json:"text"`
	// Details is as in [Diagnostic].
	Details string `json:"-"`
	// Range is within the probe's text. It is nil for the declaration around it.
	Range *Range `json:"range,omitempty"`
}

// A trial is a probe in its place. One that was kept is what a handle stands for.
type trial struct {
	id     string
	site   site
	parent *trial // nil if it starts from the file's own state
	text   text
	keep   bool

	// These are known once it has run.
	engine Engine
	sorry  bool
}

// steps returns the trials that lead to t, and t.
func (t *trial) steps() (steps []*trial) {
	for ; t != nil; t = t.parent {
		steps = append(steps, t)
	}
	slices.Reverse(steps)
	return steps
}

// An engine runs a trial, and fills in InProof, Messages, Goals and Sorry.
type engine interface {
	run(context.Context, *revision, *trial) (ProbeResult, error)
}

func (r *revision) engines() []engine { return []engine{&r.proc.plugin, &r.doc.shadow} }

// errDeclined is an engine's way to leave a trial, which it has not run, to the next.
var errDeclined = errors.New("no engine can run the probe")

// RunAt tries a text at a position, and leaves no trace in the file or in what
// Lean knows of it. The text can run IO. At the first character of a tactic it
// runs before that tactic, and elsewhere in a proof after the line. Outside a
// proof it runs before the command at the position. At a sorry that stands for
// a term it runs as if after "by". At a declaration, a command runs after it.
func (s *Server) RunAt(ctx context.Context, at At, p Probe) (ProbeResult, error) {
	results, err := s.RunEach(ctx, at, p)
	if err != nil {
		return ProbeResult{}, err
	}
	return results[0], nil
}

// RunEach is [Server.RunAt] for several probes, which run side by side from the same state.
func (s *Server) RunEach(ctx context.Context, at At, probes ...Probe) ([]ProbeResult, error) {
	for _, p := range probes {
		if err := p.validate(); err != nil {
			return nil, err
		}
		if p.Consume {
			return nil, errors.New("there is no handle to consume at a position")
		}
	}
	return withRevision(ctx, s, target{At: at, once: true, needs: probeLibrary}, func(ctx context.Context, r *revision) ([]ProbeResult, error) {
		sites := map[bool]site{} // by whether they are for a command
		for _, p := range probes {
			if _, known := sites[p.isCommand()]; !known {
				site, err := r.siteFor(ctx, at, p.isCommand())
				if err != nil {
					return nil, err
				}
				sites[p.isCommand()] = site
			}
		}
		return sideBySide(ctx, probes, func(ctx context.Context, p Probe) (ProbeResult, error) {
			site := sites[p.isCommand()]
			result, err := r.probe(ctx, &trial{site: site}, p, r.engines()...)
			if p.lacksCheckTactic(result) {
				return r.probe(ctx, &trial{site: r.commandSiteFor(at, site)}, p, r.engines()...)
			}
			return result, err
		})
	})
}

// lacksCheckTactic reports whether Lean could not read a #check in a proof, where only Mathlib makes it a tactic.
func (p Probe) lacksCheckTactic(result ProbeResult) bool {
	t := p.text()
	start := t.nextCode(0)
	return result.InProof && startsWith(string(t[start:]), "#check") && slices.ContainsFunc(result.Messages, func(m Message) bool {
		return m.isError() && strings.Contains(m.Text, "expected") && (m.Range == nil || m.Range.Start == t.position(start))
	})
}

func sideBySide(ctx context.Context, probes []Probe, run func(context.Context, Probe) (ProbeResult, error)) ([]ProbeResult, error) {
	results := make([]ProbeResult, len(probes))
	group, ctx := errgroup.WithContext(ctx)
	for i, p := range probes {
		group.Go(func() (err error) {
			results[i], err = run(ctx, p)
			return err
		})
	}
	return results, group.Wait()
}

// isCommand reports whether the text cannot be meant as tactics.
func (p Probe) isCommand() bool {
	code := string(p.text()[p.text().nextCode(0):])
	return strings.HasPrefix(code, "#") && !startsWith(code, "#check") || opensCommand(code, false)
}

// siteFor is siteOf, unless the text is a command and the place could mean either.
func (r *revision) siteFor(ctx context.Context, at At, command bool) (site, error) {
	if command && at.Declaration != "" {
		return r.commandSiteFor(at, site{}), nil
	}
	s, err := r.siteOf(ctx, at)
	if command && s.term != nil {
		s = r.commandSiteFor(at, s)
	}
	return s, err
}

// commandSiteFor is after a declaration that at names, or else before the command that holds s.
func (r *revision) commandSiteFor(at At, s site) site {
	if at.Declaration == "" {
		return r.text.commandSite(s.command)
	}
	d, _ := r.declared(at.Declaration)
	_, end := r.text.commandAround(d.keyword)
	return r.text.commandSite(end)
}

// RunWith is [Server.RunAt] from the state that a handle of the file stands
// for. Unless consumed, the handle stays usable, so a search can branch. The
// path may be empty.
func (s *Server) RunWith(ctx context.Context, path, handle string, p Probe) (ProbeResult, error) {
	if err := p.validate(); err != nil {
		return ProbeResult{}, err
	}
	r, parent := s.findHandle(path, handle, p.Consume)
	if parent == nil {
		return ProbeResult{}, ErrHandle
	}
	if p.Consume {
		defer r.discard(parent)
	}
	t := target{At: At{Path: r.path, Version: r.version}, once: true}
	if !r.onDisk() {
		t.unsaved = &r.source
	}
	result, err := withRevision(ctx, s, t, func(ctx context.Context, r *revision) (ProbeResult, error) {
		return r.probe(ctx, &trial{site: parent.site, parent: parent}, p, r.engines()...)
	})
	if _, moved := errors.AsType[*VersionError](err); moved {
		err = ErrHandle
	}
	return result, err
}

func (p Probe) validate() error {
	switch {
	case len(p.Text) > maxProbeBytes:
		return fmt.Errorf("the text is longer than %d bytes", maxProbeBytes)
	case !utf8.ValidString(p.Text):
		return errors.New("the text is not valid UTF-8")
	case p.text().nextCode(0) == len(p.text()):
		return errors.New("the text holds no tactic or command")
	}
	return nil
}

// text has spaces for a "by" before the tactics, so that every position stays as it was given.
func (p Probe) text() text {
	t := text(strings.ReplaceAll(strings.TrimPrefix(p.Text, bom), "\r\n", "\n"))
	if at := t.nextCode(0); t.nameAt(at) == "by" {
		return t[:at] + "  " + t[at+len("by"):]
	}
	return t
}

func (r *revision) probe(ctx context.Context, t *trial, p Probe, engines ...engine) (ProbeResult, error) {
	t.id, t.text, t.keep = rand.Text(), p.text(), p.Keep
	result, err := ProbeResult{}, errDeclined
	for _, e := range engines {
		if errors.Is(err, errDeclined) {
			result, err = e.run(ctx, r, t)
		}
	}
	if err != nil {
		return ProbeResult{}, err
	}
	result.Path, result.Version = r.path, r.version
	result.Success = !slices.ContainsFunc(result.Messages, Message.isError)
	result.Sorry = result.Sorry && result.Success || spellsSorry(string(t.text)) || t.parent != nil && t.parent.sorry
	t.engine, t.sorry = result.Engine, result.Sorry

	if p.Verify && result.Success {
		if result.InProof { // a command is a whole declaration already
			err = r.doc.shadow.verify(ctx, r, t, &result)
		}
		if err == nil && result.Success && !result.Sorry {
			err = r.doc.shadow.audit(ctx, r, t, &result)
		}
	}
	if err != nil || !result.Success {
		result.Goals = nil
		r.discard(t)
	} else if p.Keep {
		result.Handle = r.keep(t)
	}
	result.Messages, result.Goals = fewMessages(result.Messages), append([]Goal{}, result.Goals...)
	return result, err
}

func (m Message) isError() bool { return m.Severity == Error }

// fewMessages puts errors first, so that no cut hides them all.
func fewMessages(messages []Message) []Message {
	slices.SortStableFunc(messages, func(a, b Message) int { return a.Severity.compare(b.Severity) })
	return append([]Message{}, first(messages, maxMessages)...)
}
