package prove

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/lode-agent/lode/tool/lean/live"
)

const bom = "\ufeff"

var errChanged = errors.New("it has been changed since it was read")

// A file is one of the user's Lean files. Its entry's content is what is on disk.
type file struct {
	entry
	shown string // its path for the user
	// text is what Lean sees: no byte order mark, and \n for \r\n. Offsets are into it.
	text  string
	goals []*goal
	warm  bool // a search has run in it

	declared []live.Declaration // nil until asked for
}

func newFile(e entry, from string) *file {
	shown, _ := filepath.Rel(from, e.origin) // both are absolute
	return &file{entry: e, shown: shown, text: normalize(string(e.content))}
}

func normalize(content string) string {
	return strings.ReplaceAll(strings.TrimPrefix(content, bom), "\r\n", "\n")
}

func (f *file) hasBOM() bool { return bytes.HasPrefix(f.content, []byte(bom)) }

// declarations are those of the file as it was first read.
func (f *file) declarations() []live.Declaration {
	if f.declared == nil {
		f.declared = live.Declarations(f.text)
	}
	return f.declared
}

// giveUp leaves all its open goals for a reason that no proof would mend.
func (f *file) giveUp(reason string) {
	for _, g := range f.goals {
		if g.isWanted() {
			g.giveUp(reason)
		}
	}
}

// A span is a part of a text, in bytes.
type span struct{ start, end int }

// An edit replaces a span.
type edit struct {
	span
	text string
}

// edits do not overlap, and are in the order of the text.
type edits []edit

func (es edits) apply(text string) string {
	var b strings.Builder
	copied := 0
	for _, e := range es {
		b.WriteString(text[copied:e.start] + e.text)
		copied = e.end
	}
	return b.String() + text[copied:]
}

// shift returns where an offset is after the edits. One inside an edit moves to its end.
func (es edits) shift(offset int) int {
	shifted := offset
	for _, e := range es {
		if e.start < offset || e.end == offset {
			shifted += len(e.text) - (min(e.end, offset) - e.start)
		}
	}
	return shifted
}

func (es edits) sorted() edits {
	return slices.SortedStableFunc(slices.Values(es), func(a, b edit) int { return cmp.Compare(a.start, b.start) })
}

// applyToContent makes edits of a file's text to its bytes. New lines end as the line that they are put in does.
func (es edits) applyToContent(content string) string {
	at, offset := len(content)-len(strings.TrimPrefix(content, bom)), 0
	advance := func(to int) int {
		for ; offset < to; offset++ {
			if strings.HasPrefix(content[at:], "\r\n") {
				at++
			}
			at++
		}
		return at
	}
	var raw edits
	for _, e := range es {
		e.start, e.end = advance(e.start), advance(e.end)
		lineEnd := strings.LastIndexByte(content, '\n')
		if i := strings.IndexByte(content[e.start:], '\n'); i >= 0 {
			lineEnd = e.start + i
		}
		if lineEnd > 0 && content[lineEnd-1] == '\r' {
			e.text = strings.ReplaceAll(e.text, "\n", "\r\n")
		}
		raw = append(raw, e)
	}
	return raw.apply(content)
}

// write makes the edits on disk, and moves the goals with them.
func (f *file) write(es edits) error {
	content := []byte(es.applyToContent(string(f.content)))
	if err := replace(f.origin, f.content, content); err != nil {
		return err
	}
	f.content, f.text = content, es.apply(f.text)
	for _, g := range f.goals {
		g.move(es)
	}
	return nil
}

// replace gives a file new content, unless it no longer has the old. The file is
// whole at every moment, unless it can keep its other names or its owner only by being overwritten.
func replace(name string, old, content []byte) error {
	// Against another run. Where there are no locks, the comparison below still catches nearly all.
	lock := flock.New(filepath.Dir(name), flock.SetFlag(os.O_RDONLY))
	_ = lock.Lock()
	defer lock.Close()

	target, err := os.OpenFile(name, os.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0) // a rename would not mind that it is read-only
	if err != nil {
		return err
	}
	defer target.Close()
	info, err := target.Stat()
	if err != nil {
		return err
	}
	unchanged := func() error {
		if now, err := os.ReadFile(name); err != nil || !bytes.Equal(now, old) {
			return cmp.Or(err, errChanged)
		}
		return nil
	}

	next, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)))
	if err == nil {
		defer func() { _ = next.Cleanup() }()
		if _, err := next.Write(content); err != nil { // as when the disk is full
			return err
		}
		stat := info.Sys().(*syscall.Stat_t)
		if stat.Nlink == 1 && next.Chown(int(stat.Uid), int(stat.Gid)) == nil {
			if err := cmp.Or(next.Chmod(info.Mode()), next.Sync(), unchanged()); err != nil {
				return err
			}
			return next.CloseAtomicallyReplace()
		}
	} else if !errors.Is(err, os.ErrPermission) {
		return err
	}
	if err := unchanged(); err != nil {
		return err
	}
	if _, err := target.Write(content); err != nil {
		return err
	}
	return errors.Join(target.Truncate(int64(len(content))), target.Sync())
}
