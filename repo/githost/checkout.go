package githost

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// maxPacks is how many packs may pile up, one from each push, before they are combined.
const maxPacks = 32

// mainMoved does what follows a landing and need not hold up the next one.
func (h *Host) mainMoved(ctx context.Context) {
	if err := h.checkOut(ctx); err != nil && ctx.Err() == nil {
		h.log.Error("the checkout of main is out of date", "error", err)
	}
	if entries, _ := os.ReadDir(h.bare.packs()); countPacks(entries) > maxPacks && h.repacking.CompareAndSwap(false, true) {
		h.work.Go(func() {
			defer h.repacking.Store(false)
			if err := h.repack(); err != nil && h.life.Err() == nil {
				h.log.Error("the repository could not be repacked", "error", err)
			}
		})
	}
}

func countPacks(entries []fs.DirEntry) (n int) {
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".pack" {
			n++
		}
	}
	return n
}

// repack drops no object and touches no ref, so pushes go on meanwhile.
func (h *Host) repack() error {
	only := flock.New(filepath.Join(h.dir, runName, packLockName))
	defer only.Close()
	if ok, err := only.TryLock(); !ok {
		return err
	}
	return h.bare.command("repack", "--quiet", "-d", "-n", "--geometric=2").Run(h.life, nil)
}

// checkOut makes the directory main match the branch, and hold nothing else.
func (h *Host) checkOut(ctx context.Context) error {
	tree, index := filepath.Join(h.dir, mainBranch), filepath.Join(h.dir, runName, "index")
	run := func(args ...string) error {
		cmd := h.bare.command(args...)
		cmd.Dir = tree
		cmd.Env = append(cmd.Env, "GIT_DIR="+h.bare.dir, "GIT_WORK_TREE=.", "GIT_INDEX_FILE="+index)
		// A link could show a reader the host's other files. Sealing changes a file's ctime.
		cmd.Config = []string{"core.symlinks=false", "core.trustctime=false", "core.fsync=none"}
		return cmd.Run(ctx, nil)
	}
	return h.checkoutLock.hold(ctx, func() error {
		if err := errors.Join(os.MkdirAll(tree, 0o755), unseal(tree), os.RemoveAll(index+".lock"), os.RemoveAll(filepath.Join(tree, ".git"))); err != nil {
			return err
		}
		err := run("read-tree", "--reset", "-u", mainRef)
		if err != nil && ctx.Err() == nil { // the index is not synced, so a power cut may have torn it
			err = errors.Join(os.RemoveAll(index), run("read-tree", "--reset", "-u", mainRef))
		}
		if err == nil {
			err = run("clean", "--quiet", "-ffdx")
		}
		return errors.Join(err, seal(tree))
	})
}

// releaseCheckout lets the directory be removed once the last host has closed.
func (h *Host) releaseCheckout() error {
	return h.checkoutLock.hold(context.WithoutCancel(h.life), func() error {
		if anyOpen(h.dir) {
			return nil
		}
		return unseal(filepath.Join(h.dir, mainBranch))
	})
}

func seal(tree string) error {
	return changeModes(tree, func(mode fs.FileMode) fs.FileMode { return mode &^ 0o222 })
}

// unseal opens the directories alone: git replaces a file rather than write to it.
func unseal(tree string) error {
	return changeModes(tree, func(mode fs.FileMode) fs.FileMode {
		if mode.IsDir() {
			return mode | 0o700
		}
		return mode
	})
}

func changeModes(tree string, change func(fs.FileMode) fs.FileMode) error {
	return filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil || change(info.Mode()) == info.Mode() {
			return err
		}
		return os.Chmod(path, change(info.Mode()))
	})
}
