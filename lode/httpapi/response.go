package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/lode-agent/lode/lode/internal/openapi"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
)

// drainGrace is how long a write may still take after Drain.
const drainGrace = time.Second

// A response writes to a client, whom it gives only so long to accept a write.
type response struct {
	h       *Handler
	to      http.ResponseWriter
	control *http.ResponseController
	caching string // empty forbids it
	status  int    // 0 until the header is written
	err     error  // of a write that failed
}

func newResponse(w http.ResponseWriter, h *Handler) *response {
	return &response{h: h, to: w, control: http.NewResponseController(w)}
}

// start writes the header, unless that has been done.
func (w *response) start(status int, content openapi.Media) {
	if w.status != 0 {
		return
	}
	header := w.to.Header()
	if content != "" {
		header.Set("Content-Type", string(content))
	}
	header.Set("Cache-Control", cmp.Or(w.caching, "no-store"))
	header.Set("X-Content-Type-Options", "nosniff")
	w.status = status
	w.to.WriteHeader(status)
}

// write sends p, and flushes it if asked to. What is not flushed leaves when
// the handler returns, so its deadline stays in force.
func (w *response) write(p []byte, flush bool) error {
	w.allow(w.h.opts.ClientTimeout)
	hurried := make(chan struct{})
	stop := context.AfterFunc(w.h.serving, func() {
		defer close(hurried)
		w.allow(drainGrace)
	})
	_, err := w.to.Write(p)
	if err == nil && flush {
		err = w.control.Flush()
	}
	if !stop() {
		<-hurried
	} else if err == nil && flush {
		_ = w.control.SetWriteDeadline(time.Time{}) // HTTP/2 would enforce it even with nothing to write
	}
	if err != nil {
		w.err = err
	}
	return err
}

func (w *response) allow(d time.Duration) {
	_ = w.control.SetWriteDeadline(time.Now().Add(d)) // not every ResponseWriter has deadlines
}

// reply ends the exchange with the route's status of success.
func (x *exchange) reply(body any) error { return x.w.json(x.route.status, body) }

func (w *response) json(status int, body any) error {
	data, err := wire.Marshal(body)
	if err != nil {
		return err
	}
	w.start(status, "application/json")
	return w.write(data, false)
}

func (x *exchange) refuse(err error) {
	status := fault.Of(err).Status
	switch status {
	case http.StatusUnauthorized:
		x.w.to.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		x.w.to.Header().Set("Retry-After", "1")
	}
	_ = x.w.json(status, public(err)) // there is nobody else to tell
}

// public returns what a client may know of err. An unexpected error may name
// the host's files, so it goes only to the log.
func public(err error) wire.Error {
	kind := fault.Of(err)
	if kind.Err == nil {
		return wire.Error{Error: "internal error; the server's log has the cause", Code: kind.Code}
	}
	return wire.Error{Error: err.Error(), Code: kind.Code}
}
