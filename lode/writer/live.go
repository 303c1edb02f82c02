package writer

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/lean/ops"
	"github.com/lode-agent/lode/tool/lean/search"
)

const (
	maxLeanServers = 4
	diagnoseWait   = 10 * time.Second
)

// liveInstructions are each given if their tool is allowed.
var liveInstructions = []struct{ tool, text string }{
	{"lsp", `Lean stays running. After write or edit of a .lean file you get that file's diagnostics, ` +
		`or word that checking is incomplete. Use lsp for goals, types and names rather than guess; name a declaration in place of a position where you can. ` +
		`Neither covers the files that import this one: only check does.`},
	{"lean_probe", `Try tactics with lean_probe, several candidates at a time, before you edit a proof; it changes no file.`},
	{"lean_auto", `Give each sorry to lean_auto before you work on it: it closes routine goals, and finds counterexamples to false ones.`},
	{"lean_search", `Find lemmas with lean_search, by name, shape or goal, rather than guess names or grep a library.`},
	{"lean_save", `When a slow file is finished, lean_save spares its importers a second check of it.`},
}

// liveToolkit gives each session a Lean server, which starts when first needed.
// Past wait, write and edit say that checking is incomplete.
func liveToolkit(s *Settings, wait time.Duration) lode.Toolkit {
	pool := live.NewPool(maxLeanServers)
	return lode.Toolkit{
		Name:  "live",
		Tools: []string{"lsp", "lean_probe", "lean_save", "lean_auto", "lean_search"},
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			if env.Workspace == nil {
				return nil, nil
			}
			return liveKit(env, wait, live.New(env.Workspace, live.Options{
				Pool: pool, Timeout: s.CheckTimeout, Lean: s.leanOptions(env),
				Plugins: filepath.Join(env.CacheDir, "lean-plugins"), Logger: env.Logger, Incidents: incident.In(s.Dir),
			})), nil
		},
	}
}

func liveKit(env *lode.Env, wait time.Duration, server *live.Server) *lode.Kit {
	diagnose := func(ctx context.Context, call provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
		result := next(ctx)
		// Checking runs the file's code, which leave to write does not cover.
		switch file, ok := leanFileWritten(call); {
		case !ok || result.IsError:
		case env.Allows("lsp"):
			result.Content += "\n\n" + live.Diagnose(ctx, server, file, wait)
		case env.Permits("lsp"):
			result.Content += "\n\nThe file was not checked: that runs its code, which needs the user's approval. Use lsp or check."
		}
		return result, nil
	}
	index := search.New(env.Workspace, search.Options{Shared: filepath.Join(env.CacheDir, "lean-search"), Private: filepath.Join(env.Dir, "lean-search")})
	return &lode.Kit{
		Tools: []lode.Tool{live.LSP(server), live.ProbeTool(server), live.SaveTool(server), live.AutoTool(server), ops.Search(index, server)},
		Hooks: lode.Hooks{Tool: diagnose, ReportsWrites: true},
		Prompt: func(context.Context) (string, error) {
			var parts []string
			for _, instruction := range liveInstructions {
				if env.Permits(instruction.tool) {
					parts = append(parts, instruction.text)
				}
			}
			return strings.Join(parts, " "), nil
		},
		Close: func() error { return errors.Join(server.Close(), index.Close()) },
	}
}

func leanFileWritten(call provider.Call) (file string, ok bool) {
	if call.Name != "write" && call.Name != "edit" {
		return "", false
	}
	var args struct{ Path string }
	err := json.Unmarshal([]byte(call.Arguments), &args)
	return args.Path, err == nil && path.Ext(args.Path) == ".lean"
}
