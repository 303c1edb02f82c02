package repo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// patchRoom bounds patches, in bytes.
type patchRoom struct{ line, file, total int }

// addPatches gives the files from an index on their patches. Git is stopped once there is no more room.
func (d treeDiff) addPatches(ctx context.Context, files []comparedFile, from int, room patchRoom) error {
	if from == len(files) {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(d.command("--patch").Run(ctx, w))
	}()
	defer func() { cancel(); r.Close(); <-done }()

	p := patchReader{lines: bufio.NewReaderSize(r, room.line)}
	if _, _, err := p.section(0); err != nil { // there is nothing before the first heading
		return err
	}
	for i := range files {
		f, sections := &files[i], 1
		if room.total < room.line {
			f.Cut = f.Added+f.Removed > 0
			continue
		} else if f.retyped {
			sections = 2
		}
		for range sections {
			left := min(room.file-len(f.Patch), room.total)
			if i < from || f.Cut {
				left = 0
			}
			hunks, cut, err := p.section(left)
			if err != nil {
				return err
			}
			f.Patch, f.Cut, room.total = f.Patch+hunks, f.Cut || cut, room.total-len(hunks)
		}
	}
	return nil
}

// A patchReader splits a patch at its headings, which no line of a file can pass for.
type patchReader struct{ lines *bufio.Reader }

// section returns the hunks up to the next heading, as far as whole lines fit in room.
func (p patchReader) section(room int) (_ string, cut bool, _ error) {
	var hunks strings.Builder
	for inHunks, full := false, false; ; {
		line, long, err := p.line()
		if errors.Is(err, io.EOF) || strings.HasPrefix(line, "diff --git ") {
			return hunks.String(), cut || full, nil
		} else if err != nil {
			return "", false, err
		}
		if inHunks = inHunks || strings.HasPrefix(line, "@@"); !inHunks {
			continue
		}
		if full = full || hunks.Len()+len(line) > room; !full {
			hunks.WriteString(line)
			cut = cut || long
		}
	}
}

// line returns the next line, or the start of one that is longer than the buffer.
func (p patchReader) line() (line string, long bool, _ error) {
	start, err := p.lines.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return escapeInvalid(string(start)), false, err
	}
	line = escapeInvalid(strings.TrimRight(string(start), string(utf8.RuneError))) + "…\n" // the cut may have split a character
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = p.lines.ReadSlice('\n')
	}
	return line, true, err
}

// escapeInvalid spells out each byte that is not UTF-8. JSON would make them all one
// character, and so show no difference between two lines in Latin-1.
func escapeInvalid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02X`, text[0])
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}
