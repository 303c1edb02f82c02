package journal

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
)

// maxKeptBuffer bounds the memory that a Writer holds between commits.
const maxKeptBuffer = 32 << 10

// A Writer appends to a journal. The caller sees to it that there is only one.
type Writer struct {
	file   *os.File
	sync   func(*os.File) error
	state  State
	buf    []byte
	broken error // why the file can no longer be trusted
}

// Open checks the whole journal and mends its tail. A journal that is damaged
// elsewhere is left as it is. The Writer makes commits durable by calling sync.
func Open(path string, sync func(*os.File) error) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	w := &Writer{file: file, sync: sync}
	if err := w.resume(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return w, nil
}

func (w *Writer) resume() error {
	size, err := w.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if w.state, err = Latest(w.file, size); err != nil {
		return err
	}
	if err := verify(w.file, w.state); err != nil {
		return err
	}
	switch {
	case size > w.state.End:
		err = w.file.Truncate(w.state.End)
	case size < w.state.End:
		_, err = w.file.WriteAt([]byte("\n"), size)
	}
	return err
}

// State returns the state as of the last commit.
func (w *Writer) State() State { return w.state }

// Records yields what follows the first skip entries.
func (w *Writer) Records(skip int) iter.Seq2[Record, error] { return Records(w.file, w.state, skip) }

// Append adds c with one write and, if durable, one sync. If it fails, c is not in the journal.
func (w *Writer) Append(c Commit, durable bool) error {
	if w.broken != nil {
		return w.broken
	}
	line, next := appendCommit(w.buf[:0], w.state, c)
	if cap(line) <= maxKeptBuffer {
		w.buf = line
	}
	if _, err := w.file.WriteAt(line, w.state.End); err != nil {
		w.rollBack()
		return err
	}
	if durable {
		if err := w.sync(w.file); err != nil {
			// The kernel may have dropped the pages, so a later sync would prove nothing.
			w.rollBack()
			w.giveUp(err)
			return w.broken
		}
	}
	w.state = next
	return nil
}

func (w *Writer) rollBack() {
	if err := w.file.Truncate(w.state.End); err != nil {
		w.giveUp(err)
	}
}

func (w *Writer) giveUp(cause error) {
	w.broken = fmt.Errorf("the journal takes no more commits until the session is opened again: %w", cause)
}

// Close closes the file.
func (w *Writer) Close() error { return w.file.Close() }
