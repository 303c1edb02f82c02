// Package mcp offers the tools of other MCP servers to a model, as ordinary
// tools under the session's policy.
//
// The servers are the operator's choice, and are trusted as the host is: a
// command runs outside the sandbox, and all sessions share one connection.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/tool"
)

// Options configure [Connect]. Every field is optional.
type Options struct {
	// Environ is the host's environment. A command gets its PATH, HOME, USER,
	// LANG and TMPDIR, and nothing else.
	Environ []string
	// HTTPClient reaches the servers that have a URL. It follows no redirect.
	HTTPClient *http.Client
	// Timeout bounds the connection to a server, and each call. The defaults
	// are 30 seconds and two minutes.
	Timeout time.Duration
}

// A Client is connected to some servers. It is safe for concurrent use.
type Client struct {
	links    []*link
	tools    []tool.Tool
	warnings []Warning
}

// A Warning says what [Connect] left out: a server, a tool, or stray output.
type Warning struct {
	Server string
	// Tool is the server's own name for the tool. It is empty if the warning
	// is not about one tool, or the tool has no name.
	Tool string
	// Text says, in one line and without the server's keys, what was left out and why.
	Text string
}

// String is the warning as a user should read it.
func (w Warning) String() string { return fmt.Sprintf("MCP server %q: %s", w.Server, w.Text) }

// Connect starts or reaches all the servers at once, and lists their tools.
// A server or tool that cannot be used is left out: see [Client.Warnings].
// Connect fails only if ctx ends. The caller must close the client.
func Connect(ctx context.Context, servers map[string]Server, opts Options) (*Client, error) {
	c := new(Client)
	listings := make([]listing, len(servers))
	var starting sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(servers)) {
		l := newLink(name, servers[name], opts)
		c.links = append(c.links, l)
		starting.Go(func() { listings[i] = l.start(ctx) })
	}
	starting.Wait()
	if ctx.Err() != nil {
		_ = c.Close() // it never fails
		return nil, context.Cause(ctx)
	}
	for i, l := range c.links {
		c.add(l, listings[i])
	}
	return c, nil
}

// add takes in a server's tools. Of two with one name, the first stays.
func (c *Client) add(l *link, found listing) {
	warn := func(name, format string, args ...any) {
		c.warnings = append(c.warnings, Warning{l.name, l.redact(name), l.explain(fmt.Sprintf(format, args...))})
	}
	if found.err != nil {
		warn("", "left out: %v", found.err)
		return
	}
	if found.stray != "" {
		warn("", "ignoring what it prints that is not MCP, such as: %s", found.stray)
	}
	for _, d := range found.tools {
		t, err := l.tool(d)
		if err == nil && slices.ContainsFunc(c.tools, func(other tool.Tool) bool { return other.Name() == t.Name() }) {
			err = fmt.Errorf("another tool is already named %s", t.Name())
		}
		if err != nil {
			warn(d.name, "the tool %.100q is left out: %v", d.name, err)
			continue
		}
		c.tools = append(c.tools, t)
	}
}

// FromEnv is [ServersFromEnv] and [Connect].
func FromEnv(ctx context.Context, environ []string) (*Client, error) {
	servers, err := ServersFromEnv(environ)
	if err != nil {
		return nil, err
	}
	return Connect(ctx, servers, Options{Environ: environ})
}

// ServersFromEnv is [ReadConfig] on the file that LODE_MCP_CONFIG names in
// environ. Without that variable, the map is empty.
func ServersFromEnv(environ []string) (map[string]Server, error) {
	const variable = "LODE_MCP_CONFIG"
	path := strings.TrimRight(lookup(environ, variable), "\r\n")
	if path == "" {
		return map[string]Server{}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", variable, err)
	}
	defer file.Close()
	servers, err := ReadConfig(file, environ)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", variable, path, err)
	}
	return servers, nil
}

// Tools returns the servers' tools, each named {server}__{tool}, sorted by
// server and then by tool. None counts as read-only: a server's word for that
// is only a hint.
func (c *Client) Tools() []tool.Tool { return slices.Clone(c.tools) }

// Warnings returns what was left out at the start, for the host to show.
func (c *Client) Warnings() []Warning { return slices.Clone(c.warnings) }

// Close ends the calls in progress, the connections, and the commands.
func (c *Client) Close() error {
	var closing sync.WaitGroup
	for _, l := range c.links {
		closing.Go(l.close)
	}
	closing.Wait()
	return nil
}
