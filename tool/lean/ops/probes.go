package ops

import (
	"context"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/live"
)

type trial struct {
	Text   string `json:"text" validate:"required" jsonschema_description:"Tactics inside a proof, commands elsewhere."`
	Keep   bool   `json:"keep,omitempty" jsonschema_description:"After a success, return a handle from which to go on."`
	Verify bool   `json:"verify,omitempty" jsonschema_description:"Also check the whole declaration with the text in it. Slower."`
}

type handleArgs struct {
	file
	Handle string `json:"handle" validate:"required,max=64" jsonschema_description:"From an earlier success in this file. Editing the file ends it."`
}

type runAtArgs struct {
	place
	trial
}

type runWithArgs struct {
	handleArgs
	trial
	Consume bool `json:"consume,omitempty" jsonschema_description:"End the handle, whatever the outcome."`
}

type releaseResult struct {
	Released bool `json:"released"`
}

func probeTools(s *live.Server) []tool.Tool {
	return []tool.Tool{
		live.ProbeTool(s),
		live.AutoTool(s),
		op("lean_run_at", "Run one text at a position, leaving no trace. It can run IO. "+
			"Success only means that it ran: look at sorry, and at verified if you asked to verify.",
			func(ctx context.Context, in runAtArgs) (live.ProbeResult, error) {
				return s.RunAt(ctx, in.at(), live.Probe{Text: in.Text, Keep: in.Keep, Verify: in.Verify})
			}),
		op("lean_run_with", "Run one text from the state of a handle. The handle stays usable, so a search can branch.",
			func(ctx context.Context, in runWithArgs) (live.ProbeResult, error) {
				return s.RunWith(ctx, in.Path, in.Handle, live.Probe{Text: in.Text, Keep: in.Keep, Consume: in.Consume, Verify: in.Verify})
			}),
		op("lean_release", "End a handle. Those that were made from it stay usable.",
			func(ctx context.Context, in handleArgs) (releaseResult, error) {
				released, err := s.Release(ctx, in.Path, in.Handle)
				return releaseResult{released}, err
			}),
	}
}
