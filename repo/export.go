package repo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// Export writes the files of a tree or commit into an empty directory. It
// leaves out those for whose path, from the repository's root, skip reports
// true. Skip may be nil.
func (m *Mirror) Export(ctx context.Context, tree string, to *os.Root, skip func(path string) bool) error {
	// Not git archive, from which a tree's own attributes can hide files.
	listing, err := m.output(ctx, "ls-tree", "-r", "-z", "--end-of-options", tree)
	if err != nil {
		return err
	}
	var files []treeFile
	var ids []string
	for _, record := range splitNUL(listing) {
		about, name, _ := strings.Cut(record, "\t")
		if f := strings.Fields(about); len(f) == 3 && f[1] == "blob" && (skip == nil || !skip(name)) {
			files = append(files, treeFile{f[0], name})
			ids = append(ids, f[2])
		}
	}
	return m.ReadBlobs(ctx, ids, func(i int, content io.Reader) error { return files[i].write(to, content) })
}

type treeFile struct{ mode, name string }

func (f treeFile) write(to *os.Root, content io.Reader) error {
	if err := to.MkdirAll(path.Dir(f.name), 0o755); err != nil {
		return err
	}
	perm := fs.FileMode(0o644)
	switch f.mode {
	case modeSymlink:
		target, err := io.ReadAll(content)
		return errors.Join(err, to.Symlink(string(target), f.name))
	case modeExecutable:
		perm = 0o755
	}
	out, err := to.OpenFile(f.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}
