package lean

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/repo"
)

// buildOutput matches what Lake would believe instead of building it.
var buildOutput = regexp.MustCompile(`(^|/)\.lake(/|$)|\.(olean(\.\w+)?|ilean|ltar)$`)

type blob struct{ mode, name string }

// export writes a tree's files, but no build outputs, into an empty directory.
// It does not use git archive, from which a tree's own attributes can hide files.
func export(ctx context.Context, mirror *repo.Mirror, tree string, to *os.Root) error {
	var listing strings.Builder
	if err := mirror.Git(ctx, nil, &listing, "ls-tree", "-r", "-z", "--end-of-options", tree); err != nil {
		return err
	}
	var blobs []blob
	var ids []string
	for entry := range strings.SplitSeq(listing.String(), "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if f := strings.Fields(about); len(f) == 3 && f[1] == "blob" && !buildOutput.MatchString(name) {
			blobs = append(blobs, blob{f[0], name})
			ids = append(ids, f[2])
		}
	}
	return mirror.ReadBlobs(ctx, ids, func(i int, content io.Reader) error { return blobs[i].write(to, content) })
}

func (b blob) write(to *os.Root, content io.Reader) error {
	if err := to.MkdirAll(path.Dir(b.name), 0o755); err != nil {
		return err
	}
	perm := fs.FileMode(0o644)
	switch b.mode {
	case "120000":
		target, err := io.ReadAll(content)
		return errors.Join(err, to.Symlink(string(target), b.name))
	case "100755":
		perm = 0o755
	}
	f, err := to.OpenFile(b.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}

// removePackages deletes what a tree has where its git dependencies belong.
func (p *project) removePackages() error {
	m, _ := readManifest(p.root, p.path()) // Lake reports a bad one
	for _, pin := range m.pins {
		if err := p.root.RemoveAll(p.path(m.packagesDir, pin.name)); err != nil {
			return err
		}
	}
	return nil
}

// leanFiles reads the project's Lean files.
func (p *project) leanFiles(ctx context.Context) (map[string]*leanFile, error) {
	files := map[string]*leanFile{}
	dir, err := openDir(p.root, p.path(), true)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return files, walk(ctx, dir, func(name string, info fs.FileInfo) error {
		if isModule(name) && !info.IsDir() {
			text, _ := readText(dir, name) // it serves only to excuse what was there before
			files[name] = &leanFile{text: string(text)}
		}
		return nil
	})
}

// removeCopy removes dir, even if a build left parts of it read-only.
func removeCopy(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
