package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/tool"
)

// briefWait bounds a request that a server may have reason not to answer.
const briefWait = 5 * time.Second

// A link holds the connection to one server, and makes it again if it breaks.
type link struct {
	Server
	name string
	opts Options

	life    context.Context // ends with close
	end     context.CancelFunc
	closing sync.WaitGroup

	lock    chan struct{} // not a mutex, so that waiting for a slow start can be cancelled
	current *connection
}

func newLink(name string, server Server, opts Options) *link {
	server.StartTimeout = cmp.Or(server.StartTimeout, opts.Timeout, 30*time.Second)
	opts.Timeout = cmp.Or(opts.Timeout, 2*time.Minute)
	life, end := context.WithCancel(context.Background())
	return &link{Server: server, name: name, opts: opts, life: life, end: end, lock: make(chan struct{}, 1)}
}

// within returns a context that ends after limit, or when the link is closed.
func (l *link) within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
	stop := context.AfterFunc(l.life, cancel)
	return ctx, func() { stop(); cancel() }
}

// A listing is what a server offered at the start.
type listing struct {
	tools []definition
	stray string // the first line that it printed and that was no message
	err   error
}

// start makes the first connection. It keeps none to a server that is left out.
func (l *link) start(ctx context.Context) listing {
	if l.unusable != nil {
		return listing{err: l.unusable}
	} else if err := l.check(); err != nil {
		return listing{err: fmt.Errorf("it %w", err)}
	}
	ctx, cancel := l.within(ctx, l.StartTimeout)
	defer cancel()
	c, err := connect(ctx, l.Server, l.opts)
	if err != nil {
		return listing{err: fmt.Errorf("it could not be started or reached: %w", err)}
	}
	tools, err := c.list(ctx)
	if err != nil {
		l.discard(c)
		return listing{err: err}
	}
	l.current = c
	return listing{tools: tools, stray: c.stray()}
}

// open returns the current connection, or a new one.
func (l *link) open(ctx context.Context) (*connection, error) {
	select {
	case l.lock <- struct{}{}:
		defer func() { <-l.lock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if l.life.Err() != nil {
		return nil, errors.New("the client is closed")
	}
	if l.current != nil && !l.current.broken.Load() {
		return l.current, nil
	}
	l.discard(l.current)
	l.current = nil

	ctx, cancel := l.within(ctx, l.StartTimeout)
	defer cancel()
	c, err := connect(ctx, l.Server, l.opts)
	if err != nil {
		return nil, err
	}
	if l.URL != "" {
		_, _ = c.list(ctx) // only so that the SDK learns which arguments it must repeat as headers
	}
	l.current = c
	return c, nil
}

// discard closes c, if there is one, once the calls on it have ended.
func (l *link) discard(c *connection) {
	if c != nil {
		l.closing.Go(func() { _ = c.session.Close() }) // how a server exits is of no use to the caller
	}
}

func (l *link) close() {
	l.end()
	l.lock <- struct{}{}
	defer func() { <-l.lock }()
	l.discard(l.current)
	l.current = nil
	l.closing.Wait()
}

// call is repeated only if the server cannot have run it: when the connection
// turns out to have broken since the last call.
func (l *link) call(ctx context.Context, name string, arguments json.RawMessage) tool.Result {
	for attempt := 1; ; attempt++ {
		c, err := l.open(ctx)
		if err != nil {
			return tool.Errorf("the MCP server cannot be reached: %s", l.explain(err.Error()))
		}
		bounded, cancel := l.within(ctx, l.opts.Timeout)
		got, err := c.request(bounded, func(ctx context.Context) error {
			_, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
			return err
		})
		cancel()
		if result, ok := readResult(got.result, l.redact); ok {
			return result
		}
		if !got.answered && ctx.Err() == nil {
			l.checkAlive(ctx, c)
		}
		if got.delivered {
			return tool.Errorf("the call failed, and may or may not have had its effect: %s", l.explain(cmp.Or(err, errUnreadable).Error()))
		} else if attempt == 2 || ctx.Err() != nil {
			return tool.Errorf("the MCP server did not take the call: %s", l.explain(err.Error()))
		}
	}
}

// checkAlive tells a call that failed from a server that has. Any answer to a
// ping will do, also the error of a protocol version that has no ping.
func (l *link) checkAlive(ctx context.Context, c *connection) {
	if c.broken.Load() {
		return
	}
	bounded, cancel := l.within(ctx, min(briefWait, l.opts.Timeout))
	defer cancel()
	got, _ := c.request(bounded, func(ctx context.Context) error { return c.session.Ping(ctx, nil) })
	if !got.answered && ctx.Err() == nil {
		c.broken.Store(true)
	}
}
