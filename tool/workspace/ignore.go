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

	"github.com/bmatcuk/doublestar/v4"
)

// This file does the work of git ls-files where there is no sandbox to run git
// in. It does not read the index, so every file counts as untracked.

const maxIgnoreFile = 1 << 20

// An ignoreRule is one line of a .gitignore file.
type ignoreRule struct {
	dir      string // absolute, ending in a slash
	pattern  string // for doublestar
	anchored bool   // the pattern is for the path below dir, not for the last name
	dirsOnly bool
	negated  bool
}

// ignoreRules are in the order of rising precedence.
type ignoreRules []ignoreRule

// ignore reports whether the rules leave out an absolute path, which is below all their directories.
func (rules ignoreRules) ignore(name string, isDir bool) bool {
	for _, r := range slices.Backward(rules) {
		subject := path.Base(name)
		if r.anchored {
			subject = strings.TrimPrefix(name, r.dir)
		}
		if (isDir || !r.dirsOnly) && doublestar.MatchUnvalidated(r.pattern, subject) {
			return !r.negated
		}
	}
	return false
}

// within adds the rules of the directory dir of root.
func (rules ignoreRules) within(root *os.Root, dir string) ignoreRules {
	rules = slices.Clip(rules)
	for _, name := range []string{".git/info/exclude", ".gitignore"} {
		f, _, err := openRegular(root, path.Join(dir, name))
		if err != nil {
			continue
		}
		text, _ := io.ReadAll(io.LimitReader(f, maxIgnoreFile)) // the rules that could be read still apply
		f.Close()
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
			if r, ok := parseIgnoreRule(line); ok {
				r.dir = strings.TrimSuffix(path.Join(root.Name(), dir), "/") + "/"
				rules = append(rules, r)
			}
		}
	}
	return rules
}

// toDoublestar makes braces literal, as they are to git, and spells out its character classes.
var toDoublestar = strings.NewReplacer(
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z",
	"[:xdigit:]", "0-9a-fA-F", "[:blank:]", " \t", "[:space:]", " \t\r\n",
)

func parseIgnoreRule(line string) (r ignoreRule, ok bool) {
	line = strings.TrimRight(line, "\r\n")
	text := strings.TrimRight(line, " ")
	if strings.HasSuffix(text, `\`) && text != line { // an escaped space stays
		text += " "
	}
	text, r.negated = strings.CutPrefix(text, "!")
	text, r.dirsOnly = strings.CutSuffix(text, "/")
	r.anchored = strings.Contains(text, "/")
	r.pattern = toDoublestar.Replace(strings.TrimPrefix(text, "/"))
	if strings.HasSuffix(r.pattern, "/**") { // to git that is not the directory itself
		r.pattern += "/*"
	}
	return r, text != "" && line[0] != '#' && doublestar.ValidatePattern(r.pattern)
}

// enclosingRules returns those of the repository around root, unless they
// ignore root as a whole, which would leave nothing to see.
func enclosingRules(root string) (rules ignoreRules) {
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
	if rules, ignored := rules.downTo(top, name); !ignored {
		return rules
	}
	return nil
}

// downTo adds the rules of root's directories above name, and reports whether they ignore it.
func (rules ignoreRules) downTo(root *os.Root, name string) (_ ignoreRules, ignored bool) {
	if name == "." {
		return rules, false
	}
	dir := "."
	for part := range strings.SplitSeq(name, "/") {
		rules, dir = rules.within(root, dir), path.Join(dir, part)
		info, err := root.Lstat(dir)
		if rules.ignore(path.Join(root.Name(), dir), err == nil && info.IsDir()) {
			return rules, true
		}
	}
	return rules, false
}

// ignoresAbove returns the rules that hold where p is, and whether they ignore it.
func (p place) ignoresAbove() (_ ignoreRules, ignored bool) {
	return enclosingRules(p.ws.Root).downTo(p.root, p.real)
}

// unignoredFiles is files for a directory, without git.
func (p place) unignoredFiles(ctx context.Context, limit int) (names []string, err error) {
	var walk func(dir string, rules ignoreRules) error
	walk = func(dir string, rules ignoreRules) error {
		entries, err := readDir(p.root, dir)
		rules = rules.within(p.root, dir)
		for _, entry := range entries {
			switch name := path.Join(dir, entry.Name()); {
			case len(names) > limit || ctx.Err() != nil:
				return nil
			case reserved(entry.Name()) || rules.ignore(path.Join(p.root.Name(), name), entry.IsDir()):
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
