package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// Adopt makes a checkout of an ordinary clone in cfg.Dir/checkout, such as lode
// 0.5.0 left, and keeps its unpublished work. The state names the commit that
// the work is based on. Adopt needs no network, and can be repeated.
func Adopt(ctx context.Context, cfg Config, s State) (*Checkout, error) {
	if !objectID.MatchString(s.LocalBase) {
		return nil, errors.New("adopt a clone: the state names no commit")
	}
	if err := os.MkdirAll(filepath.Join(cfg.Dir, mirrorName), 0o700); err != nil {
		return nil, err
	}
	c, err := Open(cfg, s)
	if err == nil { // the clone may lack older files, so the mirror's history starts here
		err = c.mirror.startAt(s.LocalBase)
	}
	if err != nil {
		return nil, err
	}
	err = c.mirror.takePack(ctx, func(pack io.Writer) error {
		const script = `git rev-list --objects -1 "$1" | git pack-objects -q --stdout`
		return c.runConfined(ctx, pack, script, s.LocalBase)
	})
	if err == nil {
		_, err = c.mirror.TreeOf(ctx, s.LocalBase)
	}
	if err != nil {
		return nil, fmt.Errorf("adopt the clone in %s: %w", c.workspace.Root, err)
	}
	c.resetGitDir(ctx)
	return c, nil
}

// Fork makes a new checkout in cfg.Dir, as c was when it had the state s and
// its files were the first of trees, which come from [Checkout.Checkpoint] or
// [Checkout.Snapshot]. If that one is gone, the error is [ErrCheckpointGone]. Those of the
// others that are not can be restored or forked there too. Fork needs no network.
func (c *Checkout) Fork(ctx context.Context, cfg Config, s State, trees ...string) (*Checkout, error) {
	if len(trees) == 0 {
		return nil, errors.New("fork a checkout: name a tree")
	}
	forked := State{RemoteHead: s.RemoteHead, LocalBase: s.LocalBase, Branch: s.Branch}
	forked.Progress.Conflict = s.Progress.Conflict
	held, err := c.hold(ctx, trees)
	if err != nil {
		return nil, err
	}
	defer held.release()
	wanted := append(forked.objects(), held.mirrored...)
	seed := cfg
	seed.Remote = copier{from: c.mirror, objects: wanted, head: Head{Branch: s.Branch, Commit: s.RemoteHead, Local: s.LocalBase}}
	fork, err := Clone(ctx, seed)
	if err == nil {
		err = c.copyCheckpoints(ctx, fork, held.checkpoints, wanted)
	}
	if err == nil {
		err = fork.Restore(ctx, trees[0])
	}
	if err != nil {
		return nil, err
	}
	return Open(cfg, forked)
}

// A copier is the remote that fills one mirror from another.
type copier struct {
	Remote  // never pushed to
	from    *Mirror
	objects []string
	head    Head
}

func (r copier) Fetch(ctx context.Context, m *Mirror, _ Head) (Head, error) {
	if shallow, err := os.ReadFile(filepath.Join(r.from.dir, "shallow")); err == nil {
		if err := os.WriteFile(filepath.Join(m.dir, "shallow"), shallow, 0o644); err != nil {
			return Head{}, err
		}
	}
	tags := r.from.tags()
	objects := slices.AppendSeq(slices.Clone(r.objects), maps.Values(tags))
	if base := r.head.Local; m.shared != "" {
		if _, err := m.shareHistory(ctx, r.from, base, r.head.Branch); err != nil {
			return Head{}, err
		}
		objects = append(objects, "^"+base, "^"+base+"^{tree}")
	}
	if err := m.takePack(ctx, func(pack io.Writer) error { return r.from.pack(ctx, pack, objects) }); err != nil {
		return Head{}, err
	}
	if err := renameio.WriteFile(filepath.Join(m.dir, packedRefs), []byte(formatRefs(tags)), 0o644); err != nil {
		return Head{}, err
	}
	for _, f := range userFiles {
		content, err := r.from.readUserFile(f)
		if err := errors.Join(err, m.writeUserFile(f, content)); err != nil {
			return Head{}, err
		}
	}
	return r.head, r.from.submodulesOf(ctx, r.head.Local, func(s pin) error {
		if !s.fetched {
			return nil
		}
		return m.takeCommit(ctx, r.from, s.commit)
	})
}

// takePack stores the pack that write produces.
func (m *Mirror) takePack(ctx context.Context, write func(io.Writer) error) error {
	pack, err := os.CreateTemp(m.dir, "incoming-")
	if err != nil {
		return err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	if err := write(pack); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return m.Git(ctx, pack, nil, "index-pack", "--stdin")
}
