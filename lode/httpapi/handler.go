// Package httpapi serves a [lode.Engine] over HTTP: sessions, their logs by
// long polling or as server-sent events, and an OpenAPI document of it all.
//
//	api := httpapi.New(engine, httpapi.Options{Authorize: httpapi.Token(token)})
//	mux.Handle("/agent/", http.StripPrefix("/agent", api))
//
// To stop, call [Handler.Drain], then shut the server down, then close the engine.
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/openapi"
	"github.com/lode-agent/lode/lode/internal/web"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
)

// Options configure a [Handler]. Every field is optional.
type Options struct {
	// Authorize says who made a request. Its error is a 401, whose text is
	// neither sent nor logged. If Authorize is nil every caller is an admin, so
	// only requests for a loopback Host are served, and none that a web page on
	// another origin made.
	//
	// While a request lasts, Authorize is asked again twice a second, from another
	// goroutine and with no body. If it then fails, or gives the caller fewer
	// rights, the request is ended.
	Authorize func(*http.Request) (Caller, error)
	// AllowLocal lets callers who are not admins name repositories other than
	// https:// ones. Those are opened with the host's own files and ssh keys,
	// so such a caller could read another's checkout.
	AllowLocal bool
	// OwnerNames, unless nil, returns what people call the owners, by [Caller.Owner]. The
	// console then shows those names, and a search takes them. Only admins are told of others'.
	OwnerNames func(context.Context) (map[string]string, error)

	// Toolkits add the fields of the engine's toolkits to the OpenAPI document.
	// Requests reach the toolkits whole, whether described or not.
	Toolkits []ToolkitFields

	// Logger receives a record of each request, with no header, query or body.
	// Nil discards them.
	Logger *slog.Logger

	// MaxBodyBytes bounds a request's body. The default is 4 MiB, and beyond
	// that room for the images of a message.
	MaxBodyBytes int64
	// MaxDepth bounds the nesting of a request's JSON. The default is 64.
	MaxDepth int
	// ClientTimeout is how long a client may take to send a body, or to accept
	// one write of a response. The default is 30 s.
	ClientTimeout time.Duration
	// KeepAlive is the time between comments on an event stream. The default is 15 s.
	KeepAlive time.Duration
}

// A Handler serves the API. Mount it under a prefix with [http.StripPrefix].
type Handler struct {
	engine    *lode.Engine
	opts      Options
	imageRoom int64 // what images may add to a body
	routes    []route
	document  func() openapi.Document

	serving context.Context // canceled by Drain
	drain   context.CancelFunc
}

// New returns a handler for the engine's sessions. It never closes the engine.
func New(engine *lode.Engine, opts Options) *Handler {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	var imageRoom int64
	if opts.MaxBodyBytes == 0 {
		opts.MaxBodyBytes, imageRoom = wire.MaxBodyBytes, wire.MaxUploadBytes
	}
	opts.MaxDepth = cmp.Or(opts.MaxDepth, 64)
	opts.ClientTimeout = cmp.Or(opts.ClientTimeout, 30*time.Second)
	opts.KeepAlive = cmp.Or(opts.KeepAlive, 15*time.Second)
	h := &Handler{engine: engine, opts: opts, imageRoom: imageRoom, routes: routes()}
	h.document = sync.OnceValue(h.describe)
	h.serving, h.drain = context.WithCancel(context.Background())
	return h
}

var errDraining = fmt.Errorf("%w: the server is shutting down", lode.ErrClosed)

// Drain ends long polls, event streams and the checkouts that requests wait
// for. From then on /_ready and the requests that start work answer 503.
// Runs go on until the engine closes.
func (h *Handler) Drain() { h.drain() }

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	x := &exchange{h: h, r: r, ctx: r.Context(), w: h.conn(w)}
	x.route, x.params = match(h.routes, r)
	err := x.serve()
	broken := err != nil && x.w.Status != 0
	if err != nil && !broken {
		x.refuse(err)
	}
	x.log(err, time.Since(start))
	if broken {
		panic(http.ErrAbortHandler) // half a response must not pass for a whole one
	}
}

// An exchange is one request and its response.
type exchange struct {
	h   *Handler
	r   *http.Request
	w   *web.Conn
	ctx context.Context

	route   *route // nil if there is none
	params  map[string]string
	caller  Caller
	session *lode.Session // if the route has an {id}
}

// serve makes the checks that routes share. Clients can tell their order.
func (x *exchange) serve() (err error) {
	if x.route != nil && x.route.probe {
		return x.route.serve(x)
	}
	if limit := x.bodyLimit(); x.r.ContentLength > limit {
		return x.overLimit(limit)
	}
	if x.caller, err = x.h.authorize(x.r); err != nil {
		return err
	}
	if x.route == nil {
		return fmt.Errorf("%w: /openapi.json lists them", fault.ErrNoRoute)
	}
	x.ctx = context.WithValue(x.ctx, callerKey{}, x.caller)
	if x.h.opts.Authorize != nil {
		defer x.watchCaller()()
	}
	if id, ok := x.params["id"]; ok {
		if x.session, err = x.sessions().Session(x.ctx, id); err != nil {
			return err
		}
	}
	if x.route.startsWork && x.h.serving.Err() != nil {
		return errDraining
	}
	if err = x.route.serve(x); err != nil {
		return cmp.Or(x.revocation(), err)
	}
	return nil
}

// untilDrained returns the request's context, which Drain then cancels too.
func (x *exchange) untilDrained() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(x.ctx)
	stop := context.AfterFunc(x.h.serving, func() { cancel(errDraining) })
	return ctx, func() { stop(); cancel(nil) }
}

// log names the route, not the path, in which a client may have put anything.
func (x *exchange) log(err error, took time.Duration) {
	level := slog.LevelInfo
	attrs := []slog.Attr{slog.String("method", x.r.Method), slog.Int("status", x.w.Status), slog.Duration("duration", took)}
	if x.route != nil {
		attrs = append(attrs, slog.String("route", x.route.path))
		if x.route.probe {
			level = slog.LevelDebug
		}
	}
	if x.session != nil {
		attrs = append(attrs, slog.String("session", x.session.ID()))
	}
	if x.caller.Owner != "" {
		attrs = append(attrs, slog.String("owner", x.caller.Owner))
	}
	switch kind := fault.Of(err); {
	case err == nil:
	case x.w.Err != nil || x.r.Context().Err() != nil && errors.Is(err, context.Cause(x.ctx)):
		attrs = append(attrs, slog.Bool("disconnected", true))
	case kind.Err != nil: // its text may quote the request
		attrs = append(attrs, slog.String("code", kind.Code))
	default:
		level, attrs = slog.LevelError, append(attrs, slog.Any("error", err))
	}
	x.h.opts.Logger.LogAttrs(x.ctx, level, "request", attrs...)
}
