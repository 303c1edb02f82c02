package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/tool"
)

type probeArgs struct {
	Address
	Handle     string   `json:"handle,omitempty" validate:"max=64" jsonschema_description:"In place of declaration or a position: go on from an earlier success."`
	Text       string   `json:"text,omitempty" jsonschema_description:"Tactics inside a proof, commands elsewhere. With no place at all: a snippet, which may start with imports."`
	Candidates []string `json:"candidates,omitempty" validate:"min=1,max=32" jsonschema_description:"In place of text: try each from the same state."`
	Verify     bool     `json:"verify,omitempty" jsonschema_description:"Also check the whole declaration, with the text in place of the rest of its block of tactics. Slower."`
	Details    bool     `json:"details,omitempty" jsonschema_description:"Also show the long state that a failed grind prints."`
	Release    bool     `json:"release,omitempty" jsonschema_description:"End the handle: after running the text, if there is any."`
}

// Validate checks that the arguments name one state, and one thing to do there.
func (a probeArgs) Validate() error {
	switch err := a.Address.Validate(); {
	case a.Handle == "" && err != nil && a.Address != Address{}:
		return fmt.Errorf("%w, or handle", err)
	case a.Handle != "" && a.Address != Address{Path: a.Path}:
		return errors.New("handle takes the place of declaration, line and character")
	case a.Release && a.Handle == "":
		return errors.New("release needs handle")
	case a.Text != "" && a.Candidates != nil, a.releasesOnly() && (!a.Release || a.Verify):
		return errors.New("give either text or candidates")
	}
	for i, candidate := range a.Candidates {
		if err := (Probe{Text: candidate}).validate(); err != nil {
			return fmt.Errorf("candidates[%d]: %w", i, err)
		}
	}
	return nil
}

func (a probeArgs) releasesOnly() bool { return a.Text == "" && a.Candidates == nil }

// ProbeTool returns the tool "lean_probe". Its text can run IO, as a command of bash can.
func ProbeTool(s *Server) tool.Tool {
	const description = "Try tactics inside a proof, or commands such as #check and #eval elsewhere, without changing the file. " +
		"Name the declaration whose sorry to work on, or give a position; with neither, the text runs as a file of its own. " +
		"A success returns the goals that are left and a handle, from which any number of later probes can go on; " +
		"editing the file ends its handles. Success only means that the text ran: look at sorry, " +
		"and use verify to see that the declaration would be accepted (verified): it must rest on no sorry, open lemma, " +
		"native_decide or added axiom (restsOn). Positions count from 0."
	return tool.New("lean_probe", description, func(ctx context.Context, in probeArgs) (tool.Result, error) {
		return s.answer("lean_probe", in.Path, func() (any, error) { return s.probeFor(ctx, in) }), nil
	}).Strict().With(tool.RunsCode | tool.ReportsWrites)
}

type (
	// A shownProbe has each goal once, as Lean prints it.
	shownProbe struct {
		Text string `json:"text,omitempty"` // of a candidate
		ProbeResult
		Goals []string `json:"goals"`
	}
	shownCandidates struct {
		Results []shownProbe `json:"results"`
	}
	shownRelease struct {
		Released bool `json:"released"`
	}
)

func (s *Server) probeFor(ctx context.Context, in probeArgs) (any, error) {
	if in.releasesOnly() {
		released, err := s.Release(ctx, in.Path, in.Handle)
		return shownRelease{released}, err
	}
	if in.Release {
		defer func() { _, _ = s.Release(ctx, in.Path, in.Handle) }()
	}
	var probes []Probe
	for _, text := range slices.Concat(in.Candidates, []string{in.Text}) {
		if text != "" {
			probes = append(probes, Probe{Text: text, Keep: true, Verify: in.Verify})
		}
	}
	results, err := s.runAsAsked(ctx, in, probes)
	if err != nil {
		return nil, err
	}
	if in.Candidates == nil {
		return s.show(results[0], in.Details), nil
	}
	var all shownCandidates
	for i, result := range results {
		shown := s.show(result, in.Details)
		shown.Text, shown.Messages = abridge(in.Candidates[i]), first(shown.Messages, 3)
		for i := range shown.Messages {
			if !in.Details {
				shown.Messages[i].Text = abridge(shown.Messages[i].Text)
			}
		}
		all.Results = append(all.Results, shown)
	}
	return all, nil
}

func (s *Server) runAsAsked(ctx context.Context, in probeArgs, probes []Probe) ([]ProbeResult, error) {
	switch {
	case in.Handle != "":
		return sideBySide(ctx, probes, func(ctx context.Context, p Probe) (ProbeResult, error) { return s.RunWith(ctx, in.Path, in.Handle, p) })
	case in.Address == Address{}:
		return sideBySide(ctx, probes, s.RunSnippet)
	}
	return s.RunEach(ctx, in.At(), probes...)
}

func (s *Server) show(result ProbeResult, details bool) shownProbe {
	shown := shownProbe{ProbeResult: result, Goals: []string{}}
	for i, m := range shown.Messages {
		if details {
			m.Text = inFull(m.Text, m.Details)
		}
		shown.Messages[i].Text = s.unroot(m.Text)
	}
	for _, goal := range result.Goals {
		shown.Goals = append(shown.Goals, goal.Text)
	}
	return shown
}

type saveArgs struct {
	Path string `json:"path" validate:"required,max=4096" jsonschema_description:"A .lean file: from the project directory, or absolute."`
}

// SaveTool returns the tool "lean_save". See [Server.Save].
func SaveTool(s *Server) tool.Tool {
	const description = "Bring the build artifacts of one error-free file up to date, if possible without checking it again, " +
		"so that the files that import it open quickly. It writes no source file, and is no substitute for a full build."
	return tool.New("lean_save", description, func(ctx context.Context, in saveArgs) (tool.Result, error) {
		var saved SaveResult
		result := s.answer("lean_save", in.Path, func() (_ any, err error) {
			saved, err = s.Save(ctx, in.Path)
			saved.Reason = s.unroot(saved.Reason)
			saved.Sync.Diagnostics = fewDiagnostics(saved.Sync.Diagnostics)
			for i, d := range saved.Sync.Diagnostics {
				saved.Sync.Diagnostics[i].Message = abridge(s.unroot(d.Message))
			}
			return saved, err
		})
		result.IsError = result.IsError || !saved.Saved
		return result, nil
	}).Strict().With(tool.RunsCode | tool.ReportsWrites)
}
