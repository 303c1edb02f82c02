package journal

import (
	"fmt"
	"io"
	"iter"
	"os"
	"sync"
)

// buffers hold lines while they are written. One that has grown past maxKeptBuffer is let go.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

const maxKeptBuffer = 64 << 10

// A Writer appends to a journal. The caller sees to it that there is only one.
// Between calls it has no file open, so that a process can have thousands.
type Writer struct {
	path   string
	sync   func(*os.File) error
	state  State
	broken error // why the file can no longer be trusted
}

// Open checks the whole journal and mends its tail. A journal that is damaged
// elsewhere is left as it is. The Writer makes commits durable by calling sync.
func Open(path string, sync func(*os.File) error) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	w := &Writer{path: path, sync: sync}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	if w.state, err = Latest(file, size); err != nil {
		return nil, err
	}
	if err := verify(file, w.state); err != nil {
		return nil, err
	}
	switch {
	case size > w.state.End:
		err = file.Truncate(w.state.End)
	case size < w.state.End:
		_, err = file.WriteAt([]byte("\n"), size)
	}
	return w, err
}

// State returns the state as of the last commit.
func (w *Writer) State() State { return w.state }

// Records yields what follows the first skip entries.
func (w *Writer) Records(skip int) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		file, err := os.Open(w.path)
		if err != nil {
			yield(Record{}, err)
			return
		}
		defer file.Close()
		Records(file, w.state, skip)(yield)
	}
}

// Append adds c with one write and, if durable, one sync. If it fails, c is not in the journal.
func (w *Writer) Append(c Commit, durable bool) error {
	if w.broken != nil {
		return w.broken
	}
	file, err := os.OpenFile(w.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	line, next := appendCommit((*buffer)[:0], w.state, c)
	if cap(line) <= maxKeptBuffer {
		*buffer = line
	}
	if _, err := file.WriteAt(line, w.state.End); err != nil {
		w.rollBack(file)
		return err
	}
	if durable {
		if err := w.sync(file); err != nil {
			// The kernel may have dropped the pages, so a later sync would prove nothing.
			w.rollBack(file)
			w.giveUp(err)
			return w.broken
		}
	}
	w.state = next
	return nil
}

func (w *Writer) rollBack(file *os.File) {
	if err := file.Truncate(w.state.End); err != nil {
		w.giveUp(err)
	}
}

func (w *Writer) giveUp(cause error) {
	w.broken = fmt.Errorf("the journal takes no more commits until the session is opened again: %w", cause)
}
