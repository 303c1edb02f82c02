package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

const (
	checkpointsName   = "checkpoints" // in the mirror's directory
	checkpointObjects = checkpointsName + "/" + checkpoint.ObjectsName

	defaultCheckpointBytes = 256 << 20
)

// Checkpoint keeps the working tree, as [Checkout.Changes] sees it, for
// [Checkout.Fork], [Checkout.Restore] and [Checkout.Bundle], and returns the id of
// the git tree. It looks at each file's status, and reads those that changed.
//
// The latest checkpoint is always kept. When all take more than
// [Config.CheckpointBytes] the oldest are dropped, and after a publish the earlier
// ones keep a thirty-second of it. A power cut may lose the last few.
func (c *Checkout) Checkpoint(ctx context.Context) (tree string, err error) {
	_, now, err := c.checkpoint(ctx, checkpoint.Request{})
	return now.Tree, err
}

// CheckpointReported is [Checkout.Checkpoint] for a caller who knows that each change
// since its last call was made by a command in the workspace's Box, or was told to
// [Workspace.Wrote] or [Workspace.Changing]. If it can, it looks only at the files named.
func (c *Checkout) CheckpointReported(ctx context.Context) (tree string, err error) {
	_, now, err := c.checkpoint(ctx, checkpoint.Request{Reported: true})
	return now.Tree, err
}

// Wrote tells [Checkout.CheckpointReported] and the [Snapshots] that the file at name was created or
// replaced. The name is from the root, and goes through no link. W may be nil.
func (w *Workspace) Wrote(name string) {
	name = filepath.ToSlash(filepath.Clean(name))
	if s := w.Snapshots(); s != nil {
		s.history.Wrote(name)
	}
	if w != nil && w.activity != nil {
		w.activity.Wrote(name)
	}
}

// Changing tells [Checkout.CheckpointReported] and the [Snapshots] that any file may change until done is called. W may be nil.
func (w *Workspace) Changing() (done func()) {
	inHistory, inCheckpoints := func() {}, func() {}
	if s := w.Snapshots(); s != nil {
		inHistory = s.history.Changing()
	}
	if w != nil && w.activity != nil {
		inCheckpoints = w.activity.Changing()
	}
	return func() { inHistory(); inCheckpoints() }
}

// Snapshot is [Checkout.Checkpoint] for a tree that is to stay in the [Mirror] for good.
func (c *Checkout) Snapshot(ctx context.Context) (tree string, err error) {
	release, err := c.checkpoints.Hold(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	base, now, err := c.checkpoint(ctx, checkpoint.Request{Readable: true})
	if err != nil {
		return "", err
	}
	return now.Tree, c.sendCheckpoints(ctx, []string{now.Tree}, []string{base}, func(pack io.Reader) error {
		return c.mirror.Git(ctx, &roomCheck{Reader: pack, box: c.workspace.Box}, nil, "unpack-objects", "-q", "--strict")
	})
}

// Restore makes the working tree match a checkpoint, or a tree in the [Mirror]. Ignored files stay.
func (c *Checkout) Restore(ctx context.Context, tree string) error {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	c.updating.Lock()
	defer c.updating.Unlock()
	held, err := c.hold(ctx, []string{tree})
	if err != nil {
		return err
	}
	defer held.release()
	if tree, err = c.mirror.withCheckpoints().TreeOf(ctx, tree); err != nil {
		return err
	}
	now, err := c.takeCheckpoint(ctx, checkpoint.Request{Base: c.State().LocalBase, Readable: true})
	if err != nil {
		return err
	}
	if err := c.rewrite(ctx, now.Tree, tree); err != nil {
		return err
	}
	return c.checkOutSubmodules(ctx)
}

func (c *Checkout) newTracker(budget int64) *checkpoint.Tracker {
	return checkpoint.New(checkpoint.Config{
		Root: c.workspace.Root, Project: c.workspace.Project, Dir: filepath.Join(c.mirror.dir, checkpointsName), Git: checkpointGit{c},
		Budget:    func() int64 { return cmp.Or(budget, min(defaultCheckpointBytes, c.workspace.Box.DiskCap()/4)) },
		CheckRoom: func(bytes int64) error { return c.workspace.Box.CheckRoom(bytes) },
	})
}

// checkpoint takes one against the present base, and not of a half-updated working tree.
func (c *Checkout) checkpoint(ctx context.Context, req checkpoint.Request) (base string, now checkpoint.Checkpoint, err error) {
	c.updating.RLock()
	defer c.updating.RUnlock()
	req.Base = c.State().LocalBase
	now, err = c.takeCheckpoint(ctx, req)
	return req.Base, now, err
}

func (c *Checkout) takeCheckpoint(ctx context.Context, req checkpoint.Request) (now checkpoint.Checkpoint, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.mirror.timeout)
	defer cancel()
	excludes, errExcludes := c.mirror.readUserFile(userExcludes)
	global, errGlobal := c.mirror.readUserFile(userGlobalAttributes)
	own, errOwn := c.mirror.readUserFile(userCloneAttributes)
	if err := errors.Join(errExcludes, errGlobal, errOwn); err != nil {
		return now, err
	}
	req.Excludes, req.Attributes, req.Limit = string(excludes), string(global)+string(own), c.packLimit
	switch now, err = c.checkpoints.Take(ctx, req); {
	case errors.Is(err, checkpoint.ErrUnstable):
		return now, keepsChanging(err)
	case errors.Is(err, checkpoint.ErrTooLarge):
		return now, fmt.Errorf("read the working tree: %w", c.tooLarge())
	case err != nil:
		return now, fmt.Errorf("read the working tree: %w", err)
	}
	return now, nil
}

