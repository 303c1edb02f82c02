package undo

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"
)

// A journal is a file with a header, a state, and the steps since. Each record
// has a length and a checksum, so that one which a crash cut off is dropped.
// They are gobs, since JSON would change a path that is not UTF-8.
type journal struct {
	path       string
	temp       string // a directory from which what a crash leaves is removed
	size, base int64  // of what is whole, and of the state in it
	behind     bool   // a step could not be written
}

const (
	journalHeader = "lode undo 1\n"
	frameSize     = 8
	touchMark     = 0 // starts the record of a touch, and no gob
)

// read returns the zero state if there is no journal.
func (j *journal) read() (s state, err error) {
	data, err := os.ReadFile(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	rest, known := bytes.CutPrefix(data, []byte(journalHeader))
	if !known && bytes.HasPrefix(data, []byte("lode undo ")) {
		return s, fmt.Errorf("%s has a newer format: upgrade lode", j.path)
	} else if !known || !decode(&rest, &s) {
		return state{Forgotten: true}, nil // a power cut has damaged it
	}
	j.base = int64(len(data) - len(rest))
	for whole := true; whole; {
		whole = s.takeIn(&rest)
	}
	j.size = int64(len(data) - len(rest))
	return s, nil
}

// takeIn applies the next record, if it is whole.
func (s *state) takeIn(data *[]byte) bool {
	var st step
	if record, rest := unframe(*data); len(record) > 0 && record[0] == touchMark {
		var t touch
		n, err := binary.Decode(record[1:], binary.BigEndian, &t)
		if err != nil {
			return false
		}
		*data, st = rest, step{Touched: map[string]touch{string(record[1+n:]): t}, Author: s.Author}
	} else if !decode(data, &st) {
		return false
	}
	s.apply(st)
	return true
}

func decode[T state | step](data *[]byte, to *T) bool {
	record, rest := unframe(*data)
	if gob.NewDecoder(bytes.NewReader(record)).Decode(to) != nil {
		return false
	}
	*data = rest
	return true
}

// unframe returns no record unless it is whole.
func unframe(data []byte) (record, rest []byte) {
	if len(data) < frameSize {
		return nil, data
	}
	size, sum, rest := int(binary.BigEndian.Uint32(data)), binary.BigEndian.Uint32(data[4:]), data[frameSize:]
	if size > len(rest) || crc32.ChecksumIEEE(rest[:size]) != sum {
		return nil, data
	}
	return rest[:size], rest[size:]
}

func encode[T state | step](value *T) ([]byte, error) {
	record := bytes.NewBuffer(make([]byte, frameSize))
	err := gob.NewEncoder(record).Encode(value)
	return frame(record.Bytes()), err
}

// frame fills in the first bytes of data, which were left free.
func frame(data []byte) []byte {
	binary.BigEndian.PutUint32(data, uint32(len(data)-frameSize))
	binary.BigEndian.PutUint32(data[4:], crc32.ChecksumIEEE(data[frameSize:]))
	return data
}

// append adds st, which s has taken in. It is not synced.
func (j *journal) append(s *state, st step) error {
	return j.add(s, func() ([]byte, error) { return encode(&st) })
}

// appendTouch is append for one touch. A command waits for it, and a gob takes far longer to make.
func (j *journal) appendTouch(s *state, name string, t touch) error {
	j.behind = j.behind || j.isLong() // a job can write for hours with no cut
	return j.add(s, func() ([]byte, error) {
		data, err := binary.Append(append(make([]byte, frameSize), touchMark), binary.BigEndian, t)
		if err != nil {
			return nil, err
		}
		return frame(append(data, name...)), nil
	})
}

func (j *journal) add(s *state, encoded func() ([]byte, error)) (err error) {
	if j.size == 0 || j.behind {
		return j.rewrite(s)
	}
	defer func() { j.behind = err != nil }()
	record, err := encoded()
	if err != nil {
		return err
	}
	f, err := os.OpenFile(j.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(record, j.size)
	j.size += int64(len(record))
	return errors.Join(err, f.Close())
}

// isLong reports whether the steps have outgrown the state, so that a rewrite is worth its cost.
func (j *journal) isLong() bool {
	const slack = 1 << 20
	return j.size > 2*j.base+slack
}

// rewrite replaces the journal with s, wholly or not at all.
func (j *journal) rewrite(s *state) error {
	record, err := encode(s)
	if err == nil {
		err = renameio.WriteFile(j.path, append([]byte(journalHeader), record...), 0o600, renameio.WithTempDir(j.temp))
	}
	if j.behind = err != nil; err == nil {
		j.size = int64(len(journalHeader) + len(record))
		j.base = j.size
	}
	return err
}
