package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/repo"
)

// ErrUnprotected is why a session may not work in a directory.
var ErrUnprotected = errors.New("it is not safe to work in place")

func unprotected(dir string, why error) error {
	return fmt.Errorf("%w in %s: %w", ErrUnprotected, dir, why)
}

// Locate returns the top of the working tree that dir is in, and the path from there to dir.
func Locate(ctx context.Context, dir string) (top, path string, err error) {
	resolved, err := RealPath(dir)
	if info, missing := os.Stat(resolved); err != nil || missing != nil || !info.IsDir() {
		return "", "", fmt.Errorf("%s is not a directory", dir)
	}
	top, err = repo.TopOf(ctx, resolved)
	if errors.Is(err, repo.ErrNotRepository) || err == nil && (!holds(top, resolved) || holdsHome(top) && top != resolved) {
		return resolved, "", nil
	} else if err != nil {
		return "", "", err
	}
	path, err = ProjectPath(top, "."+resolved[len(top):])
	return top, path, err
}

// ProjectPath returns the path of a directory below dir in canonical form, which is empty for dir itself.
func ProjectPath(dir, path string) (string, error) {
	resolved, err := RealPath(filepath.Join(dir, path))
	if info, missing := os.Stat(resolved); err != nil || missing != nil || !info.IsDir() || filepath.IsAbs(path) || !holds(dir, resolved) {
		return "", fmt.Errorf("the path %q is not that of a directory in %s", path, dir)
	} else if resolved == dir {
		return "", nil
	}
	return filepath.Rel(dir, resolved)
}

// CheckGuard refuses a directory in which a session could reach what it must not.
func CheckGuard(ctx context.Context, cfg repo.GuardConfig) error {
	if holdsHome(cfg.Root) {
		return unprotected(cfg.Root, errors.New("it holds your home directory; start in the project's own"))
	} else if err := cfg.Check(ctx); err != nil {
		return unprotected(cfg.Root, err)
	}
	return nil
}

func holdsHome(dir string) bool {
	home, err := os.UserHomeDir()
	if err == nil {
		home, err = RealPath(home)
	}
	return dir == "/" || err == nil && holds(dir, home)
}

// UserSettings lists where the user's own settings for lode may be.
func UserSettings() (dirs []string) {
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, filepath.Join(home, ".config", "lode"))
	}
	if config, err := os.UserConfigDir(); err == nil {
		dirs = append(dirs, filepath.Join(config, "lode"))
	}
	return dirs
}
