package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Bundle is a checkout at one moment, as git objects: enough, with the
// bundles before it, to [Rebuild] the checkout on another machine without the
// remote. The first has every file, and each later one what is new.
// Store all of it, as JSON.
type Bundle struct {
	State State  `json:"state"`
	Tree  string `json:"tree"`
	// Root is the commit at which a rebuilt checkout's history starts.
	Root string `json:"root"`
	Pack []byte `json:"pack"`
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

// Bundle describes the checkout with the state s and the files of the first of
// trees, and carries the other trees along. Last is the bundle before, or nil;
// its Pack is not needed.
func (c *Checkout) Bundle(ctx context.Context, last *Bundle, s State, trees ...string) (*Bundle, error) {
	if len(trees) == 0 {
		return nil, errors.New("bundle a checkout: name a tree")
	}
	b := &Bundle{State: s, Tree: trees[0], Root: s.LocalBase}
	var sent []string
	if last != nil {
		b.Root, sent = last.Root, append(last.State.objects(), last.Tree)
	}
	held, err := c.hold(ctx, slices.Concat(trees, sent))
	if err != nil {
		return nil, err
	}
	defer held.release()
	revisions := append(s.objects(), held.among(trees)...)
	for _, id := range held.among(sent) {
		revisions = append(revisions, "^"+id)
	}
	var pack bytes.Buffer
	err = c.mirror.withCheckpoints().pack(ctx, &pack, append([]string{"--shallow " + b.Root}, revisions...))
	b.Pack = pack.Bytes()
	return b, err
}

func (m *Mirror) pack(ctx context.Context, w io.Writer, revisions []string) error {
	return m.Git(ctx, strings.NewReader(strings.Join(revisions, "\n")+"\n"), w, "pack-objects", "-q", "--revs", "--stdout")
}

// Rebuild makes cfg.Dir the checkout that the last of the bundles describes.
// Of a checkout that is already there, only the ignored files are kept.
// Bundles hold no submodules: those are fetched, if the remote can be reached.
func Rebuild(ctx context.Context, cfg Config, bundles []*Bundle) (*Checkout, error) {
	if len(bundles) == 0 {
		return nil, errors.New("rebuild a checkout: there is no bundle")
	}
	last := bundles[len(bundles)-1]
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
	for _, b := range bundles {
		if err == nil {
			err = c.mirror.Git(ctx, bytes.NewReader(b.Pack), nil, "index-pack", "--stdin")
		}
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

// startAt empties the mirror, for a history that begins with the commit root.
func (m *Mirror) startAt(root string) error {
	if err := errors.Join(os.RemoveAll(m.dir), os.Mkdir(m.dir, 0o700), m.create()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(m.dir, "shallow"), []byte(root+"\n"), 0o644)
}
