package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
)

const (
	maxSourceBytes   = 16 << 20
	maxCompiledBytes = 256 << 20
	maxEntries       = 200_000 // of the directories of one package
)

// A disk reads what the workspace's commands could read, and nothing else, wherever a link leads.
type disk struct{ files *sandbox.Files }

func (d disk) open(path string) (*os.File, error) {
	f, err := d.files.Open(path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if path, err = d.files.Resolve(path); err != nil {
		return nil, err
	}
	return d.files.Open(path)
}

// read returns a file's content, in buffer if that has room.
func (d disk) read(path string, limit int64, buffer []byte) ([]byte, error) {
	f, err := d.open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", limit>>20)
	}
	buffer = slices.Grow(buffer[:0], int(info.Size()))[:info.Size()]
	_, err = io.ReadFull(f, buffer)
	return buffer, err
}

func (d disk) text(path string) (string, error) {
	data, err := d.read(path, maxSourceBytes, nil)
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// passing reports whether an error may not come again, and so must not be kept in an index.
func passing(err error) bool {
	return slices.ContainsFunc([]error{unix.EMFILE, unix.ENFILE, unix.ENOMEM, unix.EIO, unix.EINTR, unix.ESTALE}, func(e error) bool { return errors.Is(err, e) })
}

// A walk lists the files of a tree, but for hidden ones.
type walk struct {
	disk
	// enter is asked before each directory is read.
	enter func(dir string) bool
	visit func(path string)
	// missed is told of what could not be listed.
	missed func(path string, err error)

	entries int
	linked  []string // the directories that links have led to
}

var errTooMany = fmt.Errorf("it has over %d files", maxEntries)

func (w *walk) run(ctx context.Context, dir string) error {
	if !w.enter(dir) {
		return context.Cause(ctx)
	}
	resolved, err := w.files.Resolve(dir)
	var entries []fs.DirEntry
	if err == nil {
		entries, err = w.files.ReadDir(resolved)
	}
	if w.entries += len(entries); w.entries > maxEntries {
		return errTooMany
	} else if passing(err) {
		return err
	} else if err != nil {
		w.missed(dir, err)
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules":
		case entry.IsDir() || entry.Type() == fs.ModeSymlink && w.follows(path, resolved):
			if err := w.run(ctx, path); err != nil {
				return err
			}
		default:
			w.visit(path)
		}
	}
	return context.Cause(ctx)
}

// follows reports whether a link in the directory parent leads to a directory that is new to the walk.
func (w *walk) follows(link, parent string) bool {
	target, err := w.files.Resolve(link)
	if err != nil || !statOf(target).dir || within(parent, target) || slices.Contains(w.linked, target) {
		return false
	}
	w.linked = append(w.linked, target)
	return true
}

func within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
