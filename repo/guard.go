package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lode-agent/lode/repo/internal/seen"
	"github.com/lode-agent/lode/repo/internal/sensitive"
	"github.com/lode-agent/lode/repo/internal/undo"
)

// Why a [Guard] refuses a file. Each completes a sentence that begins with its path.
var (
	ErrSecret    = errors.New("may hold secrets, so it can be neither read nor changed unless the user allows that: go on without it, or ask them")
	ErrProtected = errors.New("may not be written: it belongs to git, or to lode's own settings")
	ErrChanged   = errors.New("has changed since you last saw it, so it was left as it is: read it again, and keep what the user changed")
)

// IsSecretName reports whether a slash path is named like a file that holds secrets, such as .env or a
// private key. Whether a session may read such a file is for [Guard.CheckRead] to say.
func IsSecretName(path string) bool { return sensitive.IsSecret(path) }

// GuardConfig describes a [Guard].
type GuardConfig struct {
	// Root is the real path of the user's directory, and Project a slash path below it.
	Root, Project string
	// Repository says that Root was the top of a working tree before the session could write there.
	// Only then is its .git believed about which directories outside Root commands need to see.
	Repository bool
	// Dir is a directory of the session's, out of its commands' reach, for what must outlast a restart.
	Dir string
	// AllowSecrets names files that do not count as secrets, as a .gitignore in Root would.
	AllowSecrets []string
	// Settings are the absolute paths of lode's settings, other than the project's.
	Settings []string
	// WholeTrees is that of the sandbox's [github.com/lode-agent/lode/policy/sandbox.Info].
	WholeTrees bool
}

// A Guard keeps a session that works in a directory of the user's from writing
// git's directories and lode's settings, from reading or removing secrets, and from
// overwriting the user's edits. Commands are held to it by [Guard.Protect], and tools
// that open files themselves ask it first.
//
// A secret is a file that [IsSecretName], if git ignores it or did not track it when the session began.
// Names are paths from the root. A Guard is safe for concurrent use, and a nil one allows everything.
type Guard struct {
	cfg     GuardConfig
	finder  *sensitive.Finder
	seen    *seen.Files
	gitDirs []string      // of the root
	history *undo.History // may be nil; [OpenDir] sets it

	mu      sync.Mutex
	running map[*confinement]bool
}

// NewGuard returns the guard of a session, as it was left in cfg.Dir.
func NewGuard(cfg GuardConfig) *Guard {
	g := &Guard{
		cfg: cfg, running: map[*confinement]bool{}, seen: seen.Open(filepath.Join(cfg.Dir, "seen")),
		finder: sensitive.NewFinder(cfg.Root, filepath.Join(cfg.Dir, "secrets"), cfg.AllowSecrets, cfg.Settings),
	}
	if cfg.Repository {
		g.gitDirs = sensitive.GitDirs(cfg.Root)
	}
	for _, name := range g.reserved() {
		sensitive.RemoveStale(filepath.Join(cfg.Root, name))
	}
	return g
}

// Secrets lists the secret files that there are now, in order.
func (g *Guard) Secrets(ctx context.Context) ([]string, error) {
	if g == nil {
		return nil, nil
	}
	found, err := g.finder.Find(ctx)
	return found.Secrets, err
}

// mayBeSecret goes by the name, and by what has been found so far, such as the target of a link named .env.
func (g *Guard) mayBeSecret(name string) bool {
	return sensitive.IsSecret(name) || g != nil && g.finder.HasFound(name)
}

// CheckRead returns [ErrSecret] if name is a secret, or a link to one.
func (g *Guard) CheckRead(name string) error {
	if g == nil {
		return nil
	}
	resolved, ok := g.finder.Resolve(filepath.Join(g.cfg.Root, name))
	if !ok {
		return nil // it is for the caller's os.Root to refuse
	}
	secret, err := g.finder.IsSecret(context.Background(), resolved)
	if base := filepath.Base(resolved); !secret && strings.HasPrefix(base, "config") && g.inGitDir(resolved) {
		_, secret = sensitive.WithoutLogins(filepath.Join(g.cfg.Root, resolved))
	}
	if secret {
		return ErrSecret
	}
	return err
}

func (g *Guard) inGitDir(name string) bool {
	return hasComponent(name, sensitive.GitName) || slices.ContainsFunc(g.gitDirs, func(dir string) bool { return isWithin(filepath.Join(g.cfg.Root, name), dir) })
}

// CheckWrite returns [ErrProtected] or [ErrSecret] if the file may not be written, or lies where a link leads that may not.
func (g *Guard) CheckWrite(name string) error {
	if g == nil {
		return nil
	}
	for dir := name; dir != "." && dir != "/"; dir = filepath.Dir(dir) {
		if resolved, ok := g.finder.Resolve(filepath.Join(g.cfg.Root, dir)); ok {
			name = filepath.Join(resolved, name[len(dir):])
			break
		}
	}
	found, err := g.finder.Find(context.Background())
	holdsIt := func(dir string) bool {
		return isWithin(filepath.Join(g.cfg.Root, name), filepath.Join(g.cfg.Root, dir))
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(strings.Split(name, "/"), sensitive.IsOwn), slices.ContainsFunc(slices.Concat(found.ReadOnly, g.reserved()), holdsIt):
		return ErrProtected
	}
	return g.CheckRead(name)
}

// Saw notes that the model has been shown this content of a file, or has written it.
func (g *Guard) Saw(name string, content io.Reader) {
	if g != nil {
		g.seen.Saw(name, content)
	}
}

// Overwriting returns [ErrChanged] if the file may have a change of the user's that the model has
// not seen. Otherwise call written once the file has its new content. Name has no link in it.
func (g *Guard) Overwriting(name string) (written func(content string), err error) {
	return g.replacing(name, seen.Current)
}

// Editing is [Guard.Overwriting] for a change that keeps the rest of the file, and so is
// refused only if it was no command of the session's that changed what the model read.
func (g *Guard) Editing(name string) (written func(content string), err error) {
	return g.replacing(name, seen.Doubtful)
}

func (g *Guard) replacing(name string, worst seen.Knowledge) (written func(string), err error) {
	if g == nil {
		return func(string) {}, nil
	}
	known, written, err := g.seen.Replacing(g.cfg.Root, name)
	if err == nil && known > worst {
		err = ErrChanged
	}
	return written, err
}

// Acting says that, until done is called, changes to files may be the session's own.
func (g *Guard) Acting() (done func()) {
	if g == nil {
		return func() {}
	}
	return g.seen.Acting()
}

// Check returns why a [Guard] could not hold commands to its rules in the directory, if it could not.
func (cfg GuardConfig) Check(ctx context.Context) error {
	for _, name := range []string{sensitive.GitName, sensitive.SettingsName, filepath.Join(cfg.Project, sensitive.SettingsName)} {
		if _, err := os.Readlink(filepath.Join(cfg.Root, name)); err == nil {
			return fmt.Errorf("its %s is a symbolic link, which a command could replace", name)
		}
	}
	if !cfg.WholeTrees {
		return nil
	}
	found, err := sensitive.NewFinder(cfg.Root, os.DevNull, cfg.AllowSecrets, cfg.Settings).Find(ctx)
	if names := slices.Concat(found.ReadOnly, found.Secrets); len(names) > 0 {
		return fmt.Errorf("this sandbox cannot keep commands from its %s, as bubblewrap can", names[0])
	}
	return err
}

// isWithin reports whether the clean path is dir or lies below it.
func isWithin(path, dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }
