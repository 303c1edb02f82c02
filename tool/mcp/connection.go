package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// errNotTaken marks a failed write whose request the server cannot have run.
var errNotTaken = errors.New("not delivered")

// A connection is one session with a server. It sits between the SDK and the
// transport, to keep each result as it was sent: the SDK rounds large integers,
// and rejects a whole list for one bad item.
type connection struct {
	sdk.Connection
	session *sdk.ClientSession
	broken  atomic.Bool

	mu      sync.Mutex
	pending map[jsonrpc.ID]*exchange
}

// An exchange is what became of one request.
type exchange struct {
	delivered bool            // it may have reached the server
	answered  bool            // with a result or an error
	result    json.RawMessage // nil unless there was one
}

type exchangeKey struct{}

func connect(ctx context.Context, server Server, opts Options) (_ *connection, err error) {
	c := &connection{pending: map[jsonrpc.ID]*exchange{}}
	if server.URL != "" {
		c.Connection, err = dial(ctx, server, opts.HTTPClient)
	} else {
		c.Connection, err = startCommand(server, opts.Environ)
	}
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "lode", Version: "1"}, nil)
	if c.session, err = client.Connect(ctx, c, nil); err != nil {
		_ = c.Close() // err says more
		return nil, c.describe(ctx, err)
	}
	return c, nil
}

// Connect implements [sdk.Transport].
func (c *connection) Connect(context.Context) (sdk.Connection, error) { return c, nil }

// request runs send, which calls one method of the session with the context
// that it is given. There may be a result although the SDK gave an error.
func (c *connection) request(ctx context.Context, send func(context.Context) error) (exchange, error) {
	x := new(exchange)
	err := send(context.WithValue(ctx, exchangeKey{}, x))
	if err != nil {
		err = c.describe(ctx, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, other := range c.pending {
		if other == x {
			delete(c.pending, id)
		}
	}
	return *x, err
}

// describe adds the causes that the SDK does not know.
func (c *connection) describe(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if cmd, ok := c.Connection.(*command); ok {
		if words := cmd.lastWords(); words != "" && (c.session == nil || c.broken.Load()) {
			return fmt.Errorf("%w; it printed: %s", err, words)
		}
	}
	return err
}

// stray returns the first line that a command printed and that was no message.
func (c *connection) stray() string {
	if cmd, ok := c.Connection.(*command); ok {
		return cmd.strayLine()
	}
	return ""
}

// Write implements [sdk.Connection].
func (c *connection) Write(ctx context.Context, msg jsonrpc.Message) error {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	req, _ := msg.(*jsonrpc.Request)
	if x == nil || req == nil || !req.IsCall() {
		return c.Connection.Write(ctx, msg)
	}
	c.mu.Lock()
	c.pending[req.ID], x.answered, x.result = x, false, nil
	c.mu.Unlock()

	err := c.Connection.Write(ctx, msg)
	if errors.Is(err, errNotTaken) {
		c.broken.Store(true)
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	x.delivered = true
	return err
}

// Read implements [sdk.Connection].
func (c *connection) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	if err != nil {
		c.broken.Store(true)
		return nil, err
	}
	if resp, ok := msg.(*jsonrpc.Response); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		// The SDK reports a cut HTTP stream as a response with an error of another type.
		_, refused := errors.AsType[*jsonrpc.Error](resp.Error)
		switch x := c.pending[resp.ID]; {
		case x != nil && resp.Error == nil:
			x.answered, x.result = true, resp.Result
		case x != nil:
			x.answered = refused
		}
		delete(c.pending, resp.ID)
	}
	return msg, nil
}
