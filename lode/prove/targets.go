package prove

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/ledger"
)

// targets are what the user asked for. Paths are real, but for a file's own name, which may be a link.
type targets struct {
	from               string
	files, dirs, names []string
}

func readTargets(dir string, words []string) (t targets, err error) {
	if t.from, err = realPath(dir); err != nil {
		return t, err
	}
	for _, word := range words {
		name := word
		if !filepath.IsAbs(name) {
			name = t.from + "/" + name // uncleaned, since ".." after a link leaves its target
		}
		switch info, err := os.Stat(name); {
		case word == "":
			return t, errors.New("an argument is empty: name a Lean file or a theorem")
		case err == nil && info.IsDir():
			if name, err = realPath(name); err != nil {
				return t, err
			}
			t.dirs = append(t.dirs, name)
		case !isLean(word) && !strings.Contains(word, "/"):
			t.names = append(t.names, word)
		case err != nil:
			return t, fmt.Errorf("%s: %w", word, cmp.Or(errors.Unwrap(err), err))
		case !isLean(word) || !info.Mode().IsRegular():
			return t, fmt.Errorf("%s is not a Lean file", word)
		default:
			parent, base := filepath.Split(name)
			if parent, err = realPath(parent); err != nil {
				return t, err
			}
			t.files = append(t.files, filepath.Join(parent, base))
		}
	}
	return t, nil
}

func realPath(name string) (string, error) {
	name, err := filepath.EvalSymlinks(cmp.Or(name, "."))
	if err != nil {
		return "", err
	}
	if name, err = filepath.Abs(name); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name) // the working directory's name can have links too
}

func isLean(name string) bool { return filepath.Ext(name) == ".lean" }

// holds reports whether name is dir or lies below it.
func holds(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}

// mentions reports whether name is a target, or is on the way to one.
func (t targets) mentions(name string) bool {
	return slices.ContainsFunc(slices.Concat(t.files, t.dirs), func(target string) bool { return holds(name, target) })
}

// isNamed reports whether an entry was given as a file, directly or through a link.
func (t targets) isNamed(e entry) bool {
	return slices.ContainsFunc(t.files, func(name string) bool {
		resolved, _ := filepath.EvalSymlinks(name)
		return resolved == e.origin
	})
}

// choose returns the files that have goals, each after those that it imports.
// It gives their entries the text that Lean is to see.
func (t targets) choose(entries []entry) (files []*file, notes []string, err error) {
	var sources []*file
	for i, e := range entries {
		if e.isSource {
			f := newFile(e, t.from)
			entries[i].content = []byte(f.text)
			sources = append(sources, f)
		}
	}
	named, err := t.findNames(sources)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range sources {
		whole := len(t.files)+len(t.dirs)+len(t.names) == 0 || t.isNamed(f.entry) || slices.ContainsFunc(t.dirs, func(dir string) bool { return holds(dir, f.origin) })
		for _, d := range f.declarations() {
			switch wanted := slices.Contains(named[f], d.Name); {
			case len(d.Sorries) > 0 && (wanted || whole && named[f] == nil):
				f.goals = append(f.goals, newGoal(f, d))
			case wanted && slices.ContainsFunc(t.names, func(name string) bool { return endsIn(d.Name, name) }):
				notes = append(notes, d.Name+" has no sorry.")
			}
		}
		if len(f.goals) == 0 {
			continue
		}
		if files = append(files, f); f.isOutside && !t.isNamed(f.entry) {
			f.giveUp("its file is a link that leads out of the project: name the file to have it written")
		}
		if f.hasBOM() {
			notes = append(notes, f.shown+" starts with a byte order mark, which Lean does not accept. It was kept, and the rest was checked without it.")
		}
	}
	return slices.DeleteFunc(inImportOrder(sources), func(f *file) bool { return !slices.Contains(files, f) }), notes, nil
}

// findNames returns the full names that the targets' names stand for, by file.
func (t targets) findNames(sources []*file) (map[*file][]string, error) {
	type match struct {
		file *file
		name string
	}
	named := map[*file][]string{}
	for _, name := range t.names {
		var exact, partial []match
		for _, f := range sources {
			for _, d := range f.declarations() {
				if d.Name != "" && ledger.Match([]string{name}, d.Name) {
					exact = append(exact, match{f, d.Name})
				} else if endsIn(d.Name, name) {
					partial = append(partial, match{f, d.Name})
				}
			}
		}
		if inFiles := slices.DeleteFunc(slices.Clone(exact), func(m match) bool { return !t.isNamed(m.file.entry) }); len(inFiles) > 0 {
			exact = inFiles
		}
		switch {
		case len(exact) > 0:
		case len(partial) == 0:
			return nil, fmt.Errorf("there is no file or declaration %.200q", name)
		case len(partial) > 1:
			return nil, fmt.Errorf("%.200q could be %s or %s: give the full name", name, partial[0].name, partial[1].name)
		default:
			exact = partial
		}
		for _, m := range exact {
			named[m.file] = append(named[m.file], m.name)
		}
	}
	return named, nil
}

func endsIn(full, name string) bool { return strings.HasSuffix("."+full, "."+name) }

// inImportOrder lets a theorem be proved before those that may need it.
func inImportOrder(sources []*file) (ordered []*file) {
	byModule := map[string]*file{} // by each path that could be a module's, since a library may have a source directory
	for _, f := range sources {
		for rest, more := f.name, true; more; _, rest, more = strings.Cut(rest, "/") {
			if other := byModule[rest]; other == nil || len(f.name) < len(other.name) {
				byModule[rest] = f
			}
		}
	}
	seen := map[*file]bool{nil: true}
	var visit func(*file)
	visit = func(f *file) {
		if seen[f] {
			return
		}
		seen[f] = true
		for _, imported := range live.Imports(f.text) {
			visit(byModule[imported])
		}
		ordered = append(ordered, f)
	}
	for _, f := range sources {
		visit(f)
	}
	return ordered
}
