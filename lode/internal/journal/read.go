package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
)

// A Source is a journal that can be read, such as an [os.File].
type Source interface {
	io.ReaderAt
	Name() string
}

// window is how much is read at a time when looking for one line.
const window = 4 << 10

// Latest returns the state as of the last whole commit in the first size bytes.
// It reads three lines at most, and is safe while the journal is being written.
func Latest(src Source, size int64) (State, error) {
	s, err := readHeader(src)
	if err != nil {
		return State{}, err
	}
	line, at, err := lastLine(src, size)
	if err != nil {
		return State{}, err
	}
	if torn(line) {
		if line, at, err = lastLine(src, at); err != nil {
			return State{}, err
		}
	}
	last, err := decodeCommit(line)
	if err != nil {
		return State{}, damaged(src, max(at, s.start), err)
	}
	s.Version, s.Entries, s.Head, s.headAt = last.version, last.entries, last.Head, last.headAt
	s.End = at + int64(len(trimNewline(line))) + 1
	if s.Head == nil && s.headAt != 0 {
		s.Head, err = readHead(src, s)
	}
	return s, err
}

// torn reports whether a journal's last line is a write that never finished:
// it stops short or, after a power cut, has blocks that were never filled.
func torn(line []byte) bool {
	return !sealed(trimNewline(line)) && (!bytes.HasSuffix(line, []byte("\n")) || bytes.IndexByte(line, 0) >= 0)
}

// ReadHeader returns the header alone, so it works on a journal that is damaged further on.
func ReadHeader(src Source) (Header, error) {
	s, err := readHeader(src)
	return s.Header, err
}

func readHeader(src Source) (State, error) {
	line, err := readLine(linesFrom(src, 0, math.MaxInt64, window))
	if err != nil {
		return State{}, err
	}
	var h struct {
		Format int `json:"format"`
		Header
	}
	err = json.Unmarshal(line, &h)
	// Before the checksum, which a later format may compute differently.
	if h.Format > Format {
		return State{}, fmt.Errorf("%s has format %d, and this version of lode reads up to %d: upgrade lode",
			src.Name(), h.Format, Format)
	}
	if err != nil || !sealed(trimNewline(line)) {
		return State{}, damaged(src, 0, errChecksum)
	}
	return State{Header: h.Header, start: int64(len(line))}, nil
}

func readHead(src Source, s State) (json.RawMessage, error) {
	line, err := readLine(linesFrom(src, s.headAt, s.End, window))
	if err != nil {
		return nil, err
	}
	if c, err := decodeCommit(line); err == nil && c.Head != nil && c.headAt == s.headAt {
		return c.Head, nil
	}
	// Damage before the head may have moved it: name the line that is at fault.
	if err := verify(src, s); err != nil {
		return nil, err
	}
	return nil, damaged(src, s.headAt, errShape)
}

// lastLine returns the last line before end, and its offset.
func lastLine(src Source, end int64) ([]byte, int64, error) {
	for size := int64(window); ; size *= 4 {
		from := max(0, end-size)
		buf := make([]byte, end-from)
		n, err := src.ReadAt(buf, from)
		if err != nil && !errors.Is(err, io.EOF) { // the writer may have just dropped a torn tail
			return nil, 0, err
		}
		if i := bytes.LastIndexByte(trimNewline(buf[:n]), '\n') + 1; i > 0 || from == 0 {
			return buf[i:n], from + int64(i), nil
		}
	}
}

// Records yields what follows the first skip entries, up to the state s.
func Records(src Source, s State, skip int) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		if skip > s.Entries {
			return
		}
		for c, err := range commits(src, s, seek(src, s, skip)) {
			if err != nil {
				yield(Record{}, err)
				return
			}
			passed := c.entries - countEntries(c.Records)
			for _, r := range c.Records {
				if passed >= skip && !yield(r, nil) {
					return
				}
				if r.Entry {
					passed++
				}
			}
		}
	}
}

// A position is the start of a line, with the counts of what precedes it.
type position struct {
	offset, version int64
	entries         int
}

// seek returns a position shortly before the commit that brings the number of
// entries to skip. It leaves any error for the reading that follows to report.
func seek(src Source, s State, skip int) position {
	low := position{offset: s.start}
	for high := s.End; skip > 0 && high-low.offset > window; {
		middle := low.offset + (high-low.offset)/2
		lines := linesFrom(src, middle, s.End, window)
		partial, _ := readLine(lines)
		line, _ := readLine(lines)
		if c, err := decodeCommit(line); err == nil && c.entries < skip {
			low = position{middle + int64(len(partial)+len(line)), c.version, c.entries}
		} else {
			high = middle
		}
	}
	return low
}

// commits yields the commits from at up to the state s.
func commits(src Source, s State, at position) iter.Seq2[commitLine, error] {
	return func(yield func(commitLine, error) bool) {
		lines := linesFrom(src, at.offset, s.End, int(min(s.End-at.offset, 16*window)))
		for at.offset < s.End {
			line, err := readLine(lines)
			if err != nil {
				yield(commitLine{}, err)
				return
			}
			c, err := decodeCommit(line)
			if err == nil && (c.version != at.version+1 || c.entries != at.entries+countEntries(c.Records)) {
				err = errSequence
			}
			if err != nil {
				yield(commitLine{}, damaged(src, at.offset, err))
				return
			}
			if !yield(c, nil) {
				return
			}
			at = position{at.offset + int64(len(trimNewline(line))) + 1, c.version, c.entries}
		}
	}
}

// verify checks every commit up to the state s.
func verify(src Source, s State) error {
	for _, err := range commits(src, s, position{offset: s.start}) {
		if err != nil {
			return err
		}
	}
	return nil
}

func linesFrom(src Source, from, end int64, buffer int) *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(src, from, end-from), buffer)
}

// readLine returns the next line with its newline, if it has one.
func readLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadBytes('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return line, err
}

// damaged returns the error for the line at offset.
func damaged(src Source, offset int64, cause error) error {
	number := 1
	for lines := linesFrom(src, 0, offset, 16*window); ; number++ {
		if _, err := lines.ReadBytes('\n'); err != nil {
			return fmt.Errorf("%s is damaged at line %d: %w", src.Name(), number, cause)
		}
	}
}
