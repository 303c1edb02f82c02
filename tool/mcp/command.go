package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/policy/sandbox"
)

// exitWait is how long a command has to exit once its input is closed, and
// again once it is sent SIGTERM.
const exitWait = 2 * time.Second

// A command is the transport to a server on stdio. Unlike the SDK's, it skips
// output that is no message, and ends the server's child processes with it.
type command struct {
	terminate context.CancelFunc
	exited    chan struct{}

	writing sync.Mutex
	stdin   io.WriteCloser
	stdout  *io.PipeReader
	lines   *bufio.Scanner
	stderr  *sandbox.Tail
	stray   atomic.Pointer[string]
}

func startCommand(server Server, environ []string) (_ *command, err error) {
	life, terminate := context.WithCancel(context.Background())
	stdout, output := io.Pipe()
	c := &command{terminate: terminate, exited: make(chan struct{}), stdout: stdout, lines: bufio.NewScanner(stdout), stderr: sandbox.NewTail(8 << 10)}
	c.lines.Buffer(nil, sdk.DefaultMaxLineLength)

	cmd := exec.CommandContext(life, server.Command, server.Args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = environment(server, environ), output, c.stderr, exitWait
	cmd.Dir = server.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if c.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		terminate()
		return nil, err
	}
	go func() {
		defer close(c.exited)
		_ = cmd.Wait()                                      // the state says how it ended
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually none is left
		output.CloseWithError(fmt.Errorf("the server ended (%v)", cmd.ProcessState))
	}()
	return c, nil
}

func environment(server Server, environ []string) []string {
	env := []string{} // nil would pass on all of the host's
	for _, name := range []string{"PATH", "HOME", "USER", "LANG", "TMPDIR"} {
		if value := lookup(environ, name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range server.Env {
		env = append(env, name+"="+value.Reveal())
	}
	return env
}

// Read implements [sdk.Connection].
func (c *command) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		msg, stray := decodeLine(c.lines.Bytes())
		if len(stray) > 0 && c.stray.Load() == nil {
			c.stray.Store(new(string(stray)))
		}
		if msg != nil {
			return msg, nil
		}
	}
	_ = c.stdout.Close() // or a server that is still printing could not be waited for
	return nil, cmp.Or(c.lines.Err(), io.EOF)
}

// decodeLine returns the line's message, if it has one, and what else it has.
func decodeLine(line []byte) (_ jsonrpc.Message, stray []byte) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if msg, err := jsonrpc.DecodeMessage(line); err == nil {
		return msg, nil
	}
	// Text with no line break runs into the next message. A request after such
	// text is more likely one of ours that the server has logged.
	if i := bytes.Index(line, []byte(`{"`)); i > 0 {
		msg, _ := jsonrpc.DecodeMessage(line[i:])
		if resp, ok := msg.(*jsonrpc.Response); ok {
			return resp, line[:i]
		}
	}
	return nil, line
}

// Write implements [sdk.Connection]. It does not outlast ctx, even if the
// server has stopped reading.
func (c *command) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		c.writing.Lock()
		defer c.writing.Unlock()
		_, err := c.stdin.Write(append(data, '\n'))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err != nil {
			return fmt.Errorf("%w: the server has ended, or closed its input", errNotTaken)
		}
		return nil
	}
}

// Close implements [sdk.Connection].
func (c *command) Close() error {
	_ = c.stdin.Close() // it may be closed already
	select {
	case <-c.exited:
	case <-time.After(exitWait):
	}
	c.terminate()
	_ = c.stdout.Close()
	<-c.exited
	return nil
}

// SessionID implements [sdk.Connection].
func (*command) SessionID() string { return "" }

func (c *command) strayLine() string { return *cmp.Or(c.stray.Load(), new("")) }

// lastWords returns what the server printed that may explain a failure.
func (c *command) lastWords() string {
	return cmp.Or(strings.TrimSpace(c.stderr.String()), c.strayLine())
}
