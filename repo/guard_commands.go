package repo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/internal/sensitive"
)

// maxProtected bounds the paths that are mounted for each command.
const maxProtected = 1000

// A confinement is what one running command is kept from.
type confinement struct {
	files    map[string]os.FileInfo // by absolute path
	outdate  func()
	released chan struct{}
}

// Protect is the [sandbox.Protector] of the guard's directory.
func (g *Guard) Protect(ctx context.Context) (p sandbox.Protection, err error) {
	var releases []func()
	releaseAll := func() {
		for _, release := range releases {
			release()
		}
	}
	defer func() {
		if err != nil {
			releaseAll()
		}
	}()
	if !g.cfg.WholeTrees {
		for _, name := range g.reserved() {
			release, err := sensitive.Reserve(filepath.Join(g.cfg.Root, name))
			if err != nil {
				return p, err
			}
			releases = append(releases, release)
		}
	}
	found, err := g.finder.Find(ctx)
	if err == nil {
		p, err = g.protection(found)
	}
	if err != nil {
		return p, err
	}
	if g.history != nil && !g.cfg.WholeTrees {
		for _, name := range g.history.OnlyCopies() {
			p.Pinned = append(p.Pinned, filepath.Join(g.cfg.Root, name))
		}
	}
	known := sensitive.RepositoriesIn(g.cfg.Root, found.Trees)
	outdated := make(chan struct{})
	c := &confinement{files: filesOf(p), outdate: sync.OnceFunc(func() { close(outdated) }), released: make(chan struct{})}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running[c] = true
	p.Outdated, p.Release = outdated, func() string {
		releaseAll()
		remark := g.disarm(context.WithoutCancel(ctx), known)
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.running, c)
		close(c.released)
		return remark
	}
	return p, nil
}

// disarm keeps a repository that a command has made from having the user's own git run programs, and says what it did.
func (g *Guard) disarm(ctx context.Context, known sensitive.Repositories) (remark string) {
	var renamed []string
	found, err := g.finder.Find(ctx)
	if err == nil {
		renamed, err = known.DisarmOthers(ctx, found.Trees)
	}
	if g.history != nil {
		for _, name := range renamed {
			g.history.Renamed(name, name+sensitive.Disabled)
		}
	}
	remark = about("A new repository may not have hooks, or settings that can run programs, so these now end in "+sensitive.Disabled+": %s.", renamed)
	if err != nil {
		return sentences(remark, fmt.Sprintf("A new repository may have hooks or settings that the user's git would run: %v.", err))
	}
	return remark
}

// reserved lists where in the root lode's settings are, or else the first directory that is missing on the way there.
func (g *Guard) reserved() []string {
	names := []string{sensitive.SettingsName, filepath.Join(g.cfg.Project, sensitive.SettingsName)}
	for _, dir := range g.cfg.Settings {
		for dir != filepath.Dir(dir) && !exists(filepath.Dir(dir)) {
			dir = filepath.Dir(dir)
		}
		if parent, ok := g.finder.Resolve(filepath.Dir(dir)); ok {
			names = append(names, filepath.Join(parent, filepath.Base(dir)))
		}
	}
	return slices.Compact(names)
}

func (g *Guard) protection(found sensitive.Found) (p sandbox.Protection, err error) {
	if all := slices.Concat(found.Secrets, found.Closed, found.ReadOnly); len(all) > maxProtected {
		return p, fmt.Errorf("over %d secrets and repositories would have to be protected, such as %s: "+
			"the user can allow those secrets, or work in a private checkout", maxProtected, all[0])
	}
	for _, name := range slices.Concat(found.Secrets, found.Closed) {
		p.Hidden = append(p.Hidden, filepath.Join(g.cfg.Root, name))
	}
	gitDirs := slices.Clone(g.gitDirs)
	for _, name := range slices.Concat(found.ReadOnly, g.reserved()) {
		if p.ReadOnly = append(p.ReadOnly, filepath.Join(g.cfg.Root, name)); filepath.Base(name) == sensitive.GitName {
			gitDirs = append(gitDirs, filepath.Join(g.cfg.Root, name))
		}
	}
	for _, dir := range g.gitDirs {
		p.Shown = append(append(p.Shown, dir), sensitive.Alternates(dir)...)
	}
	p.Replaced = map[string]string{}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(gitDirs))) {
		for _, config := range sensitive.Configs(dir) {
			if text, had := sensitive.WithoutLogins(config); had {
				if p.Replaced[config], err = g.keep(text); err != nil {
					return p, err
				}
			}
		}
	}
	return p, nil
}

// keep returns a file of the session's with this text.
func (g *Guard) keep(text string) (string, error) {
	name := filepath.Join(g.cfg.Dir, fmt.Sprintf("gitconfig-%.8x", sha256.Sum256([]byte(text))))
	if exists(name) {
		return name, nil
	}
	return name, renameio.WriteFile(name, []byte(text), 0o600, renameio.WithTempDir(g.cfg.Dir))
}

func filesOf(p sandbox.Protection) map[string]os.FileInfo {
	files := map[string]os.FileInfo{}
	for _, path := range slices.AppendSeq(slices.Concat(p.ReadOnly, p.Hidden), maps.Keys(p.Replaced)) {
		if info, err := os.Lstat(path); err == nil {
			files[path] = info
		}
	}
	return files
}

// StopOutdated ends the running commands that are not kept from all that they now should be, and waits for that.
// A language server, for one, can read a secret that was made or saved anew after it started.
func (g *Guard) StopOutdated(ctx context.Context) error {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	running := slices.Collect(maps.Keys(g.running))
	g.mu.Unlock()
	if len(running) == 0 {
		return nil
	}
	found, err := g.finder.Find(ctx)
	if err != nil {
		return err
	}
	p, err := g.protection(found)
	if err != nil {
		return err
	}
	now := filesOf(p)
	running = slices.DeleteFunc(running, func(c *confinement) bool { return c.covers(p, now) })
	for _, c := range running {
		c.outdate()
	}
	for _, c := range running {
		select {
		case <-c.released:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (c *confinement) covers(p sandbox.Protection, files map[string]os.FileInfo) bool {
	// If the user removes a placeholder, as git clean does, the command is free to make settings there.
	if slices.ContainsFunc(p.ReadOnly, func(path string) bool { return files[path] == nil && c.files[path] != nil }) {
		return false
	}
	for path, info := range files {
		if !os.SameFile(info, c.files[path]) {
			return false
		}
	}
	return true
}
