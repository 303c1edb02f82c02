package worktree

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/repo"
)

// What package repo makes in a session's directory.
const (
	checkoutName = "checkout"
	mirrorName   = "mirror.git"
)

// CheckoutDir returns where the files of the session in dir are.
func CheckoutDir(dir string) string { return filepath.Join(dir, checkoutName) }

// Config describes a session's private checkout.
type Config struct {
	repo.Config // less Save
	// Roaming means that the files are stored with the session, as bundles, so
	// that another machine can rebuild them.
	Roaming bool
	// Commit durably stores a bundle, a state, or both at once. Either may be nil.
	Commit func(*bundles.Bundle, *repo.State) error
	// Journal has the bundles' packs.
	Journal bundles.Journal
	// Checkpoints returns those that the session has recorded, oldest first.
	Checkpoints func() []Checkpoint
	Logger      *slog.Logger
}

func (c Config) local() repo.Config {
	c.Save = func(_ context.Context, s repo.State) error { return c.Commit(nil, &s) }
	return c.Config
}

// Clone makes a new checkout, in place of what an earlier attempt may have left.
func Clone(ctx context.Context, cfg Config) (Tree, Stored, error) {
	for _, name := range []string{checkoutName, mirrorName} {
		if err := tree.Remove(filepath.Join(cfg.Dir, name)); err != nil {
			return nil, Stored{}, err
		}
	}
	if cfg.Roaming {
		return cloneRoaming(ctx, cfg)
	}
	c, err := repo.Clone(ctx, cfg.local())
	if err != nil {
		return nil, Stored{}, err
	}
	return checkout{repo: c}, Stored{State: c.State()}, nil
}

// Open opens a checkout that was made before.
func Open(ctx context.Context, cfg Config, state repo.State) (_ Tree, err error) {
	var c *repo.Checkout
	switch {
	case cfg.Roaming:
		return rebuild(ctx, cfg)
	case state.Branch != "":
		c, err = repo.Open(cfg.local(), state)
	default: // the clone of a session of lode 0.5.0
		state.Branch = cfg.Source.Branch
		if c, err = repo.Adopt(ctx, cfg.local(), state); err == nil {
			err = cfg.Commit(nil, &state)
		}
	}
	return checkout{repo: c}, err
}

// A checkout lasts on this machine's disk.
type checkout struct {
	none
	repo *repo.Checkout
}

func (c checkout) Workspace() *repo.Workspace { return c.repo.Workspace() }
func (c checkout) Checkout() *repo.Checkout   { return c.repo }

func (c checkout) Checkpoint(ctx context.Context) (now Checkpoint, err error) {
	now.Workspace = c.repo.State()
	now.Tree, err = c.repo.CheckpointReported(ctx)
	return now, err
}

func (c checkout) Fork(ctx context.Context, to repo.Config, history []Checkpoint) (Stored, error) {
	fork, err := c.copy(ctx, to, history)
	if err != nil {
		return Stored{}, err
	}
	return Stored{State: fork.State()}, nil
}

func (c checkout) copy(ctx context.Context, to repo.Config, history []Checkpoint) (*repo.Checkout, error) {
	to.Source = c.repo.Mirror().Source()
	fork, err := c.repo.Fork(ctx, to, history[len(history)-1].Workspace, objectsOf(history)...)
	if err != nil {
		return nil, fmt.Errorf("copy the checkout: %w", err)
	}
	return fork, nil
}

// objectsOf lists what the checkpoints need, from the last one's tree to the first one's commit.
func objectsOf(history []Checkpoint) (ids []string) {
	for _, c := range slices.Backward(history) {
		if c.Tree != "" {
			ids = append(ids, c.Tree, c.Workspace.LocalBase)
		}
	}
	return ids
}
