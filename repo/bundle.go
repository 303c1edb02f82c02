package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Bundle is a checkout at one moment. Its pack of git objects is enough, with
// those of the bundles before it, to [Rebuild] the checkout on another machine
// without the remote. The first pack has every file, and each later one what is new.
// Store all of a Bundle, as JSON.
type Bundle struct {
	State State  `json:"state"`
	Tree  string `json:"tree"`
	// Root is the commit at which a rebuilt checkout's history starts.
	Root string `json:"root"`
}

// Pushing reports whether s was saved just ahead of a push. The working tree is
// then as it was when the publish began.
func (s State) Pushing() bool { return s.Progress.Push != nil }

// objects lists what the mirror must have for s to be of use.
func (s State) objects() []string {
	ids := []string{s.LocalBase}
	for _, p := range []*push{s.Progress.Push, s.Progress.Unreported} {
		if p != nil {
			ids = append(ids, p.Commit, p.Ours)
		}
	}
	if u := s.Progress.Update; u != nil {
		ids = append(ids, u.From, u.To)
	}
	if c := s.Progress.Conflict; c != nil {
		ids = append(ids, c.Tree)
	}
	return ids
}

// streamLargeFiles keeps git from loading a large file whole, or mapping all of a large pack.
func streamLargeFiles() []string {
	return []string{"core.bigFileThreshold=8m", "core.packedGitWindowSize=8m", "core.packedGitLimit=32m"}
}

// Bundle describes the checkout with the state s and the files of the first of
// trees, and carries along those of the others that are not gone. It writes the
// pack to w, which may be slow. Last is the bundle before, or nil.
func (c *Checkout) Bundle(ctx context.Context, w io.Writer, last *Bundle, s State, trees ...string) (*Bundle, error) {
	revisions, release, err := c.newSince(ctx, last, s, trees)
	if err != nil {
		return nil, err
	}
	defer release()
	b := &Bundle{State: s, Tree: trees[0], Root: s.LocalBase}
	if last != nil {
		b.Root = last.Root
	}
	cmd := c.mirror.withCheckpoints().command("pack-objects", "-q", "--revs", "--stdout")
	cmd.Config, cmd.Stdin = streamLargeFiles(), lines(append([]string{"--shallow " + b.Root}, revisions...))
	return b, cmd.Run(ctx, w)
}

// BundleSize estimates the size of the pack that [Checkout.Bundle] would write after last.
func (c *Checkout) BundleSize(ctx context.Context, last *Bundle, s State, trees ...string) (int64, error) {
	revisions, release, err := c.newSince(ctx, last, s, trees)
	if err != nil {
		return 0, err
	}
	defer release()
	cmd := c.mirror.withCheckpoints().command("rev-list", "--objects", "--disk-usage", "--stdin")
	cmd.Stdin = lines(revisions)
	out, err := cmd.Output(ctx)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(out, 10, 64)
}

// newSince tells git what s and trees have and last has not, and holds all that until it is released.
func (c *Checkout) newSince(ctx context.Context, last *Bundle, s State, trees []string) (revisions []string, release func(), _ error) {
	if len(trees) == 0 {
		return nil, nil, errors.New("bundle a checkout: name a tree")
	}
	var sent []string
	if last != nil {
		sent = append(last.State.objects(), last.Tree)
	}
	held, err := c.hold(ctx, slices.Concat(trees, sent))
	if err != nil {
		return nil, nil, err
	}
	revisions = append(s.objects(), held.among(trees)...)
	for _, id := range held.among(sent) {
		revisions = append(revisions, "^"+id, "^"+id+"^{tree}")
	}
	return revisions, held.release, nil
}

func (m *Mirror) pack(ctx context.Context, w io.Writer, revisions []string) error {
	return m.Git(ctx, strings.NewReader(strings.Join(revisions, "\n")+"\n"), w, "pack-objects", "-q", "--revs", "--stdout")
}

// Rebuild makes cfg.Dir the checkout that last describes. Packs write the packs of
// the bundles up to that one, oldest first.
// Of a checkout that is already there, only the ignored files are kept.
// Bundles hold no submodules: those are fetched, if the remote can be reached.
func Rebuild(ctx context.Context, cfg Config, last *Bundle, packs ...func(io.Writer) error) (*Checkout, error) {
	for _, name := range []string{checkoutName, mirrorName} {
		if err := os.MkdirAll(filepath.Join(cfg.Dir, name), 0o700); err != nil {
			return nil, err
		}
	}
	c, err := Open(cfg, last.State)
	if err != nil {
		return nil, err
	}
	if _, missing := c.mirror.TreeOf(ctx, last.Root); missing != nil {
		err = c.mirror.startAt(last.Root)
	}
	for _, pack := range packs {
		if err == nil {
			err = c.mirror.addPack(ctx, pack)
		}
	}
	if err == nil {
		err = c.forgetRuns(ctx, last.Tree) // later ones may have been on another machine
	}
	if err == nil {
		c.resetGitDir(ctx)
		err = c.Restore(ctx, last.Tree)
	}
	if err == nil && c.lacksSubmodules() {
		_, _ = c.fetch(ctx) // without the remote they stay missing, and say so
	}
	if err != nil {
		return nil, fmt.Errorf("rebuild the checkout: %w", err)
	}
	return c, nil
}

// addPack stores the pack that write writes. If write fails, that is the error.
func (m *Mirror) addPack(ctx context.Context, write func(io.Writer) error) error {
	err := piped(write, func(pack io.Reader) error {
		cmd := m.command("index-pack", "--stdin")
		cmd.Config, cmd.Stdin = streamLargeFiles(), pack
		return cmd.Run(ctx, nil)
	})
	if err != nil { // git leaves what it has received
		partial, _ := fs.Glob(os.DirFS(m.objects()), "pack/tmp_pack_*") // the pattern is valid
		for _, name := range partial {
			_ = os.Remove(filepath.Join(m.objects(), name))
		}
	}
	return err
}

// startAt empties the mirror, for a history that begins with the commit root.
func (m *Mirror) startAt(root string) error {
	if err := errors.Join(os.RemoveAll(m.dir), os.Mkdir(m.dir, 0o700), m.create()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(m.dir, "shallow"), []byte(root+"\n"), 0o644)
}
