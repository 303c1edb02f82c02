// Package lsp speaks the language server protocol to one process in a sandbox.
// The process runs a repository's code, so nothing that it sends is trusted,
// and no caller ever waits for it to read.
package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

const (
	maxQueued = 1024 // messages that the process has not read
	maxStderr = 2 << 10
	exitGrace = 500 * time.Millisecond
)

// ErrClosed is wrapped by the error of every call on a connection that has ended.
var ErrClosed = errors.New("the language server stopped")

// Codes of an [Error] that Lean sends.
const (
	MethodNotFound  = -32601
	ContentModified = -32801
	WorkerExited    = -32901
	WorkerCrashed   = -32902
)

// An Error is the server's refusal of a request.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("the language server refused: %.500s", e.Message) }

// A Handler receives notifications, one at a time, each before any later
// response is delivered. It must not wait for the connection.
type Handler func(method string, params json.RawMessage)

// A Conn is a connection to a running process. It is safe for concurrent use.
type Conn struct {
	ended  context.Context // its cause says why
	end    context.CancelCauseFunc
	queue  chan []byte
	stderr *sandbox.Tail
	tasks  sync.WaitGroup

	mu      sync.Mutex
	lastID  int
	pending map[string]chan *incoming
}

// Start runs cmd in box, with its streams replaced. The process lasts until
// [Conn.Close]. If it cannot start, the first call says so.
func Start(box *sandbox.Box, cmd sandbox.Command, handle Handler) (*Conn, error) {
	// A real pipe, so that the process sees the end of its input if the host is killed.
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout := io.Pipe()
	c := &Conn{queue: make(chan []byte, maxQueued), stderr: sandbox.NewTail(maxStderr), pending: map[string]chan *incoming{}}
	c.ended, c.end = context.WithCancelCause(context.Background())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, c.stderr

	running, kill := context.WithCancel(context.Background())
	c.tasks.Go(func() {
		defer kill()
		exit, err := box.Run(running, cmd)
		if err == nil {
			err = fmt.Errorf("exit status %d: %s", exit.Code, strings.TrimSpace(c.Stderr()))
		}
		_ = stdin.Close()
		_ = stdout.CloseWithError(err)
	})
	c.tasks.Go(func() {
		c.fail(c.read(bufio.NewReader(output), handle))
		_, _ = io.Copy(io.Discard, output)
	})
	c.tasks.Go(func() { c.write(input) })
	c.tasks.Go(func() {
		// Lean's workers lead sessions of their own, where a signal to the group
		// misses them. At the end of its input the server stops them itself.
		<-c.ended.Done()
		_ = input.Close()
		defer time.AfterFunc(exitGrace, kill).Stop()
		<-running.Done()
	})
	return c, nil
}

func (c *Conn) fail(cause error) { c.end(fmt.Errorf("%w: %w", ErrClosed, cause)) }

func (c *Conn) write(w io.Writer) {
	for {
		select {
		case frame := <-c.queue:
			if _, err := w.Write(frame); err != nil {
				return // the reader learns the better reason
			}
		case <-c.ended.Done():
			return
		}
	}
}

func (c *Conn) read(r *bufio.Reader, handle Handler) error {
	for c.Err() == nil {
		m, err := readMessage(r)
		switch {
		case err != nil:
			return err
		case m.Method == "":
			c.deliver(m)
		case m.ID != nil: // the server numbers its requests without regard to ours
			_ = c.send(outgoing{ID: m.ID, Result: json.RawMessage("null")})
		case handle != nil:
			handle(m.Method, m.Params)
		}
	}
	return c.Err()
}

func (c *Conn) deliver(m *incoming) {
	if reply := c.forget(m.ID); reply != nil {
		reply <- m
	}
}

func (c *Conn) forget(id json.RawMessage) chan *incoming {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply := c.pending[string(id)]
	delete(c.pending, string(id))
	return reply
}

func (c *Conn) send(m outgoing) error {
	frame, err := m.frame()
	if err != nil {
		return err
	}
	select {
	case c.queue <- frame:
	default:
		c.fail(errors.New("it does not read its input"))
	}
	return c.Err()
}

// Notify queues a notification, without waiting. Messages keep their order.
func (c *Conn) Notify(method string, params any) error {
	return c.send(outgoing{Method: method, Params: params})
}

// Post queues a request whose answer, if one comes, is dropped.
func (c *Conn) Post(method string, params any) error {
	return c.send(outgoing{ID: json.RawMessage("0"), Method: method, Params: params})
}

// Call sends a request and decodes its answer into result, unless that is nil.
// When ctx ends it asks the server to stop, and returns the cause at once.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	reply := make(chan *incoming, 1)
	c.mu.Lock()
	c.lastID++
	id := json.RawMessage(strconv.Itoa(c.lastID))
	c.pending[string(id)] = reply
	c.mu.Unlock()
	defer c.forget(id)

	if err := c.send(outgoing{ID: id, Method: method, Params: params}); err != nil {
		return err
	}
	select {
	case m := <-reply:
		return m.decode(method, result)
	case <-c.Done():
		return c.Err()
	case <-ctx.Done():
		_ = c.Notify("$/cancelRequest", struct {
			ID json.RawMessage `json:"id"`
		}{id})
		return context.Cause(ctx)
	}
}

func (m *incoming) decode(method string, result any) error {
	switch {
	case m.Error != nil:
		return m.Error
	case m.Result == nil:
		return fmt.Errorf("the answer to %s is empty", method)
	case result == nil:
		return nil
	}
	if err := json.Unmarshal(m.Result, result); err != nil {
		return fmt.Errorf("the answer to %s is malformed: %w", method, err)
	}
	return nil
}

// Done is closed when the connection ends.
func (c *Conn) Done() <-chan struct{} { return c.ended.Done() }

// Err says why the connection ended, or is nil.
func (c *Conn) Err() error { return context.Cause(c.ended) }

// Stderr returns the end of what the process has written there.
func (c *Conn) Stderr() string { return c.stderr.String() }

// Close ends the process and waits for it. It can be repeated.
func (c *Conn) Close() {
	c.end(ErrClosed)
	c.tasks.Wait()
}
