// Package gitignore decides which untracked files git leaves out. Like git it
// matches bytes, not characters, and no pattern takes it more than polynomial time.
package gitignore

import (
	"slices"
	"strings"
)

// Rules are those of one file, on top of those of the directories above. Nil has none.
type Rules struct {
	outer    *Rules
	dir      string
	patterns []pattern
}

type pattern struct {
	names    []string // one glob for each element of a path
	anchored bool     // it is for the path below the file's directory, not for the last name
	dirsOnly bool
	negated  bool
}

// With adds the text of a file in dir, which is empty for the root and otherwise ends in a slash.
func (r *Rules) With(dir, text string) *Rules {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		line, _, _ = strings.Cut(line, "\x00")
		if line != "" && line[0] != '#' {
			patterns = append(patterns, parse(line))
		}
	}
	if patterns == nil {
		return r
	}
	return &Rules{r, dir, patterns}
}

func parse(line string) (p pattern) {
	text := strings.TrimRight(line, " ")
	if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 && text != line {
		text += " "
	}
	text, p.negated = strings.CutPrefix(text, "!")
	text, p.dirsOnly = strings.CutSuffix(text, "/")
	p.anchored = strings.Contains(text, "/")
	p.names = split(strings.TrimPrefix(text, "/"))
	if p.anchored && isDeep(p.names[len(p.names)-1]) { // that is not the directory itself
		p.names = append(p.names, "*")
	}
	return p
}

// Ignore reports whether the rules leave out a path from the root, given that
// they leave out none of the directories above it. Each file's directory must be one of those.
func (r *Rules) Ignore(path string, isDir bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; r != nil; r = r.outer {
		names := strings.Split(path[len(r.dir):], "/")
		for _, p := range slices.Backward(r.patterns) {
			if p.dirsOnly && !isDir {
				continue
			}
			if p.anchored && matchPath(p.names, names) || !p.anchored && matchName(p.names[0], name) {
				return !p.negated
			}
		}
	}
	return false
}
