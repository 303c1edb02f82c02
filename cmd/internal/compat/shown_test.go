//go:build linux

package compat

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	pageCode    = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	exampleFunc = regexp.MustCompile(`(?ms)^func Example.*?^}`)
	wholeFile   = regexp.MustCompile(`(?s).+`)
	identifier  = regexp.MustCompile(`(\.?)(\w+)`) // with the dot before it, if there is one
)

// codeIn returns what matches the code that a file shows to users, or nil.
func codeIn(name string) *regexp.Regexp {
	isTest := strings.HasSuffix(name, "_test.go")
	switch {
	case name == "README.md", strings.HasPrefix(name, "docs/") && path.Ext(name) == ".md":
		return pageCode
	case isTest && strings.HasPrefix(path.Base(name), "example_"),
		!isTest && strings.HasPrefix(name, "examples/") && path.Ext(name) == ".go":
		return wholeFile
	case isTest:
		return exampleFunc
	}
	return nil
}

// docs are the identifiers in the code of the pages and the examples.
type docs struct {
	qualified map[string]bool   // as "package.Name"
	members   map[string]bool   // any that could be a field or a method
	pages     []map[string]bool // those of each page that follow no dot
}

func readDocs(t *testing.T, tree fs.FS) docs {
	t.Helper()
	d := docs{qualified: map[string]bool{}, members: map[string]bool{}}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		code := codeIn(name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "internal"):
			return fs.SkipDir
		case code == nil:
			return nil
		}
		data, err := fs.ReadFile(tree, name)
		if bare := d.add(strings.Join(code.FindAllString(string(data), -1), " ")); code == pageCode {
			d.pages = append(d.pages, bare)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// add notes the identifiers in code, and returns those that follow no dot.
func (d docs) add(code string) (bare map[string]bool) {
	bare, previous := map[string]bool{}, ""
	for _, match := range identifier.FindAllStringSubmatch(code, -1) {
		word := match[2]
		if match[1] == "" {
			bare[word] = true
		} else {
			d.qualified[previous+"."+word] = true
		}
		d.members[word], previous = true, word
	}
	return bare
}

// name reports whether the docs name a symbol: with its package, or alone on a
// page that names the package. A package of test helpers must be on some page.
func (d docs) name(s symbol) bool {
	pkg, offered := path.Base(s.pkg), false
	for _, page := range d.pages {
		if page[pkg] && page[s.name] {
			return true
		}
		offered = offered || page[pkg]
	}
	return d.qualified[pkg+"."+s.name] && (offered || !strings.HasSuffix(pkg, "test"))
}

// shown returns the facts that the docs show: all about a symbol that they name,
// and about a type that those facts mention, with the members that the docs use.
func shown(facts []fact, d docs) (chosen []fact) {
	reached := map[symbol]bool{}
	for rest := slices.Clone(facts); ; {
		before := len(chosen)
		rest = slices.DeleteFunc(rest, func(f fact) bool {
			if !d.name(f.about) && (!reached[f.about] || !f.always && !d.members[f.member]) {
				return false
			}
			for _, used := range f.uses {
				reached[used] = true
			}
			chosen = append(chosen, f)
			return true
		})
		if len(chosen) == before {
			return chosen
		}
	}
}
