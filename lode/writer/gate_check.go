package writer

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

const (
	baseFailsToo = "The check fails, as it did before this change."
	// linenURL is the one dependency that a session may add unasked, since lun needs it.
	linenURL = "https://github.com/typednotes/linen"
)

// check returns the ledger of a candidate at the session's level, and that of
// the whole session if it is another.
func (g *gate) check(ctx context.Context, c repo.Candidate) (own, whole *ledger.Ledger, err error) {
	switch level := g.want.level(); {
	case level == ledger.Off:
		return notChecked("the session was made without the check"), nil, nil
	case level == ledger.Builds && !g.env.Allows("check"):
		return notChecked("the session may not run check unasked"), nil, nil
	case g.command != "":
		return g.checkCommand(ctx, c)
	case level == ledger.Builds:
		return g.buildLean(ctx, c)
	}
	work, err := g.work(ctx, c)
	if err == nil {
		own, err = lean.Judge(ctx, g.runner(), work, g.judgeOptions())
	}
	if err == nil {
		own.Level = g.want.level()
	}
	return own, nil, err
}

func notChecked(why string) *ledger.Ledger {
	return &ledger.Ledger{Level: ledger.Off, Notes: []string{"Not checked: " + why + "."}}
}

// work places a candidate after the session's earlier publishes.
func (g *gate) work(ctx context.Context, c repo.Candidate) (w lean.Work, err error) {
	w = lean.Work{Mirror: g.env.Checkout.Mirror(), Base: c.Base, Tree: c.Tree}
	if w.Published, err = g.state().landed(ctx, w.Mirror, c.Base); len(w.Published) > 0 {
		w.Start = w.Published[0].Base
	}
	return w, err
}

func (g *gate) judgeOptions() lean.JudgeOptions {
	return lean.JudgeOptions{
		Options: g.settings.leanOptions(g.env), Prove: g.want.Prove, Provided: []string{linenURL},
		Dir: filepath.Join(g.dir(), "judge"), Known: filepath.Join(g.env.CacheDir, "judged"),
	}
}

// runner makes sandboxes that see nothing of any session.
func (g *gate) runner() *sandbox.Runner {
	if g.settings.Dir == "" {
		return g.settings.Sandbox
	}
	return g.settings.Sandbox.Hiding(g.settings.Dir)
}

func (g *gate) dir() string { return filepath.Join(g.env.CacheDir, "verify", g.env.ID) }

// inCopy calls use with a workspace that has the files of a tree or commit, and
// nothing that git ignores. Its commands have the session's home directory.
func (g *gate) inCopy(ctx context.Context, revision string, use func(*repo.Workspace) error) (err error) {
	dir := filepath.Join(g.dir(), "copy")
	if err := errors.Join(tree.Remove(g.dir()), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tree.Remove(g.dir())) }()
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := g.env.Checkout.Mirror().Export(ctx, revision, root, nil); err != nil {
		return err
	}
	ws := &repo.Workspace{Root: dir, Project: g.env.Workspace.Project, Box: g.env.Workspace.Box.In(dir)}
	if err := root.MkdirAll(filepath.Join(".", ws.Project), 0o755); err != nil {
		return err
	}
	return use(ws)
}
