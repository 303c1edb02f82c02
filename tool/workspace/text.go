package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxOutput = 50_000 // bytes of one result, before its closing note
	maxLine   = 2000   // characters shown of one line

	// lineBuffer holds more than the longest line that is shown whole.
	lineBuffer = (maxLine + 2) * utf8.UTFMax
)

// A textReader reads a file's lines in constant memory, without its byte order
// mark and line endings. It stops when its context ends.
type textReader struct {
	buf *bufio.Reader
}

func newTextReader() textReader {
	return textReader{bufio.NewReaderSize(nil, lineBuffer)}
}

// start begins a file, and reports whether it is text. Like git, it takes a
// NUL byte near the start to mean that it is not.
func (t textReader) start(ctx context.Context, file io.Reader) (bool, error) {
	t.buf.Reset(transform.NewReader(contextReader{ctx, file}, unicode.BOMOverride(transform.Nop)))
	head, err := t.buf.Peek(lineBuffer)
	return bytes.IndexByte(head, 0) < 0, ignoreEOF(err)
}

// line returns the next line, which is valid until the next call, or io.EOF.
// If the line is long, only its start is returned, and the caller must consume
// the rest.
func (t textReader) line() (text []byte, long bool, err error) {
	text, err = t.buf.ReadSlice('\n')
	switch {
	case err == nil:
		return bytes.TrimSuffix(text[:len(text)-1], []byte("\r")), false, nil
	case errors.Is(err, bufio.ErrBufferFull):
		// The last byte is left for the rest, in case it is the CR of a CRLF.
		return text[:len(text)-1], true, t.buf.UnreadByte()
	case errors.Is(err, io.EOF) && len(text) > 0:
		return text, false, nil
	}
	return nil, false, err
}

// rest returns a reader for what remains of a long line, without its ending.
func (t textReader) rest() io.Reader { return &restOfLine{buf: t.buf} }

// skip passes over at most n lines, and returns how many there were.
func (t textReader) skip(n int) (skipped int, err error) {
	inLine := false
	for skipped < n {
		text, err := t.buf.ReadSlice('\n')
		switch {
		case err == nil:
			skipped, inLine = skipped+1, false
		case errors.Is(err, bufio.ErrBufferFull):
			inLine = true
		case inLine || len(text) > 0:
			return skipped + 1, ignoreEOF(err)
		default:
			return skipped, ignoreEOF(err)
		}
	}
	return skipped, nil
}

type restOfLine struct {
	buf  *bufio.Reader
	done bool
}

func (r *restOfLine) Read(p []byte) (int, error) {
	if r.done {
		return 0, io.EOF
	}
	ahead, err := r.buf.Peek(min(len(p)+len("\r\n"), lineBuffer))
	if ignoreEOF(err) != nil {
		return 0, err
	}
	text, _, ended := bytes.Cut(ahead, []byte("\n"))
	whole := len(text)
	if ended || err == nil { // a CR at the end of the buffer may yet be followed by LF
		text = bytes.TrimSuffix(text, []byte("\r"))
	}
	n := copy(p, text)
	if r.done = n == len(text) && (ended || err != nil); r.done {
		_, err = r.buf.Discard(min(whole+1, len(ahead)))
	} else {
		_, err = r.buf.Discard(n)
	}
	return n, err
}

// clip returns a line as it is shown.
func clip(line []byte) string {
	if len(line) <= maxLine {
		return string(line)
	}
	end := 0
	for range maxLine {
		_, size := utf8.DecodeRune(line[end:])
		end += size
	}
	if end == len(line) {
		return string(line)
	}
	return string(line[:end]) + " …(line truncated)"
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
