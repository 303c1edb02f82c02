package brokered

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/liaison"
)

// The broker's own limits.
const (
	maxEntries = 10_000 // of a tree, directories included
	maxDepth   = 30
	maxChanges = 1000
	maxMessage = 16 << 10
)

var (
	objectID    = regexp.MustCompile(`^[0-9a-f]{40}$`)
	plainBranch = regexp.MustCompile(`^[A-Za-z0-9._/-]{1,255}$`)
)

// checkBranch adds the broker's rule to git's.
func checkBranch(name string) error {
	if !plainBranch.MatchString(name) {
		return fmt.Errorf("the broker cannot name the branch %q: use only ASCII letters, digits and . _ / -", name)
	}
	return nil
}

// A file is what a tree holds at a path.
type file struct{ mode, id string }

// A tree is the files of a commit, by path.
type tree map[string]file

func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }

func (t tree) directories() map[string]bool {
	dirs := map[string]bool{}
	for name := range t {
		for dir := path.Dir(name); dir != "." && !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	return dirs
}

// check names the first entry for which the broker would refuse t. It would
// commit some such trees, and then refuse every later read and commit.
func (t tree) check() error {
	files := t.paths()
	for _, name := range files {
		if err := checkFile(name, t[name].mode); err != nil {
			return err
		}
	}
	entries := slices.Concat(slices.Sorted(maps.Keys(t.directories())), files)
	if len(entries) > maxEntries {
		return fmt.Errorf("the repository would have %d files and directories, and the broker's limit is %d", len(entries), maxEntries)
	}
	spelled := make(map[string]string, len(entries))
	for _, name := range entries {
		folded := strings.Map(lowerASCII, name)
		if other, taken := spelled[folded]; taken {
			return fmt.Errorf("%q and %q differ only in letter case: rename one", other, name)
		}
		spelled[folded] = name
	}
	return nil
}

func checkFile(name, mode string) error {
	components := strings.Split(name, "/")
	if len(components) > maxDepth {
		return fmt.Errorf("%q is more than %d levels deep: move it", name, maxDepth)
	}
	if err := liaison.CheckSelector(components); err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	if folded := "/" + strings.Map(lowerASCII, name) + "/"; strings.Contains(folded, "/.git/") || strings.Contains(folded, "/.lake/") {
		return fmt.Errorf("%q has a part named .git or .lake: move it", name)
	}
	switch mode {
	case "100644", "100755":
		return nil
	case "120000":
		return fmt.Errorf("%q is a symbolic link: make it a plain file", name)
	default:
		return fmt.Errorf("%q is a submodule, or otherwise not a plain file", name)
	}
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}
