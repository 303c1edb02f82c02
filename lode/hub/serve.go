package hub

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/internal/openapi"
	"github.com/lode-agent/lode/lode/internal/web"
)

const (
	maxBodyBytes = 1 << 20
	// clientTimeout is how long a client may take over a body, or over one write of a reply.
	clientTimeout = 30 * time.Second
)

// ServeHTTP implements [http.Handler].
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.handler.ServeHTTP(w, r) }

func (h *Hub) route(ctx context.Context) (err error) {
	if h.mcp, err = h.newMCP(ctx); err != nil {
		return err
	}
	mux := http.NewServeMux()
	for _, rt := range routes() {
		mux.Handle(rt.method+" "+rt.path, h.handle(rt))
	}
	mux.Handle("/", h.handle(route{access: public, serve: func(*exchange) error {
		return refusef(http.StatusNotFound, api.NotFound, "there is no such route: docs lists them")
	}}))
	h.handler, h.page = mux, sync.OnceValue(renderDocs)
	h.document = sync.OnceValue(func() openapi.Document { doc, _ := describe(); return doc })
	return nil
}

// An exchange is one request and its response.
type exchange struct {
	hub   *Hub
	route route
	ctx   context.Context // ends also when the hub is drained, or the caller loses their rights
	r     *http.Request
	w     *web.Conn

	caller  caller
	session *session // on a route for its owner
	stdin   *input   // if the body is a command's input
}

func (h *Hub) handle(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer context.AfterFunc(h.serving, func() { cancel(errStopping) })()
		x := &exchange{hub: h, route: rt, ctx: ctx, r: r, w: web.NewConn(h.serving, w, clientTimeout)}
		if rt.request == openapi.Media(bytesMedia) && r.ContentLength != 0 {
			x.takeInput()
			defer x.stdin.finish(r, x.w.Control)
		}

		start := time.Now()
		err := x.serve()
		attrs := []any{"method", r.Method, "route", rt.path, "user", x.caller.User.ID, "duration", time.Since(start)}
		if err != nil {
			if _, ok := errors.AsType[*refusal](err); !ok && r.Context().Err() != nil {
				err = errCallerGone
			}
			refused := h.refusalOf(err)
			attrs = append(attrs, "status", refused.status)
			defer x.refuse(refused)
		}
		level := slog.LevelInfo
		if rt.access == public {
			level = slog.LevelDebug
		}
		h.opts.Logger.Log(ctx, level, "hub request", attrs...)
	}
}

// serve makes the checks that the route's access calls for.
func (x *exchange) serve() (err error) {
	h := x.hub
	if !h.begin() {
		return errStopping
	}
	defer h.work.Done()

	if x.route.access == public {
		return x.route.serve(x)
	}
	if _, password, ok := x.r.BasicAuth(); ok && x.route.git { // as git sends a token
		x.r = x.r.Clone(x.ctx)
		x.r.Header.Set("Authorization", "Bearer "+password)
	}
	if x.caller, err = h.authenticate(x.r); err != nil {
		return err
	}
	if x.route.access == admins && !x.caller.admin() {
		return forbidden("only an admin can do this")
	}
	if x.route.access == owner {
		if x.session, err = h.reach(x.ctx, x.caller, x.r.PathValue("id")); err != nil {
			return err
		}
	}
	defer x.watchCaller()()
	if err = x.route.serve(x); err != nil {
		return cmp.Or(revocation(x.ctx), err)
	}
	return nil
}

// begin counts a request as work for Close to wait for, unless the hub is drained.
func (h *Hub) begin() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.serving.Err() != nil {
		return false
	}
	h.work.Add(1)
	return true
}

func (x *exchange) refuse(r *refusal) {
	if x.w.Status != 0 {
		panic(http.ErrAbortHandler) // half a reply must not pass for a whole one
	}
	if r.status == http.StatusUnauthorized {
		scheme := "Bearer"
		if x.route.git {
			scheme = "Basic"
		}
		x.w.Header().Set("WWW-Authenticate", scheme+` realm="lode"`)
	}
	if x.route.git { // git shows only plain text
		http.Error(x.w, "lode: "+r.Error(), r.status)
		return
	}
	_ = x.w.JSON(r.status, r.Failure) // there is nobody left to tell
}

// reply sends value, unless there is an error in its place.
func (x *exchange) reply(value any, err error) error {
	if err != nil {
		return err
	}
	return x.w.JSON(x.route.status, value)
}

// decode reads the body as a JSON object. An empty one counts as {}.
func (x *exchange) decode(into any) error {
	body, err := x.w.ReadBody(x.r, maxBodyBytes)
	if errors.Is(err, web.ErrTooLarge) {
		return refusef(http.StatusRequestEntityTooLarge, api.Invalid, "the body is over %d bytes", maxBodyBytes)
	} else if err != nil {
		return invalidf("the body broke off")
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))); len(body) == 0 {
		return nil
	}
	err = json.Unmarshal(body, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return invalidf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if ok {
		return invalidf("the body must be a JSON object")
	} else if err != nil {
		return invalidf("the body is not valid: %v", err)
	}
	return nil
}
