package lean

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// buildOutput matches what Lake would believe instead of building it.
var buildOutput = regexp.MustCompile(`(^|/)\.lake(/|$)|\.(olean(\.\w+)?|ilean|ltar)$`)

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
