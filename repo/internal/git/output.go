package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"
)

// runInto runs cmd, and copies its output at the pace of stdout. Package exec
// would drop what a slow writer has not taken soon after the end.
func runInto(ctx context.Context, cmd *exec.Cmd, stdout io.Writer) error {
	if stdout == nil {
		return ignoreWaitDelay(cmd.Run())
	}
	from, to, err := os.Pipe()
	if err != nil {
		return err
	}
	defer from.Close()
	cmd.Stdout = to
	if err := cmp.Or(cmd.Start(), to.Close()); err != nil {
		return err
	}
	ran := make(chan error, 1)
	output := &pipeOutput{pipe: from}
	go func() {
		err := cmd.Wait()
		output.ended.Store(true)
		_ = from.SetReadDeadline(time.Now().Add(grace)) // for a read that waits already
		ran <- ignoreWaitDelay(err)
	}()
	defer context.AfterFunc(ctx, func() { from.Close() })() // a daemon may also write for ever
	_, err = io.Copy(stdout, output)
	from.Close() // git ends if it still writes
	return cmp.Or(err, <-ran)
}

// ignoreWaitDelay forgives a hook that leaves a daemon holding git's stderr.
func ignoreWaitDelay(err error) error {
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// A pipeOutput ends when git has ended and the pipe stays empty, since a daemon may hold it open.
type pipeOutput struct {
	pipe  *os.File
	ended atomic.Bool
}

func (o *pipeOutput) Read(p []byte) (int, error) {
	if o.ended.Load() {
		_ = o.pipe.SetReadDeadline(time.Now().Add(grace)) // a pipe takes deadlines
	}
	n, err := o.pipe.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = io.EOF
	}
	return n, err
}
