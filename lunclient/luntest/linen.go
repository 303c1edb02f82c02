package luntest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	linenURL = "https://github.com/typednotes/linen"
	linenTag = "v1.12.0"
)

// StandIn is a small Lean library that takes linen's place: a local git
// repository tagged v1.12.0, and a compiled checkout of it. Its files are
// shared by every process of the user, so treat them as read-only.
type StandIn struct {
	lean   *toolchain
	dir    string
	commit string
}

// Linen returns the stand-in for linen. It needs git and lean on PATH.
//
// The first call on a machine compiles it, which takes some seconds. The result
// stays in the user's cache directory, under lode/luntest, until its sources or
// the Lean version change. Any number of processes may call Linen at once.
func Linen(ctx context.Context) (*StandIn, error) {
	lean, err := findToolchain(ctx)
	if err != nil {
		return nil, fmt.Errorf("luntest: %w", err)
	}
	dir, err := lean.cached(ctx, "linen", func(dir string) error { return buildLinen(ctx, lean, dir) })
	if err != nil {
		return nil, fmt.Errorf("luntest: build the stand-in for linen: %w", err)
	}
	s := &StandIn{lean: lean, dir: dir}
	if s.commit, err = lean.git(ctx, s.LinenDir(), "rev-parse", linenTag); err != nil {
		return nil, fmt.Errorf("luntest: the stand-in for linen is damaged; remove %s: %w", dir, err)
	}
	return s, nil
}

// Commit is the full commit that v1.12.0 names, the same on every machine.
func (s *StandIn) Commit() string { return s.commit }

// LinenDir is the stand-in's bare git repository. A sandbox must be shown it.
func (s *StandIn) LinenDir() string { return filepath.Join(s.dir, "linen.git") }

// PackageCache is a directory that holds linen/{commit}, a compiled checkout.
func (s *StandIn) PackageCache() string { return filepath.Join(s.dir, "packages") }

// GitEnv returns variables, as NAME=value, under which git fetches linen's
// official URL from the stand-in and refuses every remote that is not local.
func (s *StandIn) GitEnv() []string {
	key := "url." + s.LinenDir() + ".insteadOf"
	return []string{
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=" + key, "GIT_CONFIG_VALUE_0=" + linenURL,
		"GIT_CONFIG_KEY_1=" + key, "GIT_CONFIG_VALUE_1=" + linenURL + ".git",
	}
}

func (s *StandIn) checkout() string { return filepath.Join(s.PackageCache(), "linen", s.commit) }

func buildLinen(ctx context.Context, lean *toolchain, dir string) error {
	work := filepath.Join(dir, "work")
	commit, err := commitLinen(ctx, lean, work)
	if err != nil {
		return err
	}
	if _, err := lean.git(ctx, dir, "clone", "--bare", "--no-hardlinks", "work", "linen.git"); err != nil {
		return err
	}
	if _, err := lean.run(ctx, work, nil, lean.program("lake"), "build"); err != nil {
		return err
	}
	packages := filepath.Join(dir, "packages", "linen")
	if err := os.MkdirAll(packages, 0o755); err != nil {
		return err
	}
	return os.Rename(work, filepath.Join(packages, commit))
}

// commitLinen makes dir a repository of the stand-in's sources, and returns its one commit.
func commitLinen(ctx context.Context, lean *toolchain, dir string) (string, error) {
	if err := unpack("linen", dir); err != nil {
		return "", err
	}
	for _, command := range []string{
		"init --initial-branch=main --object-format=sha1 --template=",
		"add --all",
		"commit --message=stand-in",
		"tag " + linenTag,
		"remote add origin " + linenURL,
	} {
		if _, err := lean.git(ctx, dir, strings.Fields(command)...); err != nil {
			return "", err
		}
	}
	return lean.git(ctx, dir, "rev-parse", "HEAD")
}
