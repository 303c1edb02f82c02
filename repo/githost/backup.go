package githost

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Backup copies the repository of the host directory dir, as it is between two
// pushes, into the directory to, which [Open] then accepts. A host may have dir
// open, and its pushes do not wait for the copying. The directory to may exist,
// but must not hold a repository.
func Backup(ctx context.Context, dir, to string) error {
	if err := backup(ctx, dir, to); err != nil {
		return fmt.Errorf("back up the repository in %s: %w", dir, err)
	}
	return nil
}

func backup(ctx context.Context, dir, to string) (err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if to, err = filepath.Abs(to); err != nil {
		return err
	}
	source, target := repository{dir: filepath.Join(dir, bareName)}, filepath.Join(to, bareName)
	if _, err := os.Stat(source.dir); err != nil {
		return err
	}
	if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("%s exists: choose another directory", target)
	}
	if err := errors.Join(makeRunDir(dir), os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	var refs map[string]string
	if err := newLock(dir, refLockName).hold(ctx, func() (err error) {
		refs, err = source.refs(ctx)
		return err
	}); err != nil {
		return err
	}

	partial, err := os.MkdirTemp(to, bareName+".partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	// The lock keeps a repack from removing packs while they are read.
	if err := newLock(dir, packLockName).hold(ctx, func() error { return source.copyTo(ctx, repository{dir: partial}, refs) }); err != nil {
		return err
	}
	if err := os.Rename(partial, target); err != nil {
		return err
	}
	return syncDir(to)
}

// copyTo makes a repository with the given refs, and their history from r.
func (r repository) copyTo(ctx context.Context, to repository, refs map[string]string) error {
	if err := to.furnish(); err != nil {
		return err
	}
	var tips, packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		fmt.Fprintln(&tips, refs[name])
		fmt.Fprintln(&packed, refs[name], name)
	}
	// Given a file name, pack-objects would rename across file systems.
	pack, err := os.Create(filepath.Join(to.packs(), "pack-backup.pack"))
	if err != nil {
		return err
	}
	defer pack.Close()
	cmd := r.command("pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout")
	cmd.Stdin = strings.NewReader(tips.String())
	if err := cmd.Run(ctx, pack); err != nil {
		return err
	}
	if _, err := to.output(ctx, "index-pack", pack.Name()); err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(to.dir, "packed-refs"), []byte(packed.String()), 0o600, renameio.WithTempDir(to.dir)); err != nil {
		return err
	}
	return errors.Join(pack.Sync(), syncDir(to.packs()), syncDir(to.dir))
}
