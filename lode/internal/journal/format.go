// Package journal reads and writes the file that holds one session.
//
// A journal is lines of JSON, each starting with a checksum of the rest of the
// line. The first is the [Header], and every other is one [Commit]:
//
//	{"crc":"…","format":1,"id":"…","owner":"","key":""}
//	{"crc":"…","version":1,"entries":1,"headAt":91,"headSize":2,"kinds":"er","sizes":[7,7],"head":{},"records":[{"a":1},{"b":2}]}
//
// The sizes let a reader cut out the head and the records without parsing them.
// A line also says how many entries the journal has so far, and which line has
// the current head. So the last line gives the state of the whole journal, and
// an entry is found by bisection.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
)

// Format is the version of the format that this package writes, and the newest that it reads.
const Format = 1

// A Header says whose journal this is.
type Header struct {
	ID    string `json:"id"`
	Owner string `json:"owner"`
	Key   string `json:"key"`
}

// A Record is a JSON value with no newline in it.
type Record struct {
	Entry bool
	Data  json.RawMessage
}

// A Commit adds records and, unless Head is nil, replaces the head.
type Commit struct {
	Records []Record
	Head    json.RawMessage
}

// A State describes a journal as of one commit.
type State struct {
	Header
	Head    json.RawMessage
	Entries int
	Version int64 // the number of commits
	End     int64 // the offset after the commit's newline, even if that is missing

	start  int64 // the offset of the first commit
	headAt int64 // the offset of the commit that has Head, or 0
}

const (
	unsealed = `{"crc":"00000000",`

	kindEntry  = 'e'
	kindRecord = 'r'
)

var (
	errChecksum = errors.New("the checksum does not match")
	errShape    = errors.New("the line is not a commit")
	errSequence = errors.New("a commit is missing or out of order")
)

// Encode returns a whole journal.
func Encode(h Header, commits ...Commit) []byte {
	fields, _ := json.Marshal(h) // strings always encode
	buf := fmt.Appendf(nil, `%s"format":%d,%s`, unsealed, Format, fields[1:])
	buf = seal(buf, 0)
	state := State{End: int64(len(buf))}
	for _, c := range commits {
		buf, state = appendCommit(buf, state, c)
	}
	return buf
}

// appendCommit appends the line that applies c to s, and returns the new state.
func appendCommit(buf []byte, s State, c Commit) ([]byte, State) {
	s.Version++
	s.Entries += countEntries(c.Records)
	if c.Head != nil {
		s.Head, s.headAt = c.Head, s.End
	}

	from := len(buf)
	buf = append(buf, unsealed...)
	buf = fmt.Appendf(buf, `"version":%d,"entries":%d,"headAt":%d,"headSize":%d,"kinds":"`,
		s.Version, s.Entries, s.headAt, len(c.Head))
	for _, r := range c.Records {
		if r.Entry {
			buf = append(buf, kindEntry)
		} else {
			buf = append(buf, kindRecord)
		}
	}
	buf = append(buf, `","sizes":[`...)
	for i, r := range c.Records {
		buf = strconv.AppendInt(comma(buf, i), int64(len(r.Data)), 10)
	}
	buf = append(buf, ']')
	if c.Head != nil {
		buf = append(append(buf, `,"head":`...), c.Head...)
	}
	buf = append(buf, `,"records":[`...)
	for i, r := range c.Records {
		buf = append(comma(buf, i), r.Data...)
	}
	buf = seal(append(buf, "]}"...), from)
	s.End += int64(len(buf) - from)
	return buf, s
}

func comma(buf []byte, index int) []byte {
	if index == 0 {
		return buf
	}
	return append(buf, ',')
}

func countEntries(records []Record) (n int) {
	for _, r := range records {
		if r.Entry {
			n++
		}
	}
	return n
}

// seal fills in the checksum of the line that starts at from, and ends the line.
func seal(buf []byte, from int) []byte {
	copy(buf[from:], checksum(buf[from:]))
	return append(buf, '\n')
}

func sealed(line []byte) bool {
	return len(line) > len(unsealed) && bytes.HasPrefix(line, checksum(line))
}

// checksum returns what line must start with.
func checksum(line []byte) []byte {
	return fmt.Appendf(nil, `{"crc":"%08x",`, crc32.ChecksumIEEE(line[len(unsealed):]))
}

// A commitLine is a decoded commit. Its slices point into the line.
type commitLine struct {
	Commit
	version int64
	entries int
	headAt  int64
}

// decodeCommit decodes a line, with or without its newline.
func decodeCommit(line []byte) (commitLine, error) {
	line = trimNewline(line)
	if !sealed(line) {
		return commitLine{}, errChecksum
	}
	var meta struct {
		Version, HeadAt   int64
		Entries, HeadSize int
		Kinds             string
		Sizes             []int
	}
	n := bytes.IndexByte(line, ']') + 1
	if json.Unmarshal(append(line[:n:n], '}'), &meta) != nil || len(meta.Kinds) != len(meta.Sizes) {
		return commitLine{}, errShape
	}

	rest, whole := line[n:], true
	cut := func(prefix string, size int) (data []byte) {
		after, ok := bytes.CutPrefix(rest, []byte(prefix))
		if whole = whole && ok && size >= 0 && size <= len(after); whole {
			data, rest = after[:size:size], after[size:]
		}
		return data
	}
	c := commitLine{version: meta.Version, entries: meta.Entries, headAt: meta.HeadAt}
	if meta.HeadSize != 0 {
		c.Head = cut(`,"head":`, meta.HeadSize)
	}
	cut(`,"records":[`, 0)
	separator := ""
	for i, size := range meta.Sizes {
		c.Records = append(c.Records, Record{Entry: meta.Kinds[i] == kindEntry, Data: cut(separator, size)})
		separator = ","
	}
	if !whole || string(rest) != "]}" {
		return commitLine{}, errShape
	}
	return c, nil
}

func trimNewline(line []byte) []byte { return bytes.TrimSuffix(line, []byte("\n")) }
