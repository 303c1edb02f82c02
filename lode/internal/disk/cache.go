package disk

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// usedSuffix makes the name of the file beside an owner's caches that is locked
// while they are in use, and has the time when they last were.
const usedSuffix = ".used"

// readLag is how far the time of a file's last reading may lag, as Linux mounts disks by default.
const readLag = 24 * time.Hour

type cacheUse struct {
	lock  *flock.Flock
	users int
}

// UseCache keeps every process from removing an owner's caches, until release is called.
func (d *Dir) UseCache(owner string) (release func()) {
	path := d.Cache(owner) + usedSuffix
	d.mu.Lock()
	defer d.mu.Unlock()
	use := d.caches[owner]
	if use == nil {
		use = &cacheUse{lock: flock.New(path)}
		d.caches[owner] = use
		// A full disk must stop no session. A pass holds the lock only to rename.
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		_ = use.lock.RLock()
	}
	use.users++
	touch(path)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		touch(path)
		if use.users--; use.users == 0 {
			delete(d.caches, owner)
			_ = use.lock.Close()
		}
	}
}

func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

func (p *pass) allCaches(ctx context.Context) {
	for _, dir := range pathsIn(p.join(cacheName)) {
		if ctx.Err() == nil && !strings.HasSuffix(dir, usedSuffix) {
			p.ownerCaches(ctx, dir)
		}
	}
}

// ownerCaches frees those of one owner's that are old, and the unfinished entries of the others.
func (p *pass) ownerCaches(ctx context.Context, dir string) {
	used, known := modified(dir + usedSuffix)
	var items []Item
	for _, cache := range pathsIn(dir) {
		switch {
		case p.Before.IsZero():
		case known && used.Before(p.Before), !known && !usedSince(ctx, cache, p.Before), !usedSince(ctx, cache, p.Before.Add(-readLag)):
			items = append(items, Item{Kind: Cache, Path: cache})
			continue
		}
		for _, pattern := range []string{"new-*", "*/new-*"} {
			names, _ := fs.Glob(os.DirFS(cache), pattern) // the patterns are valid
			for _, name := range names {
				items = append(items, Item{Kind: Leftover, Path: filepath.Join(cache, name)})
			}
		}
	}
	if len(items) == 0 {
		return
	}
	var paths, trash []string
	for i := range items {
		items[i].Bytes, _ = p.meter.add(ctx, items[i].Path)
		paths = append(paths, items[i].Path)
	}
	lock := flock.New(dir + usedSuffix)
	if !p.DryRun || known { // to lock the file is to make it
		if unused, _ := lock.TryLock(); !unused {
			return
		}
	}
	var err error
	if !p.DryRun {
		trash, err = p.discard(paths)
	}
	_ = lock.Close()
	p.items = append(p.items, items...)
	p.fail(dir, err)
	p.fail(dir, removeAll(trash))
}

func modified(path string) (_ time.Time, known bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

// usedSince reports whether a file in dir has been read or written since then. The times
// of directories say nothing, since this walk reads them. If it is cut short, the answer is yes.
func usedSince(ctx context.Context, dir string, then time.Time) (used bool) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err == nil && !entry.IsDir() && unix.Lstat(path, &stat) == nil {
			used = time.Unix(stat.Atim.Unix()).After(then) || time.Unix(stat.Mtim.Unix()).After(then)
		}
		if used = used || ctx.Err() != nil; used {
			return fs.SkipAll
		}
		return nil
	})
	return used
}
