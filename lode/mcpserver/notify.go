package mcpserver

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxPending bounds the notifications of one call that wait for a slow client.
const maxPending = 1024

// Progress tells the client how the call that ctx belongs to is getting on, if
// the client asked to be told. A tool or a hook calls it.
//
// Like [Log], it never waits for the client, and does nothing outside an MCP
// call or after its end. A client that falls far behind misses notifications.
func Progress(ctx context.Context, message string) {
	n, ok := ctx.Value(notifierKey{}).(*notifier)
	if !ok || n.req.Params.GetProgressToken() == nil {
		return
	}
	n.post(func() error {
		n.steps++
		return n.req.Session.NotifyProgress(n.ctx, &mcp.ProgressNotificationParams{
			ProgressToken: n.req.Params.GetProgressToken(), Progress: n.steps, Message: message,
		})
	})
}

// Log sends data, as JSON, to a client that asked for messages of this level,
// such as "info", "warning" or "error". The tool's name is the logger's.
//
//nolint:staticcheck // Revision 2026-07-28 deprecates logging, but has nothing else that carries data during a call.
func Log(ctx context.Context, level string, data any) {
	if n, ok := ctx.Value(notifierKey{}).(*notifier); ok {
		n.post(func() error {
			return n.req.Session.Log(n.ctx, &mcp.LoggingMessageParams{Level: mcp.LoggingLevel(level), Logger: n.req.Params.Name, Data: data})
		})
	}
}

type notifierKey struct{}

// A notifier sends one call's notifications in order, and before its result.
type notifier struct {
	ctx    context.Context // the request's, which carries its log level and its stream
	req    *mcp.CallToolRequest
	steps  float64 // the sender's alone
	sender sync.WaitGroup

	mu      sync.Mutex
	pending chan func() error // nil until it is needed, as most calls send nothing
	over    bool
}

func withNotifier(ctx context.Context, req *mcp.CallToolRequest) (_ context.Context, done func()) {
	n := &notifier{ctx: ctx, req: req}
	return context.WithValue(ctx, notifierKey{}, n), n.finish
}

func (n *notifier) post(send func() error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.over {
		return
	}
	if n.pending == nil {
		n.pending = make(chan func() error, maxPending)
		n.sender.Go(func() {
			for send := range n.pending {
				_ = send() // a lost connection ends the call too
			}
		})
	}
	select {
	case n.pending <- send:
	default:
	}
}

func (n *notifier) finish() {
	n.mu.Lock()
	n.over = true
	if n.pending != nil {
		close(n.pending)
	}
	n.mu.Unlock()
	n.sender.Wait()
}
