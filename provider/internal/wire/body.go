package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
)

// A body is an encoded request: its head or else the start of a file, and then
// pieces of memory that it shares with others.
type body struct {
	head    *head
	file    string // of the spool
	spooled int64  // how much of that comes first, the head included
	pieces  [][]byte

	cut  []byte // the end of the last turn, which is left out
	tail []byte // and what stands in its place, last of all
	tally
}

// start returns the head, unless that is in the file.
func (b body) start() string {
	if b.spooled > 0 {
		return ""
	}
	return b.head.data.Value()
}

func (b body) size() int64 {
	n := int64(len(b.start())) + b.spooled
	for _, piece := range b.pieces {
		n += int64(len(piece))
	}
	return n
}

// close ends a body that has its last turn.
func (b *body) close(codec Codec) {
	cut, tail := codec.Tail()
	if b.tail = tail; b.head.member != "" {
		b.tail = withMember(tail, []byte(b.head.member))
	}
	last := &b.pieces[len(b.pieces)-1]
	*last, b.cut = (*last)[:len(*last)-cut], bytes.Clone((*last)[len(*last)-cut:])
	b.pieces = append(b.pieces, b.tail)
}

// with returns b with one more member in its object.
func (b body) with(member []byte) body {
	if last := len(b.pieces) - 1; last >= 0 {
		b.pieces = b.pieces[:last]
	} else {
		b.spooled -= int64(len(b.tail))
	}
	b.tail = withMember(b.tail, member)
	b.pieces = append(slices.Clip(b.pieces), b.tail)
	return b
}

func withMember(tail, member []byte) []byte {
	return slices.Concat(bytes.TrimSuffix(tail, []byte("}")), []byte(","), member, []byte("}"))
}

func (b body) reader() *bodyReader {
	return &bodyReader{head: b.start(), file: b.file, unread: b.spooled, rest: slices.Clone(b.pieces), size: b.size()}
}

// A bodyReader opens its file only while it is read, as thousands of
// requests may be waiting for a connection or a reply.
type bodyReader struct {
	head   string
	file   string
	unread int64 // of the file
	rest   net.Buffers
	size   int64

	mu     sync.Mutex // net/http may close a body while it reads it
	opened *os.File
}

func (r *bodyReader) Read(p []byte) (int, error) {
	if r.unread == 0 {
		n := copy(p, r.head)
		r.head = r.head[n:]
		more, err := r.rest.Read(p[n:])
		return n + more, err
	}
	file, err := r.open()
	if err != nil {
		return 0, err
	}
	n, err := file.Read(p[:min(int64(len(p)), r.unread)])
	if r.unread -= int64(n); r.unread == 0 {
		_ = r.Close()
	} else if errors.Is(err, io.EOF) && len(r.rest) > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// SyscallConn lets package net have the kernel send a body that is all in its file.
func (r *bodyReader) SyscallConn() (syscall.RawConn, error) {
	if r.unread == 0 || len(r.rest) > 0 {
		return nil, errors.ErrUnsupported
	}
	file, err := r.open()
	if err != nil {
		return nil, err
	}
	return file.SyscallConn()
}

func (r *bodyReader) open() (_ *os.File, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.opened == nil {
		r.opened, err = os.Open(r.file)
	}
	return r.opened, err
}

// Close never fails.
func (r *bodyReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.opened.Close() // which may be nil, or closed
	return nil
}

// Len is where retryablehttp takes the content length from.
func (r *bodyReader) Len() int { return int(r.size) }
