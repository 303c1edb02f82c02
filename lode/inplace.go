package lode

import (
	"context"
	"errors"
	"slices"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// InPlace returns the Spec of a session that works on the user's own files, given a directory
// anywhere in a working tree. Its Dir is the top of that tree, and its Path leads to dir. A directory
// that is in no working tree, or only in one that holds the home directory, stands for itself.
//
// [Engine.Create] fails with [ErrUnprotected] where such a session would not be safe.
func InPlace(ctx context.Context, dir string) (spec Spec, err error) {
	spec.Dir, spec.Path, err = worktree.Locate(ctx, dir)
	return spec, invalid(err)
}

// settleInPlace checks the terms on which a new session is to work in its directory, and puts them in m.
func (e *Engine) settleInPlace(ctx context.Context, m *state.Meta, spec Spec) (err error) {
	if m.Dir == "" {
		if spec.Path != "" {
			return errors.New("a path goes with a directory, and a source has its own")
		}
		return nil
	}
	if m.InPlace.Path, err = worktree.ProjectPath(m.Dir, spec.Path); err != nil || e.cfg.Unprotected {
		return err
	}
	m.InPlace.AllowSecrets, m.InPlace.Repository = slices.Clone(spec.AllowSecrets), repo.IsWorkingTree(m.Dir)
	if m.InPlace.Repository {
		m.InPlace.Head, _ = repo.HeadOf(ctx, m.Dir) // only a commit needs git, and will say what is wrong
	}
	return worktree.CheckGuard(ctx, e.guardConfig(m, e.cfg.Sandbox))
}

func (e *Engine) guardConfig(m *state.Meta, runner *sandbox.Runner) repo.GuardConfig {
	return repo.GuardConfig{
		Root: m.Dir, Project: m.InPlace.Path, Repository: m.InPlace.Repository, AllowSecrets: slices.Concat(e.cfg.AllowSecrets, m.InPlace.AllowSecrets),
		Dir: e.sessionDir(m.ID), Settings: worktree.UserSettings(), WholeTrees: runner.Info().WholeTrees,
	}
}

// guard brings the protections of a session that works in place up to date, for a call of t.
func (d *dispatcher) guard(ctx context.Context, t Tool) (done func(), err error) {
	ws := d.files.Workspace()
	if ws == nil || isOwnTool(t.Name()) {
		return func() {}, nil
	} else if err := ws.Guard.StopOutdated(ctx); err != nil || t.IsReadOnly() || t.Effects()&(tool.ReportsWrites|tool.RunsCode) == tool.ReportsWrites {
		return func() {}, err
	}
	return ws.Guard.Acting(), nil
}
