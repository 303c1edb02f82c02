package writer

import (
	"context"
	"path/filepath"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/workspace"
)

const projectName = "project"

// projectToolkit admits a session's source, and gives it the tools that work there.
func projectToolkit(s *Settings) lode.Toolkit {
	return lode.Toolkit{
		Name:  projectName,
		Tools: toolOrder(),
		Apply: func(state lode.State, req lode.Request) (lode.State, error) {
			if req.Occasion != lode.OnCreate {
				return state, nil
			}
			if err := s.checkSource(req.Source); err != nil {
				return state, err
			}
			return s.keepCommand(state, req)
		},
		Survey:    s.surveyProject,
		Admit:     s.admitSource,
		Withholds: withheldByCommand,
		Status:    commandStatus,
		Open:      s.openProject,
	}
}

// toolOrder places the tools of every toolkit. Clients know the order up to ask_user, so new ones come after it.
func toolOrder() []string {
	return []string{"read", "ls", "grep", "write", "edit", "bash", "todo", "check", "lsp", "lean_probe", "lean_save", "publish", "lun_build", "lun_call", "ask_user", "glob", "lean_auto", "lean_search"}
}

func (s *Settings) openProject(ctx context.Context, env *lode.Env) (*lode.Kit, error) {
	ws := env.Workspace
	if ws == nil {
		return nil, nil
	}
	command, err := commandOf(env)
	if err != nil {
		return nil, err
	}
	if command == "" {
		// Preparing dependencies runs their code, so it waits for a tool that may.
		opts := s.leanOptions(env)
		opts.Sandbox = nil
		if err := lean.Seed(ctx, ws, opts); err != nil { // Lake will build what is missing
			env.Logger.Warn("dependencies could not be seeded", "error", err)
		}
	}
	kit := &lode.Kit{
		Tools:  []lode.Tool{workspace.Read(ws), workspace.Ls(ws), workspace.Grep(ws), workspace.Glob(ws), workspace.Write(ws), workspace.Edit(ws)},
		Prompt: func(context.Context) (string, error) { return s.prompt(env, command), nil },
		Hosts:  func(ctx context.Context) (egress.Hosts, error) { return projectHosts(ctx, env, command) },
	}
	return kit, nil
}

func (s *Settings) leanOptions(env *lode.Env) lean.Options {
	opts := lean.Options{
		Timeout: s.CheckTimeout, PackageCache: s.PackageCache, KeepToHosts: true,
		Cache: filepath.Join(env.CacheDir, "lake"), Sandbox: env.Sandbox.WithCache(nil).Hiding(env.CacheDir),
	}
	if dir, ok := env.Source.LocalDir(); ok {
		opts.Seed = filepath.Join(dir, filepath.FromSlash(env.Source.Path))
	}
	if env.Checkout != nil {
		opts.Changed = func(ctx context.Context) ([]string, error) {
			changes, err := env.Checkout.Changes(ctx)
			return remaining(changes), err
		}
	} else if snapshots := env.Workspace.Snapshots(); snapshots != nil {
		opts.Changed = func(ctx context.Context) ([]string, error) {
			c, err := snapshots.Pending(ctx)
			return remaining(c.Changes), err
		}
	}
	return opts
}
