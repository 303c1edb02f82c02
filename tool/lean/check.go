package lean

import (
	"context"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/usable"
)

type checkArgs struct {
	Targets []string `json:"targets,omitempty" jsonschema_description:"Lake targets: libraries, executables, modules or .lean files. Leave out to build the default targets."`
}

func (a checkArgs) Validate() error { return validateTargets(a.Targets) }

// Check returns the tool "check", which calls [Build] and shows its report.
// The result is an error unless the report's outcome is [Succeeded].
func Check(ws *repo.Workspace, opts Options) tool.Tool {
	return CheckThen(ws, opts, func(_ context.Context, _ *Report, shown tool.Result) tool.Result { return shown })
}

// CheckThen is [Check] with a further step, which is given the report and the
// result that Check would show, and returns the result to show.
func CheckThen(ws *repo.Workspace, opts Options, then func(context.Context, *Report, tool.Result) tool.Result) tool.Tool {
	const description = "Build the Lean project with `lake build` and list its errors and warnings, " +
		"every `sorry` and axiom included. Names changed files that the build did not reach. Run it before you publish."
	return tool.New("check", description, func(ctx context.Context, in checkArgs) (tool.Result, error) {
		report, err := Build(ctx, ws, opts, in.Targets...)
		if err != nil {
			return tool.Result{}, err
		}
		return then(ctx, report, tool.Result{Content: report.String(), IsError: report.Outcome != Succeeded}), nil
	}).With(tool.RunsCode | tool.ReportsWrites).Broken(usable.ForCommands(ws))
}
