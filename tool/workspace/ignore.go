package workspace

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/repo/gitignore"
)

// This file does the work of git ls-files where there is no sandbox to run git
// in. It does not read the index, so every file counts as untracked.

const maxIgnoreFile = 1 << 20

// rulesWithin adds the rules of the directory dir of root. They are for absolute paths.
func rulesWithin(rules *gitignore.Rules, root *os.Root, dir string) *gitignore.Rules {
	for _, name := range []string{".git/info/exclude", ".gitignore"} {
		f, _, err := openRegular(root, path.Join(dir, name))
		if err != nil {
			continue
		}
		text, _ := io.ReadAll(io.LimitReader(f, maxIgnoreFile)) // the rules that could be read still apply
		f.Close()
		rules = rules.With(strings.TrimSuffix(path.Join(root.Name(), dir), "/")+"/", string(text))
	}
	return rules
}

// enclosingRules returns those of the repository around root, unless they
// ignore root as a whole, which would leave nothing to see.
func enclosingRules(root string) *gitignore.Rules {
	if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
		return nil
	}
	tree, _ := enclosingTree(root)
	top, err := os.OpenRoot(tree)
	if err != nil {
		return nil
	}
	defer top.Close()
	name, err := below(tree, root)
	if err != nil {
		return nil
	}
	if rules, ignored := rulesDownTo(nil, top, name); !ignored {
		return rules
	}
	return nil
}

// rulesDownTo adds the rules of root's directories above name, and reports whether they ignore it.
func rulesDownTo(rules *gitignore.Rules, root *os.Root, name string) (_ *gitignore.Rules, ignored bool) {
	if name == "." {
		return rules, false
	}
	dir := "."
	for part := range strings.SplitSeq(name, "/") {
		rules, dir = rulesWithin(rules, root, dir), path.Join(dir, part)
		info, err := root.Lstat(dir)
		if rules.Ignore(path.Join(root.Name(), dir), err == nil && info.IsDir()) {
			return rules, true
		}
	}
	return rules, false
}

// ignoresAbove returns the rules that hold where p is, and whether they ignore it.
func (p place) ignoresAbove() (_ *gitignore.Rules, ignored bool) {
	return rulesDownTo(enclosingRules(p.ws.Root), p.root, p.real)
}

// unignoredFiles is files for a directory, without git.
func (p place) unignoredFiles(ctx context.Context, limit int) (names []string, err error) {
	var walk func(dir string, rules *gitignore.Rules) error
	walk = func(dir string, rules *gitignore.Rules) error {
		entries, err := readDir(p.root, dir)
		rules = rulesWithin(rules, p.root, dir)
		for _, entry := range entries {
			switch name := path.Join(dir, entry.Name()); {
			case len(names) > limit || ctx.Err() != nil:
				return nil
			case reserved(entry.Name()) || rules.Ignore(path.Join(p.root.Name(), name), entry.IsDir()):
			case entry.IsDir():
				_ = walk(name, rules) // one closed directory should not hide the others
			case entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink:
				names = append(names, name)
			}
		}
		return err
	}
	rules, ignored := p.ignoresAbove()
	if ignored { // such as node_modules, asked for by name
		return p.dependencyFiles(ctx, limit)
	}
	if err := walk(p.real, rules); err != nil {
		return nil, err
	}
	slices.Sort(names)
	return names, ctx.Err()
}

// readDir is [fs.ReadDir] that also takes a name which is not UTF-8.
func readDir(root *os.Root, name string) ([]fs.DirEntry, error) {
	dir, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
