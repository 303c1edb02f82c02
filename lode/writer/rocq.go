package writer

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool/rocq"
)

// rocqToolkit offers "rocq_goals" where Rocq or Coq is installed, to the projects that may have use for it.
func rocqToolkit(s *Settings) lode.Toolkit {
	toolkit := lode.Toolkit{Name: "rocq"}
	if !rocq.Installed(s.Sandbox) {
		return toolkit
	}
	toolkit.Tools = []string{"rocq_goals"}
	toolkit.Open = func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		if env.Workspace == nil {
			return nil, nil
		}
		goals := rocq.Goals(env.Workspace)
		offered, err := offersRocq(env)
		if !offered {
			goals = goals.Unlisted()
		}
		return &lode.Kit{Tools: []lode.Tool{goals}}, err
	}
	return toolkit
}

// offersRocq decides once for a session, since a change of tools would void the
// provider's cache and the model's earlier reasoning.
func offersRocq(env *lode.Env) (offered bool, err error) {
	if saved := env.State().Saved; saved != nil {
		err = json.Unmarshal(saved, &offered)
		return offered, err
	}
	offered = mayUseRocq(os.DirFS(env.Workspace.ProjectDir()))
	return offered, env.Update(func(state lode.State) (_ lode.State, err error) {
		state.Saved, err = json.Marshal(offered)
		return state, err
	})
}

// mayUseRocq reports whether a project has Rocq files, or no code yet. Of a huge one it sees a part.
func mayUseRocq(project fs.FS) bool {
	const maxEntries = 20_000
	entries, found, other := 0, false, false
	if slices.ContainsFunc([]string{"_CoqProject", "_RocqProject"}, func(name string) bool { _, err := fs.Stat(project, name); return err == nil }) {
		return true
	}
	_ = fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case err != nil || name == ".": // what cannot be read is no sign of either
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entries > maxEntries:
			return fs.SkipAll
		case path.Ext(name) == ".v":
			found = true
			return fs.SkipAll
		case !entry.IsDir() && entry.Name()[0] != '.' && !slices.Contains([]string{"", ".md", ".txt"}, path.Ext(name)):
			other = true
		}
		return nil
	})
	return found || !other
}
