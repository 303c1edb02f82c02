package httpapi

import (
	"net/http"

	"github.com/lode-agent/lode/lode/internal/web"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
)

func (h *Handler) conn(w http.ResponseWriter) *web.Conn {
	return web.NewConn(h.serving, w, h.opts.ClientTimeout)
}

// reply ends the exchange with the route's status of success.
func (x *exchange) reply(body any) error { return x.w.JSON(x.route.status, body) }

func (x *exchange) refuse(err error) {
	status := fault.Of(err).Status
	switch status {
	case http.StatusUnauthorized:
		x.w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		x.w.Header().Set("Retry-After", "1")
	}
	_ = x.w.JSON(status, public(err)) // there is nobody else to tell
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
