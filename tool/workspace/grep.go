package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	Pattern string `json:"pattern" validate:"required,max=10000" jsonschema_description:"Extended regular expression (RE2), case-sensitive unless it starts with (?i)."`
	Path    string `json:"path,omitempty" jsonschema_description:"File or directory to search, also an ignored one or any that bash can read; the project directory by default."`
}

// Grep returns the tool "grep", which searches the text files that [Ls] lists
// for a regular expression in the syntax of package [regexp]. It sees lines as
// [Read] shows them, so ^ and $ match beside a byte order mark or a CRLF.
func Grep(ws *repo.Workspace) tool.Tool {
	const description = "Search files for lines that match a regular expression; each is shown as path:line:text. " +
		"Ignored and binary files, .git and .lake are left out, unless path is in .lake/packages."
	return tool.New("grep", description, func(ctx context.Context, in grepArgs) (string, error) {
		pattern, err := regexp.Compile(in.Pattern)
		if err != nil {
			return "", fmt.Errorf("invalid pattern: %w", err)
		}
		return search(ctx, func(ctx context.Context) (string, error) {
			return reading(ws, cmp.Or(in.Path, "."), func(s source) (string, error) { return grep(ctx, s, pattern) })
		})
	}).ReadOnly()
}

func grep(ctx context.Context, s source, pattern *regexp.Regexp) (string, error) {
	names, err := s.files(ctx, maxSearched)
	if err != nil {
		return "", err
	}
	if len(names) > maxSearched {
		return "", problem(fmt.Sprintf("holds more than %d files; give a narrower path", maxSearched))
	}
	m := matcher{pattern: pattern, text: newTextReader(), out: listing{room: maxMatches}}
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
	text    textReader
	out     listing
}

func (m *matcher) scan(ctx context.Context, file io.Reader, name string) error {
	if isText, err := m.text.start(ctx, file); err != nil || !isText {
		return err
	}
	for number := 1; !m.out.cut; number++ {
		line, matched, err := m.next()
		if err != nil {
			return ignoreEOF(err)
		}
		if matched {
			m.out.add(strings.ToValidUTF8(fmt.Sprintf("%s:%d:%s", name, number, clip(line)), "\uFFFD"))
		}
	}
	return nil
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
