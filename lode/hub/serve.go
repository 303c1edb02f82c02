package hub

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/internal/openapi"
)

const (
	maxBodyBytes = 1 << 20
	// patience is how long a client may take over a body, or over one write of a reply.
	patience = 30 * time.Second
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
	hub     *Hub
	route   route
	ctx     context.Context // ends also when the hub is drained, or the caller loses their rights
	r       *http.Request
	w       http.ResponseWriter
	control *http.ResponseController
	replied bool

	caller  caller
	session *session // on a route for its owner
	stdin   *input   // if the body is a command's input
}

func (h *Hub) handle(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer context.AfterFunc(h.serving, func() { cancel(errStopping) })()
		x := &exchange{hub: h, route: rt, ctx: ctx, r: r, w: w, control: http.NewResponseController(w)}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if rt.request == openapi.Media(bytesMedia) && r.ContentLength != 0 {
			x.takeInput()
			defer x.stdin.finish(r, x.control)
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
	if x.replied {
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
	_ = x.send(r.status, r.Failure) // there is nobody left to tell
}

func (x *exchange) start(status int, media string) {
	if !x.replied {
		x.replied = true
		x.w.Header().Set("Content-Type", media)
		x.w.Header().Set("Cache-Control", "no-store")
		x.w.WriteHeader(status)
	}
}

// Write sends a part of the reply, in limited time.
func (x *exchange) Write(p []byte) (int, error) {
	_ = x.control.SetWriteDeadline(time.Now().Add(patience))
	defer x.control.SetWriteDeadline(time.Time{}) //nolint:errcheck // not every ResponseWriter has deadlines
	return x.w.Write(p)
}

// line returns value as a line of JSON.
func line(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // all of the API's types encode
	return text.Bytes()
}

// send states the reply's length, so that it is whole even while the request is not.
func (x *exchange) send(status int, value any) error {
	body := line(value)
	x.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.start(status, jsonMedia)
	_, err := x.Write(body)
	return err
}

// reply sends value, unless there is an error in its place.
func (x *exchange) reply(value any, err error) error {
	if err != nil {
		return err
	}
	return x.send(x.route.status, value)
}

// decode reads the body as a JSON object. An empty one counts as {}.
func (x *exchange) decode(into any) error {
	_ = x.control.SetReadDeadline(time.Now().Add(patience))
	body, err := io.ReadAll(http.MaxBytesReader(x.w, x.r.Body, maxBodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusef(http.StatusRequestEntityTooLarge, api.Invalid, "the body is over %d bytes", maxBodyBytes)
	} else if err != nil {
		return invalidf("the body broke off")
	}
	_ = x.control.SetReadDeadline(time.Time{})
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
