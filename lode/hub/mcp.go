package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/mcpserver"
)

const shellName = "lore_shell"

type exchangeKey struct{}

func (x *exchange) serveMCP() error {
	if x.r.Method != http.MethodPost {
		x.w.Header().Set("Allow", http.MethodPost)
		return refusef(http.StatusMethodNotAllowed, api.Invalid, "MCP is served by POST only")
	}
	x.hub.mcp.ServeHTTP(x.w.ResponseWriter, x.r.WithContext(context.WithValue(x.ctx, exchangeKey{}, x)))
	return nil
}

// exchangeOf works because a stateless server handles each request in that request's context.
func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (h *Hub) newMCP(ctx context.Context) (_ http.Handler, err error) {
	if h.tools, err = h.toolkitTools(ctx); err != nil {
		return nil, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "lode-hub", Version: h.opts.Version}, &mcp.ServerOptions{Instructions: hubGuide})
	server.AddReceivingMiddleware(h.perRequest)
	h.addOwnTools(server)
	selector := mcpserver.Selector{Name: "session_id", Description: "The session, from lore_session_create.", Required: true}
	err = mcpserver.Add(server, h.tools, selector, func(ctx context.Context, _ *mcp.CallToolRequest, id string) (mcpserver.Session, error) {
		s, err := h.reach(ctx, exchangeOf(ctx).caller, id)
		return worded{s}, h.wordForMCP(err)
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true,
		// Every request needs a token, and a proxy on this machine passes on its own Host.
		DisableLocalhostProtection: true,
	}), err
}

// toolkitTools asks a session of no one's, since tools are made for each session.
func (h *Hub) toolkitTools(ctx context.Context) ([]lode.Tool, error) {
	dir, err := os.MkdirTemp(h.path(workName), "sample-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	sample, err := h.engine.Create(ctx, lode.Spec{Dir: dir})
	if err != nil {
		return nil, err
	}
	tools, err := sample.Tools(ctx)
	tools = slices.DeleteFunc(tools, func(t lode.Tool) bool { return t.Name() == execName || t.Name() == "todo" })
	return tools, errors.Join(err, sample.Delete(ctx))
}

// perRequest ends a call with its HTTP request, and lists only what the caller's token allows.
func (h *Hub) perRequest(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		x := exchangeOf(ctx)
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(x.ctx, func() { cancel(context.Cause(x.ctx)) })()

		result, err := next(ctx, method, req)
		if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
			allowed := h.engine.Tools().Intersect(x.caller.tools())
			list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(t *mcp.Tool) bool {
				if t.Name == shellName {
					return !allowed.Allows(execName)
				}
				return !strings.HasPrefix(t.Name, "lore_") && !allowed.Allows(t.Name)
			})
		}
		return result, err
	}
}

// worded is a session whose errors are fit for an MCP client.
type worded struct{ *session }

func (w worded) Call(ctx context.Context, name string, arguments []byte) (lode.ToolResult, error) {
	result, err := w.session.Call(ctx, name, arguments)
	return result, w.hub.wordForMCP(err)
}

func (h *Hub) wordForMCP(err error) error {
	if err == nil {
		return nil
	}
	refused := h.refusalOf(err)
	text := fmt.Sprintf("lode: %v (code %d)", refused, refused.Failure.Error.Code)
	if r := refused.Result; r != nil {
		text += "\n" + transcript(api.ExecResult{Stdout: r.Stdout, Stderr: r.Stderr, Truncated: r.Truncated})
	}
	return errors.New(text)
}
