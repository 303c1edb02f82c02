package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

const maxReadLines = 2000

type readArgs struct {
	Path   string `json:"path" validate:"required" jsonschema_description:"File, relative to the project directory."`
	Offset int    `json:"offset,omitempty" validate:"min=1" jsonschema_description:"First line to show, counted from 1."`
	Limit  int    `json:"limit,omitempty" validate:"min=0" jsonschema_description:"Lines to show; at most 2000, the default."`
}

// Read returns the tool "read", which shows the numbered lines of a text file,
// or a picture. For text, its memory does not grow with the size of the file or of a line.
func Read(ws *repo.Workspace) tool.Tool { return view{ws: ws}.read() }

func (v view) read() tool.Tool {
	description := "Read a text file, or see a PNG, JPEG, GIF or WebP picture. " +
		"Each line comes after its number and a tab, which are not part of the file. " +
		"A long result ends with the offset to continue from." + v.reach()
	var decoding sync.Mutex // reads run side by side, and a picture can take much memory
	return v.finish(tool.New("read", description, func(ctx context.Context, in readArgs) (tool.Result, error) {
		return reading(v, in.Path, func(s source) (tool.Result, error) {
			f, size, err := s.open(s.path())
			if err != nil {
				return tool.Result{}, err
			}
			defer f.Close()
			if p, inside := s.(place); inside { // first, so that a change meanwhile counts as unseen
				p.ws.Guard.Saw(p.real, io.NewSectionReader(f, 0, size))
			}
			text, err := readText(ctx, f, size, cmp.Or(in.Offset, 1), min(cmp.Or(in.Limit, maxReadLines), maxReadLines))
			if err == nil {
				return tool.Result{Content: text}, nil
			}
			format, ok := formatOf(f)
			if !ok {
				return tool.Result{}, err
			}
			decoding.Lock()
			defer decoding.Unlock()
			return format.show(ctx, f, size)
		})
	}))
}

func readText(ctx context.Context, f *os.File, size int64, first, limit int) (string, error) {
	text := newTextReader()
	if isText, err := text.start(ctx, f); err != nil {
		return "", err
	} else if !isText {
		return "", problem(fmt.Sprintf("is a binary file (%d bytes)", size))
	}
	page, err := readPage(text, first, limit)
	if err != nil {
		return "", err
	}
	for i, line := range page.lines {
		if !utf8.ValidString(line) {
			return "", problem(fmt.Sprintf("is a binary file or in another encoding (%d bytes): line %d is not UTF-8", size, first+i))
		}
	}
	return page.String(), nil
}

// A page is a run of a file's lines, and the count of those around it.
type page struct {
	before, after int
	lines         []string
	size          int // of lines, in bytes
}

func readPage(text textReader, first, limit int) (pg page, err error) {
	if pg.before, err = text.skip(first - 1); err != nil {
		return pg, err
	}
	for pg.after == 0 && len(pg.lines) < limit {
		line, long, err := text.line()
		if errors.Is(err, io.EOF) {
			return pg, nil
		} else if err != nil {
			return pg, err
		}
		if !pg.add(clip(line)) {
			pg.after++
		}
		if long {
			if _, err := text.skip(1); err != nil {
				return pg, err
			}
		}
	}
	more, err := text.skip(math.MaxInt)
	pg.after += more
	return pg, err
}

// add appends line if the page, once numbered, has room for it.
func (pg *page) add(line string) bool {
	n := len(pg.lines) + 1
	if pg.size+len(line)+n*(digits(pg.before+n)+len("\t\n")) > maxOutput {
		return false
	}
	pg.lines = append(pg.lines, line)
	pg.size += len(line)
	return true
}

func (pg *page) String() string {
	last := pg.before + len(pg.lines)
	switch {
	case last == 0, last == 1 && len(pg.lines) == 1 && pg.size+pg.after == 0:
		return "(empty file)"
	case len(pg.lines) == 0:
		return fmt.Sprintf("(the offset is past the end: the file has %s)", count(last, "line"))
	}
	width := digits(last)
	out := make([]byte, 0, pg.size+len(pg.lines)*(width+len("\t\n")))
	for i, line := range pg.lines {
		number := pg.before + i + 1
		out = append(out, strings.Repeat(" ", width-digits(number))...)
		out = strconv.AppendInt(out, int64(number), 10)
		out = append(out, '\t')
		out = append(out, line...)
		out = append(out, '\n')
	}
	if pg.after == 0 {
		return string(out[:len(out)-1])
	}
	return fmt.Sprintf("%s\n(%d more lines; continue with offset=%d)", out, pg.after, last+1)
}

func digits(n int) int {
	d := 1
	for ; n >= 10; n /= 10 {
		d++
	}
	return d
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
