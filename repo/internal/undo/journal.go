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
	for st := (step{}); decode(&rest, &st); st = (step{}) {
		s.apply(st)
	}
	j.size = int64(len(data) - len(rest))
	return s, nil
}

func decode[T state | step](data *[]byte, to *T) bool {
	if len(*data) < frameSize {
		return false
	}
	size, sum, rest := int(binary.BigEndian.Uint32(*data)), binary.BigEndian.Uint32((*data)[4:]), (*data)[frameSize:]
	if size > len(rest) || crc32.ChecksumIEEE(rest[:size]) != sum || gob.NewDecoder(bytes.NewReader(rest[:size])).Decode(to) != nil {
		return false
	}
	*data = rest[size:]
	return true
}

func encode[T state | step](value *T) ([]byte, error) {
	record := bytes.NewBuffer(make([]byte, frameSize))
	err := gob.NewEncoder(record).Encode(value)
	data := record.Bytes()
	binary.BigEndian.PutUint32(data, uint32(len(data)-frameSize))
	binary.BigEndian.PutUint32(data[4:], crc32.ChecksumIEEE(data[frameSize:]))
	return data, err
}

// append adds st, which s has taken in. It is not synced.
func (j *journal) append(s *state, st step) (err error) {
	if j.size == 0 || j.behind {
		return j.rewrite(s)
	}
	defer func() { j.behind = err != nil }()
	record, err := encode(&st)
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
