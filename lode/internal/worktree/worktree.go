// Package worktree holds a session's files: it opens them, takes checkpoints and
// forks them. There is one [Tree] for each kind of session, and none knows the log.
package worktree

import (
	"context"
	"errors"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/repo"
)

// ErrInPlace is why a directory that a session changes directly cannot be forked.
var ErrInPlace = errors.New("a session that works in place cannot be forked")

// A Tree is where a session works. It is safe for concurrent use.
type Tree interface {
	// Workspace is nil if the session has no files.
	Workspace() *repo.Workspace
	// Checkout is nil if the session has no repository.
	Checkout() *repo.Checkout

	// Checkpoint keeps the files of a checkout as they are now, for a fork.
	Checkpoint(ctx context.Context) (Checkpoint, error)
	// Keep calls commit once. If the files must be stored with the session, it gets
	// a bundle with what is new in them, and with the earlier trees.
	Keep(ctx context.Context, commit func(*bundles.Bundle) error, earlier ...string) error
	// Fork copies the files as they were at the last of the checkpoints.
	Fork(ctx context.Context, to repo.Config, history []Checkpoint) (Stored, error)
}

// A Checkpoint is a checkout at one moment.
type Checkpoint struct {
	Tree      string     `json:"tree,omitzero"` // empty if the files were not kept
	Workspace repo.State `json:"workspace"`
}

// Stored is what a new session must store to open its files again.
type Stored struct {
	State   repo.State
	Bundles []*bundles.Bundle
	// Pack, unless it is nil, writes a fork's bundles, for which it needs a journal of its own.
	Pack func(context.Context, bundles.Journal) ([]*bundles.Bundle, error)
}

// None returns the tree of a session that has no files.
func None() Tree { return none{} }

type none struct{}

func (none) Workspace() *repo.Workspace                     { return nil }
func (none) Checkout() *repo.Checkout                       { return nil }
func (none) Checkpoint(context.Context) (Checkpoint, error) { return Checkpoint{}, nil }

func (none) Keep(_ context.Context, commit func(*bundles.Bundle) error, _ ...string) error {
	return commit(nil)
}

func (none) Fork(context.Context, repo.Config, []Checkpoint) (Stored, error) { return Stored{}, nil }

// InPlace returns the tree of a session that changes a directory directly.
func InPlace(cfg repo.DirConfig) (Tree, error) {
	workspace, err := repo.OpenDir(cfg)
	return inPlace{workspace: workspace}, err
}

type inPlace struct {
	none
	workspace *repo.Workspace
}

func (p inPlace) Workspace() *repo.Workspace { return p.workspace }

func (inPlace) Fork(context.Context, repo.Config, []Checkpoint) (Stored, error) {
	return Stored{}, ErrInPlace
}
