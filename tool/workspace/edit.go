package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// maxEdit bounds a file before and after an edit, which holds it in memory.
const maxEdit = 16 << 20

var errTooLarge = fmt.Errorf("edit is limited to files of %d MiB; use bash", maxEdit>>20)

type editArgs struct {
	Path string `json:"path" validate:"required" jsonschema_description:"File, relative to the project directory."`
	Old  string `json:"old" jsonschema_description:"Exact text to replace, without line numbers."`
	New  string `json:"new" jsonschema_description:"Text to put in its place; empty to delete."`
	All  bool   `json:"all,omitempty" jsonschema_description:"Replace every occurrence."`
}

// Edit returns the tool "edit", which replaces literal text in a UTF-8 file.
// LF and CRLF match each other, and no byte outside a match changes. An edit
// that fails leaves the file as it was.
func Edit(ws *repo.Workspace) tool.Tool {
	const description = "Replace exact text in a file. Whitespace and Unicode must match; line endings need not. " +
		"old must occur exactly once unless all is true."
	return tool.New("edit", description, func(_ context.Context, in editArgs) (string, error) {
		return at(ws, in.Path, func(p place) (string, error) { return p.edit(in.Old, in.New, in.All) })
	}).With(tool.WritesFiles)
}

func (p place) edit(from, to string, all bool) (string, error) {
	if err := p.checkWritable(); err != nil {
		return "", err
	}
	content, err := p.load()
	if err != nil {
		return "", err
	}
	content, n, err := substitute(content, from, to, all)
	if err != nil {
		return "", err
	}
	if err := p.replace(content); err != nil {
		return "", err
	}
	return fmt.Sprintf("Replaced %s in %s.", count(n, "occurrence"), show(p.ws, p.name)), nil
}

func (p place) load() (string, error) {
	f, size, err := openRegular(p.root, p.real)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w; use write to create it", errMissing)
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	if size > maxEdit {
		return "", errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, maxEdit+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxEdit: // it grew meanwhile
		return "", errTooLarge
	case !utf8.Valid(data):
		return "", problem("is not UTF-8 text, so it was left as it is")
	}
	return string(data), nil
}

// substitute replaces from with to in content, and returns how many times.
func substitute(content, from, to string, all bool) (string, int, error) {
	view, from, to := toLF(content), toLF(from), toLF(to)
	n := strings.Count(view, from)
	switch {
	case from == "":
		return "", 0, errors.New("old must not be empty; use write to set the whole file")
	case from == to:
		return "", 0, errors.New("old and new are identical, line endings aside, so nothing changed")
	case n == 0:
		return "", 0, errors.New("old was not found; read the file and copy the text exactly")
	case n > 1 && !all:
		return "", 0, fmt.Errorf("old occurs %d times; include more of the text around it, or set all to true", n)
	case !all && strings.Index(view, from) != strings.LastIndex(view, from):
		return "", 0, errors.New("old occurs more than once, in places that overlap; include more of the text around it")
	}

	toCRLF := strings.ReplaceAll(to, "\n", "\r\n")
	source := cursor{text: content, newline: -1}
	var out strings.Builder
	for kept := range strings.SplitSeq(view, from) {
		out.WriteString(source.take(len(kept)))
		switch {
		case source.pos == len(content): // kept follows the last match
		case source.onCRLF():
			out.WriteString(toCRLF)
		default:
			out.WriteString(to)
		}
		if out.Len() > maxEdit {
			return "", 0, errTooLarge
		}
		source.take(len(from))
	}
	return out.String(), n, nil
}

func toLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// A cursor walks through a file's own bytes in step with its LF-only view.
type cursor struct {
	text    string
	pos     int
	newline int // the first LF at or after pos once found, or len(text)
	crlf    bool
}

// take advances by n bytes of the view, and returns the bytes they stand for.
func (c *cursor) take(n int) string {
	start := c.pos
	for ; n > 0 && c.pos < len(c.text); n-- {
		if strings.HasPrefix(c.text[c.pos:], "\r\n") {
			c.pos++
		}
		c.pos++
	}
	return c.text[start:c.pos]
}

// onCRLF reports whether the current line ends in CRLF. A last line with no
// ending follows the line before it.
func (c *cursor) onCRLF() bool {
	if c.newline < c.pos {
		c.newline = len(c.text)
		if i := strings.IndexByte(c.text[c.pos:], '\n'); i >= 0 {
			c.newline = c.pos + i
		}
		end := strings.LastIndexByte(c.text[:min(c.newline+1, len(c.text))], '\n')
		c.crlf = end > 0 && c.text[end-1] == '\r'
	}
	return c.crlf
}
