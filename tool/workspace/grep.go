package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

const (
	maxMatches  = 500
	maxSearched = 200_000 // files
)

type grepArgs struct {
	Pattern    string `json:"pattern" validate:"required,max=10000" jsonschema_description:"Extended regular expression (RE2)."`
	Path       string `json:"path,omitempty" jsonschema_description:"File or directory to search; the project directory by default."`
	IgnoreCase bool   `json:"ignoreCase,omitempty"`
	Context    int    `json:"context,omitempty" validate:"min=0,max=100" jsonschema_description:"Lines to show before and after each match."`
	Glob       string `json:"glob,omitempty" validate:"max=1000" jsonschema_description:"Search only the files that match, such as *.{c,h} or src/**/*.go."`
	Exclude    string `json:"exclude,omitempty" validate:"max=1000" jsonschema_description:"Leave out the files and directories that match this glob."`
}

func (a grepArgs) Validate() error {
	if strings.HasPrefix(a.Glob, "!") {
		return errors.New("'glob' cannot be negated with !; use 'exclude'")
	}
	return cmp.Or(checkGlob("glob", a.Glob), checkGlob("exclude", a.Exclude))
}

// covers reports whether the filters let a file through, given its path from the one searched.
func (a grepArgs) covers(name string) bool {
	for part := name; a.Exclude != "" && part != "." && part != "/"; part = path.Dir(part) {
		if matchGlob(strings.TrimSuffix(a.Exclude, "/"), part) {
			return false
		}
	}
	return a.Glob == "" || matchGlob(a.Glob, name)
}

// Grep returns the tool "grep", which searches the text files that [Ls] lists
// for a regular expression in the syntax of package [regexp]. It sees lines as
// [Read] shows them, so ^ and $ match beside a byte order mark or a CRLF.
func Grep(ws *repo.Workspace) tool.Tool { return view{ws: ws}.grep() }

func (v view) grep() tool.Tool {
	description := "Search files for lines that match a regular expression; each is shown as path:line:text. " +
		"Ignored and binary files and .git are left out." + v.reach()
	return v.finish(tool.New("grep", description, func(ctx context.Context, in grepArgs) (string, error) {
		if in.IgnoreCase {
			in.Pattern = "(?i)" + in.Pattern
		}
		pattern, err := regexp.Compile(in.Pattern)
		if err != nil {
			return "", fmt.Errorf("invalid pattern: %w", err)
		}
		return search(ctx, func(ctx context.Context) (string, error) {
			return reading(v, cmp.Or(in.Path, "."), func(s source) (string, error) { return grep(ctx, s, pattern, in) })
		})
	}))
}

func grep(ctx context.Context, s source, pattern *regexp.Regexp, in grepArgs) (string, error) {
	names, err := selectFiles(ctx, s, in.covers)
	if err != nil {
		return "", err
	}
	if len(names) == 0 && in.Glob+in.Exclude != "" {
		return "(no file was searched: none passes 'glob' and 'exclude', which take patterns such as *.{go,md} or src/**, from 'path')", nil
	}
	m := matcher{pattern: pattern, context: in.Context, text: newTextReader(), out: listing{room: maxMatches}}
	for _, name := range names {
		f, _, err := s.open(name) // not a link, which would repeat its target's matches
		if err != nil {
			if name == s.path() && !errors.Is(err, errSpecial) {
				return "", err
			}
			continue // one unreadable file should not hide the matches in the others
		}
		err = m.scan(ctx, f, s.show(name))
		f.Close()
		if err != nil {
			return "", err
		}
		if m.out.cut {
			break
		}
	}
	return m.out.result("(no matches)", "(matches truncated)"), nil
}

// A matcher gathers the matching lines of one file after another.
type matcher struct {
	pattern *regexp.Regexp
	context int // lines around a match
	text    textReader
	out     listing
}

func (m *matcher) scan(ctx context.Context, file io.Reader, name string) error {
	if isText, err := m.text.start(ctx, file); err != nil || !isText {
		return err
	}
	var (
		before    []string // the latest lines that were not shown
		lastMatch int
	)
	for number := 1; !m.out.cut; number++ {
		line, matched, err := m.next()
		switch {
		case err != nil:
			return ignoreEOF(err)
		case matched:
			adjoins := lastMatch > 0 && number-len(before) <= lastMatch+m.context+1
			if m.context > 0 && !adjoins && m.out.text.Len() > 0 {
				m.out.add("--")
			}
			for i, text := range before {
				m.show(name, '-', number-len(before)+i, text)
			}
			m.show(name, ':', number, clip(line))
			before, lastMatch = before[:0], number
		case lastMatch > 0 && number <= lastMatch+m.context:
			m.show(name, '-', number, clip(line))
		case m.context > 0:
			before = append(before[max(len(before)+1-m.context, 0):], clip(line))
		}
	}
	return nil
}

// show adds a line, marked as grep does: with colons if it matches, and dashes if it is context.
func (m *matcher) show(name string, mark rune, number int, text string) {
	if !m.out.cut {
		m.out.add(strings.ToValidUTF8(fmt.Sprintf("%s%c%d%c%s", name, mark, number, mark, text), "\uFFFD"))
	}
}

// next returns the start of the next line, and whether the whole line matches.
func (m *matcher) next() (line []byte, matched bool, err error) {
	line, long, err := m.text.line()
	if err != nil {
		return nil, false, err
	}
	if !long {
		return line, m.pattern.Match(line), nil
	}
	line = bytes.Clone(line)
	rest := m.text.rest()
	matched = m.pattern.MatchReader(bufio.NewReader(io.MultiReader(bytes.NewReader(line), rest)))
	_, err = io.Copy(io.Discard, rest)
	return line, matched, err
}
