package sandbox

import (
	"errors"
	"io"
	"os"
	"reflect"
	"syscall"
	"time"
)

// maxPipe is the most that an unprivileged process can make a pipe hold.
const maxPipe = 1 << 20

// streams connects a command to its reader and writers. os/exec would wait for
// the end of each pipe, which a stray child can put off for ever, or else drop
// what a slow writer has not yet taken.
type streams struct{ closers []func() }

func (s *streams) attach(spec *Spec, c Command) (err error) {
	if spec.Stdin, err = s.input(c.Stdin); err != nil {
		return err
	}
	if spec.Stdout, err = s.output(c.Stdout); err != nil {
		return err
	}
	if reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		spec.Stderr = spec.Stdout
		return nil
	}
	spec.Stderr, err = s.output(c.Stderr)
	return err
}

func (s *streams) close() {
	for _, f := range s.closers {
		f()
	}
}

func (s *streams) null(flag int) (*os.File, error) {
	f, err := os.OpenFile(os.DevNull, flag, 0)
	if err == nil {
		s.closers = append(s.closers, func() { f.Close() })
	}
	return f, err
}

func (s *streams) input(from io.Reader) (*os.File, error) {
	switch from := from.(type) {
	case nil:
		return s.null(os.O_RDONLY)
	case *os.File:
		return from, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer w.Close()
		_, _ = io.Copy(w, from) // a command need not read its input
	}()
	s.closers = append(s.closers, func() { r.Close(); w.Close() })
	return r, nil
}

func (s *streams) output(to io.Writer) (*os.File, error) {
	if to == nil {
		return s.null(os.O_WRONLY)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer r.Close() // if the writer fails, the command gets SIGPIPE
		if _, err := io.Copy(to, struct{ io.Reader }{r}); errors.Is(err, os.ErrDeadlineExceeded) {
			drain(to, r)
		}
	}()
	s.closers = append(s.closers, func() {
		w.Close()
		_ = r.SetReadDeadline(time.Now()) // fails only if the copy has ended
		<-done
	})
	return w, nil
}

// drain copies what a non-blocking pipe holds, without waiting for more.
func drain(to io.Writer, pipe *os.File) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		buf := make([]byte, 32<<10)
		for left := maxPipe; left > 0; {
			n, _ := syscall.Read(int(fd), buf)
			if n <= 0 {
				return
			}
			if _, err := to.Write(buf[:n]); err != nil {
				return
			}
			left -= n
		}
	})
}
