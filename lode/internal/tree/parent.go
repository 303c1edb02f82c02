package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Unfinished is the name of a tree while it is being made or removed.
const Unfinished = ".lode-unfinished"

const lockPoll = 50 * time.Millisecond

// A Parent is a directory in which trees appear and go all at once, even if the process is killed.
type Parent struct {
	dir  string
	lock *flock.Flock
}

// LockParent waits until no other process has dir, and removes what a killed one left there.
func LockParent(ctx context.Context, dir string) (*Parent, error) {
	p := &Parent{dir, flock.New(dir, flock.SetFlag(os.O_RDONLY))}
	if _, err := p.lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, err
	}
	if err := Remove(p.unfinished()); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close lets other processes have the directory.
func (p *Parent) Close() error { return p.lock.Close() }

func (p *Parent) unfinished() string { return filepath.Join(p.dir, Unfinished) }

// Make has fill write a private tree, which gets its name once all of it is on disk.
func (p *Parent) Make(name string, fill func(dir string) error) error {
	to := filepath.Join(p.dir, name)
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s: %w", to, fs.ErrExist)
	}
	if err := p.stage(fill); err != nil {
		return err
	}
	if err := os.Rename(p.unfinished(), to); err != nil {
		return errors.Join(err, Remove(p.unfinished()))
	}
	return p.sync()
}

// Fill is Make for what the parent itself is to hold, which takes several steps.
// The parent has [Unfinished] until the last.
func (p *Parent) Fill(fill func(dir string) error) error {
	if err := p.stage(fill); err != nil {
		return err
	}
	entries, err := os.ReadDir(p.unfinished())
	for _, e := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(p.unfinished(), e.Name()), filepath.Join(p.dir, e.Name())))
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(p.unfinished()), p.sync())
}

// Remove takes a tree's name away before any of its files.
func (p *Parent) Remove(name string) error {
	if err := os.Rename(filepath.Join(p.dir, name), p.unfinished()); err != nil {
		return err
	}
	return errors.Join(p.sync(), Remove(p.unfinished()))
}

func (p *Parent) stage(fill func(dir string) error) error {
	if err := os.Mkdir(p.unfinished(), 0o700); err != nil {
		return err
	}
	// Opened first, so that its sync reports every write that fails from here on.
	dir, err := os.Open(p.unfinished())
	if err == nil {
		defer dir.Close()
		err = fill(p.unfinished())
	}
	if err == nil {
		err = syncDisk(dir)
	}
	if err != nil {
		return errors.Join(err, Remove(p.unfinished()))
	}
	return nil
}

func (p *Parent) sync() error {
	dir, err := os.Open(p.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Make is [Parent.Make] for a tree at path.
func Make(ctx context.Context, path string, fill func(dir string) error) error {
	path = filepath.Clean(path)
	parent, err := LockParent(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return parent.Make(filepath.Base(path), fill)
}
