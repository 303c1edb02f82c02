package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/usable"
)

// maxEdit bounds a file before and after an edit, which holds it in memory.
const maxEdit = 16 << 20

var (
	errTooLarge = fmt.Errorf("edit is limited to files of %d MiB; use bash", maxEdit>>20)
	errNoMatch  = errors.New("old was not found; read the file and copy the text exactly")
)

type editArgs struct {
	Path  string        `json:"path" validate:"required" jsonschema_description:"File, relative to the project directory."`
	Old   *string       `json:"old,omitempty" jsonschema_description:"Exact text to replace, without line numbers."`
	New   *string       `json:"new,omitempty" jsonschema_description:"Text to put in its place; empty to delete."`
	All   bool          `json:"all,omitempty" jsonschema_description:"Replace every occurrence."`
	Edits []replacement `json:"edits,omitempty" validate:"max=100" jsonschema_description:"In place of old and new: several edits, each made to the result of the one before. If one fails, none is made."`
}

type replacement struct {
	Old string `json:"old"`
	New string `json:"new"`
	All bool   `json:"all,omitempty"`
}

func (a editArgs) Validate() error {
	given := func(text *string) bool { return text != nil && *text != "" }
	switch a.Edits = a.listed(); {
	case len(a.Edits) > 0 && (given(a.Old) || given(a.New) || a.All):
		return errors.New("with 'edits', put 'old', 'new' and 'all' in its items, not beside it")
	case len(a.Edits) > 0:
		return nil
	case a.Old == nil:
		return errors.New("'old' is required, with 'new', unless 'edits' lists some")
	case a.New == nil:
		return errors.New("'new' is required")
	}
	return nil
}

// listed leaves out blank edits: some models fill in every field.
func (a editArgs) listed() []replacement {
	return slices.DeleteFunc(slices.Clone(a.Edits), func(r replacement) bool { return r.Old == "" && r.New == "" })
}

func (a editArgs) replacements() []replacement {
	if listed := a.listed(); len(listed) > 0 {
		return listed
	}
	return []replacement{{*a.Old, *a.New, a.All}}
}

// Edit returns the tool "edit", which replaces literal text in a UTF-8 file, in
// one place or several. LF and CRLF match each other, and no byte outside a
// match changes. A call that fails leaves the file as it was.
func Edit(ws *repo.Workspace) tool.Tool {
	const description = "Replace exact text in a file: give old and new, or a list of edits. " +
		"Whitespace and Unicode must match; line endings need not. old must occur exactly once unless all is true."
	edit := tool.New("edit", description, func(ctx context.Context, in editArgs) (tool.Result, error) {
		return at(ws, in.Path, func(p place) (tool.Result, error) { return p.edit(ctx, in.replacements()) })
	})
	return tool.WithPreview(edit, previewEdit(ws)).With(tool.WritesFiles | tool.ReportsWrites).Broken(usable.ForFiles(ws))
}

func (p place) edit(ctx context.Context, edits []replacement) (tool.Result, error) {
	if err := p.checkWritable(); err != nil {
		return tool.Result{}, err
	}
	written, err := p.ws.Guard.Editing(p.real)
	if err != nil {
		return tool.Result{}, err
	}
	before, err := p.load()
	if err != nil {
		return tool.Result{}, err
	}
	after, total, err := substituteAll(ctx, before, edits)
	if err != nil {
		return tool.Result{}, err
	}
	if err := p.replace(after); err != nil {
		return tool.Result{}, err
	}
	written(after)
	name := show(p.ws, p.name)
	return tool.Result{
		Content: fmt.Sprintf("Replaced %s in %s.", count(total, "occurrence"), name),
		Diff:    unifiedDiff(name, true, before, after),
	}, nil
}

// substituteAll makes each edit in turn, and returns how many occurrences they replaced.
func substituteAll(ctx context.Context, original string, edits []replacement) (content string, total int, err error) {
	content = original
	for i, e := range edits {
		var n int
		if content, n, err = substitute(content, e.Old, e.New, e.All); err != nil {
			if len(edits) > 1 {
				err = fmt.Errorf("edit %d of %d failed, so none was made: %w", i+1, len(edits), err)
			}
			return "", 0, fmt.Errorf("%w%s", err, hint(err, toLF(original), toLF(e.Old)))
		} else if ctx.Err() != nil {
			return "", 0, context.Cause(ctx)
		}
		total += n
	}
	return content, total, nil
}

// hint helps to repair an edit that failed. It speaks of the file as it still is.
func hint(failure error, content, old string) string {
	switch {
	case old == "" || len(old) > maxEdit || errors.Is(failure, errTooLarge):
		return ""
	case !errors.Is(failure, errNoMatch):
		return occurrences(content, old)
	case strings.Contains(content, old):
		return "\n\nThe file has that text, but an earlier edit of this call changes it."
	}
	return nearest(content, old)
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
	var buf bytes.Buffer
	buf.Grow(int(size) + bytes.MinRead)
	_, err = buf.ReadFrom(io.LimitReader(f, maxEdit+1))
	data := buf.Bytes()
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
		return "", 0, errNoMatch
	case n > 1 && !all:
		return "", 0, fmt.Errorf("old occurs %d times; include more of the text around it, or set all to true", n)
	case !all && strings.Index(view, from) != strings.LastIndex(view, from):
		return "", 0, errors.New("old occurs more than once, in places that overlap; include more of the text around it")
	}

	toCRLF := strings.ReplaceAll(to, "\n", "\r\n")
	source := cursor{text: content, newline: -1}
	var out strings.Builder
	out.Grow(len(content) + len(toCRLF))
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
	if end := min(start+n, len(c.text)); strings.IndexByte(c.text[start:end], '\r') < 0 {
		c.pos, n = end, 0
	}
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
