package checkpoint

import (
	"bytes"
	"crypto/sha1"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Most checkpoints are never read, and to make a file for each small object would
// be most of their cost. So such objects wait in one file, uncompressed and each
// after git's header, until git needs them or the store is swept.
const (
	maxWaitingObject = 64 << 10
	maxWaitingAtOnce = 64      // objects of one checkpoint
	maxWaiting       = 8 << 20 // bytes, which bounds the delay of whoever reads first
)

// A batch is the small objects of one checkpoint.
type batch struct {
	objects [][]byte
	room    int64
}

// add stores size bytes of content, after asking admit. It returns io.EOF if there are fewer.
func (s *store) add(kind string, size int64, content io.Reader, admit func(bytes int64) error) (id objectID, written int64, err error) {
	if size > maxWaitingObject {
		return s.put(kind, size, content, admit)
	}
	head := header(kind, size)
	object := slices.Grow(head, int(size))[:len(head)+int(size)]
	if _, err := io.ReadFull(content, object[len(head):]); errors.Is(err, io.ErrUnexpectedEOF) {
		return id, 0, io.EOF
	} else if err != nil {
		return id, 0, err
	}
	if id = sha1.Sum(object); s.addToBatch(id, object) {
		return id, size, admit(size)
	}
	return s.put(kind, size, bytes.NewReader(object[len(head):]), admit)
}

func (s *store) addToBatch(id objectID, object []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := int64(len(object))
	if len(s.batch.objects) == maxWaitingAtOnce || size > s.batch.room {
		return false
	}
	s.batch = batch{append(s.batch.objects, object), s.batch.room - size}
	s.sizes[id] = size
	s.added += onDisk(size)
	return true
}

// commit writes the batch, and then notes that tree is the latest checkpoint.
func (t *Tracker) commit(l *ledger, tree objectID) (err error) {
	data := bytes.Join(t.store.batch.objects, nil)
	next := l.last
	next.Tree, next.Bytes, next.Waiting = tree, next.Bytes+t.store.added, next.Waiting+int64(len(data))
	t.store.batch, t.store.added = batch{}, 0
	if len(data) > 0 {
		err = writeAt(t.path(waitingName), data, l.last.Waiting)
	}
	if err == nil {
		err = l.add(next)
	}
	if err != nil {
		t.forget()
	}
	return err
}

func writeAt(name string, data []byte, offset int64) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, offset)
	return errors.Join(err, f.Close())
}

// unpack gives each waiting object a file. It stops at what a crash has damaged.
func (t *Tracker) unpack(l *ledger) error {
	data, err := os.ReadFile(t.path(waitingName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer func() { t.store.added = 0 }() // they were counted as they came
	for {
		head, rest, _ := bytes.Cut(data, []byte{0})
		kind, digits, _ := strings.Cut(string(head), " ")
		size, err := strconv.Atoi(digits)
		if err != nil || size < 0 || size > len(rest) {
			break
		}
		if _, _, err := t.store.put(kind, int64(size), bytes.NewReader(rest[:size]), func(int64) error { return nil }); err != nil {
			return err
		}
		data = rest[size:]
	}
	next := l.last
	next.Waiting = 0
	if err := l.add(next); err != nil {
		return err
	}
	return os.RemoveAll(t.path(waitingName))
}

// list returns how much disk each object takes, once none is waiting.
func (t *Tracker) list(l *ledger) (map[objectID]int64, error) {
	if err := t.unpack(l); err != nil {
		return nil, err
	}
	return t.store.list()
}
