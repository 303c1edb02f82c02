package repo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Export writes the files of a tree or commit into an empty directory, with
// the pinned files of those submodules that were fetched. It leaves out the
// files for whose path, from the repository's root, skip reports true. Skip may be nil.
func (m *Mirror) Export(ctx context.Context, tree string, to *os.Root, skip func(path string) bool) error {
	if skip == nil {
		skip = func(string) bool { return false }
	}
	// Not git archive, from which a tree's own attributes can hide files.
	files, err := m.Files(ctx, tree)
	if err != nil {
		return err
	}
	if err := m.writeNew(ctx, to, files, skip); err != nil {
		return err
	}
	return m.walkSubmodules(ctx, files, nil, func(s pin) error {
		if skip(s.path) {
			return nil
		}
		dir, err := makeRoot(to, s.path)
		if err != nil {
			return err
		}
		defer dir.Close()
		return m.writeNew(ctx, dir, s.files, func(name string) bool { return skip(s.path + "/" + name) })
	})
}

// writeNew creates files below to, apart from what skip names. A submodule is an empty directory.
func (m *Mirror) writeNew(ctx context.Context, to *os.Root, files []File, skip func(path string) bool) error {
	var blobs []File
	for _, f := range files {
		switch {
		case skip(f.Name):
		case f.mode != modeGitlink:
			blobs = append(blobs, f)
		default:
			if err := to.MkdirAll(f.Name, 0o755); err != nil {
				return err
			}
		}
	}
	return m.readFiles(ctx, blobs, func(f File, content io.Reader) error { return f.write(to, content) })
}

func makeRoot(root *os.Root, dir string) (*os.Root, error) {
	if err := root.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return root.OpenRoot(dir)
}

// A File is a file, a symbolic link or a submodule in a tree.
type File struct {
	Name string // from the root, with slashes
	ID   string // of its blob, or of a submodule's commit
	mode string
}

// IsRegular reports whether f is neither a symbolic link nor a submodule.
func (f File) IsRegular() bool { return strings.HasPrefix(f.mode, "100") }

// IsSubmodule reports whether f is a submodule.
func (f File) IsSubmodule() bool { return f.mode == modeGitlink }

// Files returns what git would check out of a tree or commit.
func (m *Mirror) Files(ctx context.Context, tree string) ([]File, error) {
	listing, err := m.output(ctx, "ls-tree", "-r", "-z", "--end-of-options", tree)
	var files []File
	for _, record := range splitNUL(listing) {
		about, name, _ := strings.Cut(record, "\t")
		if f := strings.Fields(about); len(f) == 3 && mayCheckOut(name) {
			files = append(files, File{name, f[2], f[0]})
		}
	}
	return files, err
}

// specialFiles returns a commit's submodules, .gitmodules and .gitattributes.
// A publish asks three times, so the last answer is kept.
func (m *Mirror) specialFiles(ctx context.Context, commit string) ([]File, error) {
	if m.special.commit != commit {
		files, err := m.Files(ctx, commit)
		if err != nil {
			return nil, err
		}
		m.special.commit, m.special.files = commit, nil
		for _, f := range files {
			if f.mode == modeGitlink || f.Name == ".gitmodules" || path.Base(f.Name) == ".gitattributes" {
				m.special.files = append(m.special.files, f)
			}
		}
	}
	return m.special.files, nil
}

func mayCheckOut(name string) bool {
	return filepath.IsLocal(name) && !hasComponent(name, ".", "..", ".git")
}

// readFiles is [Mirror.ReadBlobs] for files. With none, it starts no process.
func (m *Mirror) readFiles(ctx context.Context, files []File, use func(File, io.Reader) error) error {
	if len(files) == 0 {
		return nil
	}
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.ID
	}
	return m.ReadBlobs(ctx, ids, func(i int, content io.Reader) error { return use(files[i], content) })
}

func (f File) write(to *os.Root, content io.Reader) error {
	if err := to.MkdirAll(path.Dir(f.Name), 0o755); err != nil {
		return err
	}
	perm := fs.FileMode(0o644)
	switch f.mode {
	case modeSymlink:
		target, err := io.ReadAll(content)
		return errors.Join(err, to.Symlink(string(target), f.Name))
	case modeExecutable:
		perm = 0o755
	}
	out, err := to.OpenFile(f.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}
