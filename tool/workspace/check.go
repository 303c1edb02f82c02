package workspace

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/usable"
)

// Check returns a tool "check" for a project in any language. It runs the
// operator's command, to which the model can add nothing. A timeout of zero
// means thirty minutes.
func Check(ws *repo.Workspace, command string, timeout time.Duration) tool.Tool {
	description := fmt.Sprintf("Check the project, by running `%s` in its directory. Returns the exit code and the end of the output.", command)
	return tool.New("check", description, func(ctx context.Context, _ struct{}) (tool.Result, error) {
		return Run(ctx, ws, command, cmp.Or(timeout, 30*time.Minute))
	}).With(tool.RunsCode | tool.ReportsWrites).Broken(usable.ForCommands(ws))
}
