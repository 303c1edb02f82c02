package sensitive

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// settled is how long a directory must have been unchanged for its time to prove that it still is.
const settled = 2 * time.Second

// A listing is what matters in one directory, by path from the root.
type listing struct {
	stamp  stamp
	closed bool     // it cannot be searched, so it may hold anything
	dirs   []string // to look into
	own    []string // of git and of lode
	named  []string // like secrets
}

type stamp struct {
	inode   uint64
	changed unix.Timespec
}

// A walker lists a tree again and again, and reads only the directories that have changed.
type walker struct {
	root  string
	known map[string]listing
}

// walk calls visit with each directory's listing.
func (w *walker) walk(ctx context.Context, visit func(dir string, l listing)) error {
	known := make(map[string]listing, len(w.known))
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		l := w.list(dirs[0])
		known[dirs[0]], dirs = l, append(dirs, l.dirs...)
		visit(dirs[0], l)
	}
	w.known = known
	return nil
}

func (w *walker) list(dir string) (l listing) {
	abs := filepath.Join(w.root, dir)
	var stat unix.Stat_t
	if err := unix.Lstat(abs, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return l
	}
	now := stamp{stat.Ino, stat.Ctim}
	if old := w.known[dir]; old.stamp == now {
		return old
	} else if time.Since(time.Unix(stat.Ctim.Unix())) > settled {
		l.stamp = now
	}
	entries, err := os.ReadDir(abs)
	if err != nil || unix.Access(abs, unix.X_OK) != nil {
		return listing{closed: !os.IsNotExist(err)}
	}
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case IsOwn(entry.Name()):
			l.own = append(l.own, name)
		case entry.IsDir() && !isInstalled(entry.Name()):
			l.dirs = append(l.dirs, name)
		case (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink) && IsSecret(name):
			l.named = append(l.named, name)
		}
	}
	return l
}

// IsOwn reports whether a file's name is that of git's directory or of lode's settings.
// Case is ignored because some file systems ignore it.
func IsOwn(base string) bool {
	return strings.EqualFold(base, GitName) || strings.EqualFold(base, SettingsName)
}
