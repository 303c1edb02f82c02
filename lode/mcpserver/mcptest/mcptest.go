// Package mcptest drives an MCP server with the official TypeScript client.
//
// It needs Node and npm. The first use installs one pinned version of the
// client below the user's cache directory.
package mcptest

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode/internal/npm"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

//go:embed client.mjs
var script string

// Protocols returns the revisions of the protocol that a server should be tried with.
func Protocols() []string { return []string{"2025-11-25", "2026-07-28"} }

// A Server is either a command that speaks on its standard streams, or a URL.
type Server struct {
	Command []string
	Dir     string
	Env     []string // NAME=value

	URL    string
	Header map[string]string

	// Protocol is the revision to use, one of [Protocols].
	Protocol string
}

// A Client is a connection. It is safe for concurrent use.
type Client struct {
	// PID is the server's process id, if it is a command.
	PID int

	node   *exec.Cmd
	stdin  io.WriteCloser
	gone   chan struct{}
	finish sync.Once

	mu       sync.Mutex
	replies  []chan message // by id, less one
	progress []string
	logs     []Log
}

// A Result is what a tool gave.
type Result struct {
	Text       string
	IsError    bool
	Structured json.RawMessage
}

// A Log is a message that the server logged.
type Log struct {
	Level, Logger string
	Data          json.RawMessage
}

type message struct {
	ID       int
	Result   json.RawMessage
	Error    string
	Progress *string
	Log      *Log
}

// Connect connects to server until the test ends, or fails the test. The client
// asks for progress and for messages of every level.
func Connect(t testing.TB, server Server) *Client {
	t.Helper()
	sandboxtest.Need(t, "node", "npm")
	dir, err := npm.Install("@modelcontextprotocol/client@2.6.0")
	if err != nil {
		t.Fatal(err)
	}
	c := &Client{node: exec.Command("node", "--input-type=module", "--eval", script), gone: make(chan struct{})}
	stderr := sandbox.NewTail(16 << 10)
	c.node.Dir, c.node.Stderr, c.node.WaitDelay = dir, stderr, time.Minute
	stdin, inErr := c.node.StdinPipe()
	stdout, outErr := c.node.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.node.Start()); err != nil {
		t.Fatal(err)
	}
	c.stdin = stdin
	go c.read(stdout)
	t.Cleanup(func() {
		if c.Close(); t.Failed() {
			t.Logf("stderr of the MCP client and server:\n%s", stderr)
		}
	})

	var connected struct {
		Protocol string
		PID      int
	}
	if err := c.request(t.Context(), "connect", server, &connected); err != nil || connected.Protocol != server.Protocol {
		t.Fatalf("connect with revision %q: got %q, %v", server.Protocol, connected.Protocol, err)
	}
	c.PID = connected.PID
	return c
}

// Close ends the connection, and with it a server that is a command.
func (c *Client) Close() {
	c.finish.Do(func() {
		_ = c.stdin.Close()
		<-c.gone
		_ = c.node.Wait() // calls have reported whatever went wrong
	})
}

// Tools lists the server's tools.
func (c *Client) Tools(ctx context.Context) ([]*mcp.Tool, error) {
	var list mcp.ListToolsResult
	err := c.request(ctx, "list", nil, &list)
	return list.Tools, err
}

// Call calls a tool with arguments in JSON. When ctx ends, the client cancels the call.
func (c *Client) Call(ctx context.Context, name, arguments string) (Result, error) {
	var reply struct {
		Content           []struct{ Text string }
		IsError           bool
		StructuredContent json.RawMessage
	}
	err := c.request(ctx, "call", &mcp.CallToolParamsRaw{Name: name, Arguments: json.RawMessage(arguments)}, &reply)
	result := Result{IsError: reply.IsError, Structured: reply.StructuredContent}
	for _, part := range reply.Content {
		result.Text += part.Text
	}
	return result, err
}

// Progress returns the messages of the progress notifications so far.
func (c *Client) Progress() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.progress)
}

// Logs returns what the server has logged so far.
func (c *Client) Logs() []Log {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.logs)
}

func (c *Client) request(ctx context.Context, method string, params, result any) error {
	id, reply, err := c.send(method, params)
	if err != nil {
		return err
	}
	select {
	case m := <-reply:
		if m.Error != "" {
			return errors.New(m.Error)
		}
		return json.Unmarshal(m.Result, result)
	case <-c.gone:
		return errors.New("the client has exited")
	case <-ctx.Done():
		_, _, err := c.send("cancel", id)
		return errors.Join(ctx.Err(), err)
	}
}

func (c *Client) send(method string, params any) (id int, reply chan message, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply = make(chan message, 1)
	c.replies = append(c.replies, reply)
	id = len(c.replies)
	return id, reply, json.NewEncoder(c.stdin).Encode(map[string]any{"id": id, "method": method, "params": params})
}

func (c *Client) read(stdout io.Reader) {
	defer close(c.gone)
	for decoder := json.NewDecoder(stdout); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		c.mu.Lock()
		switch {
		case m.Progress != nil:
			c.progress = append(c.progress, *m.Progress)
		case m.Log != nil:
			c.logs = append(c.logs, *m.Log)
		default:
			c.replies[m.ID-1] <- m
		}
		c.mu.Unlock()
	}
}