// shrinkCheckpoints gives disk back after a publish, which its failure must not fail.
func (c *Checkout) shrinkCheckpoints(ctx context.Context) {
	_ = c.checkpoints.Shrink(ctx, func() error {
		_, err := c.Checkpoint(ctx)
		return err
	})
}

// withCheckpoints returns m as one that can read checkpoints too. It must write no
// object, for git would leave out of the mirror what a checkpoint has for now.
func (m *Mirror) withCheckpoints() *Mirror {
	reader := *m
	if exists(filepath.Join(m.dir, checkpointObjects)) {
		reader.alternate = checkpointObjects
	}
	return &reader
}

// heldTrees are trees and commits that no process drops until they are released.
type heldTrees struct {
	checkpoints, mirrored []string
	release               func()
}

// among returns those of ids that are held.
func (h heldTrees) among(ids []string) []string {
	held := map[string]bool{}
	for _, id := range slices.Concat(h.checkpoints, h.mirrored) {
		held[id] = true
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !held[id] })
}

// hold returns those of ids that are not gone, each once and in their order. The first must be among them.
func (c *Checkout) hold(ctx context.Context, ids []string) (held heldTrees, err error) {
	if held.release, err = c.checkpoints.Hold(ctx); err != nil {
		return held, err
	}
	held.checkpoints, held.mirrored, err = c.checkpoints.Find(ctx, ids)
	if err == nil && len(held.among(ids[:1])) == 0 {
		err = fmt.Errorf("tree %s: %w", ids[0], ErrCheckpointGone)
	}
	if err != nil {
		held.release()
	}
	return held, err
}

// copyCheckpoints gives checkpoints to a fork, whose mirror has the trees and commits known.
func (c *Checkout) copyCheckpoints(ctx context.Context, fork *Checkout, trees, known []string) error {
	if len(trees) == 0 {
		return nil
	}
	return fork.checkpoints.Import(ctx, trees, func() error {
		return c.sendCheckpoints(ctx, trees, known, func(pack io.Reader) error {
			unpack := fork.mirror.command("unpack-objects", "-q")
			unpack.Env = append(unpack.Env, "GIT_OBJECT_DIRECTORY="+checkpointObjects, "GIT_ALTERNATE_OBJECT_DIRECTORIES=objects")
			unpack.Config, unpack.Stdin = []string{"core.fsync=none"}, pack
			return unpack.Run(ctx, nil)
		})
	})
}

// sendCheckpoints gives receive a pack of trees, less the files of those known.
func (c *Checkout) sendCheckpoints(ctx context.Context, trees, known []string, receive func(pack io.Reader) error) error {
	revisions := slices.Clone(trees)
	for _, id := range known {
		revisions = append(revisions, "^"+id+"^{tree}")
	}
	return piped(func(pack io.Writer) error {
		return c.mirror.withCheckpoints().Git(ctx, lines(revisions), pack, "pack-objects", "-q", "--revs", "--window=0", "--compression=1", "--stdout")
	}, receive)
}
