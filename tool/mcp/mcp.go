// Package mcp offers the tools of other MCP servers to a model, as ordinary
// tools under the session's policy.
//
// The servers are the operator's choice, and are trusted as the host is: a
// command runs outside the sandbox, and all sessions share one connection.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/tool"
)

// Options configure [Connect]. Every field is optional.
type Options struct {
	// Environ is the host's environment. A command gets its PATH, HOME, USER,
	// LANG and TMPDIR, and nothing else.
	Environ []string
	// HTTPClient reaches the servers that have a URL. It follows no redirect.
	HTTPClient *http.Client
	// Timeout bounds the connection to a server, and each call. The default is two minutes.
	Timeout time.Duration
}

// maxTools bounds the tools of one server.
const maxTools = 500

// A Client is connected to some servers. It is safe for concurrent use.
type Client struct {
	links []*link
	tools []tool.Tool
}

// Connect starts or reaches every server, and lists its tools.
// The caller must close the client.
func Connect(ctx context.Context, servers map[string]Server, opts Options) (*Client, error) {
	opts.Timeout = cmp.Or(opts.Timeout, 2*time.Minute)
	c := new(Client)
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		l := &link{Server: servers[name], opts: opts}
		c.links = append(c.links, l)
		if err := c.addTools(ctx, name, l); err != nil {
			return nil, errors.Join(fmt.Errorf("the MCP server %q: %s", name, l.redact(err.Error())), c.Close())
		}
	}
	return c, nil
}

func open(ctx context.Context, path string, opts Options) (*Client, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	servers, err := ReadConfig(file, opts.Environ)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return Connect(ctx, servers, opts)
}

// FromEnv is [ReadConfig] and [Connect] on the file that LODE_MCP_CONFIG names
// in environ. Without that variable, the client has no tools.
func FromEnv(ctx context.Context, environ []string) (*Client, error) {
	const variable = "LODE_MCP_CONFIG"
	path := strings.TrimRight(lookup(environ, variable), "\r\n")
	if path == "" {
		return new(Client), nil
	}
	client, err := open(ctx, path, Options{Environ: environ})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", variable, err)
	}
	return client, nil
}

// Tools returns the servers' tools, each named {server}__{tool}. None counts
// as read-only: a server's word for that is only a hint.
func (c *Client) Tools() []tool.Tool { return slices.Clone(c.tools) }

// Close ends the connections, and the commands.
func (c *Client) Close() error {
	for _, l := range c.links {
		l.close()
	}
	return nil
}

func (c *Client) addTools(ctx context.Context, server string, l *link) error {
	ctx, cancel := context.WithTimeout(ctx, l.opts.Timeout)
	defer cancel()
	session, err := l.open(ctx)
	if err != nil {
		return err
	}
	before := len(c.tools)
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		} else if len(c.tools)-before == maxTools {
			return fmt.Errorf("it has more than %d tools", maxTools)
		}
		schema, err := json.Marshal(t.InputSchema)
		if err != nil {
			return err
		}
		c.tools = append(c.tools, tool.Raw(localName(server, t.Name), cmp.Or(t.Description, t.Name), schema,
			func(ctx context.Context, arguments json.RawMessage) (tool.Result, error) {
				return l.call(ctx, t.Name, arguments), nil
			}))
	}
	_, err = tool.NewSet(c.tools...)
	return err
}

var unusable = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// localName is a name that every model API takes. One that had to be altered
// ends in a checksum, so that it stays distinct.
func localName(server, name string) string {
	const limit, suffix = 64, 9
	full := server + "__" + name
	if len(full) <= limit && !unusable.MatchString(full) {
		return full
	}
	plain := unusable.ReplaceAllString(full, "_")
	return fmt.Sprintf("%.*s_%08x", limit-suffix, plain, crc32.ChecksumIEEE([]byte(full)))
}

// call is never repeated, since it may have had its effect.
func (l *link) call(ctx context.Context, name string, arguments json.RawMessage) tool.Result {
	ctx, cancel := context.WithTimeout(ctx, l.opts.Timeout)
	defer cancel()
	session, err := l.open(ctx)
	if err != nil {
		return tool.Errorf("the MCP server cannot be reached: %s", l.redact(err.Error()))
	}
	reply, err := session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		l.dropIfBroken(ctx, session)
		return tool.Errorf("the call failed, and may or may not have had its effect: %s", l.redact(err.Error()))
	}

	var parts []string
	for _, content := range reply.Content {
		parts = append(parts, textOf(content))
	}
	if len(parts) == 0 && reply.StructuredContent != nil {
		data, _ := json.Marshal(reply.StructuredContent) // it has just been decoded
		parts = append(parts, string(data))
	}
	return tool.Result{Content: l.redact(strings.Join(parts, "\n")), IsError: reply.IsError}
}

func textOf(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ResourceLink:
		return c.URI
	case *sdk.EmbeddedResource:
		if c.Resource != nil && c.Resource.Text != "" {
			return c.Resource.Text
		}
	}
	return "(content that is not text was left out)"
}
