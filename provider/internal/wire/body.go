package wire

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
)

// A body is an encoded request, in pieces that it shares with others.
type body struct {
	head    *head
	file    string // of the spool
	spooled int64  // how much of that comes next
	turns   [][]byte
	cut     int // the bytes at the end of the last turn that tail replaces
	tail    []byte
	tally
}

// with returns b with one more member in its object.
func (b body) with(member []byte) body {
	b.tail = slices.Concat(bytes.TrimSuffix(b.tail, []byte("}")), []byte(","), member, []byte("}"))
	return b
}

// reader returns a reader of b, which has at least one turn.
func (b body) reader() *bodyReader {
	r := &bodyReader{head: b.head.data.Value(), file: b.file, end: b.spooled, rest: slices.Concat(b.turns, [][]byte{b.tail})}
	last := &r.rest[len(b.turns)-1]
	*last = (*last)[:len(*last)-b.cut]
	switch { // each turn starts with a comma
	case !strings.HasSuffix(r.head, "["):
	case b.spooled > 0:
		r.offset = 1
	default:
		r.rest[0] = r.rest[0][1:]
	}
	return r
}

// A bodyReader reads a head, a part of a file, and then the rest.
// The file is open only meanwhile, as thousands of requests may be waiting for replies.
type bodyReader struct {
	head        string
	file        string
	offset, end int64
	rest        [][]byte

	mu     sync.Mutex // net/http may close a body while it reads it
	opened *os.File
}

func (r *bodyReader) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		switch {
		case r.head != "":
			more = copy(p[n:], r.head)
			r.head = r.head[more:]
		case r.offset < r.end:
			more, err = r.readFile(p[n:])
		case len(r.rest) > 0:
			more = copy(p[n:], r.rest[0])
			if r.rest[0] = r.rest[0][more:]; len(r.rest[0]) == 0 {
				r.rest = r.rest[1:]
			}
		default:
			err = io.EOF
		}
		n += more
	}
	return n, err
}

func (r *bodyReader) readFile(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.opened == nil {
		if r.opened, err = os.Open(r.file); err != nil {
			return 0, err
		}
	}
	n, err = r.opened.ReadAt(p[:min(int64(len(p)), r.end-r.offset)], r.offset)
	if r.offset += int64(n); r.offset == r.end || err != nil {
		_ = r.opened.Close()
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Close never fails.
func (r *bodyReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.opened.Close() // which may be nil, or closed
	return nil
}

// Len is where retryablehttp takes the content length from.
func (r *bodyReader) Len() int {
	n := len(r.head) + int(r.end-r.offset)
	for _, piece := range r.rest {
		n += len(piece)
	}
	return n
}
