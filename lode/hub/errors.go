package hub

import (
	"errors"
	"net/http"

	"github.com/lode-agent/lode/lode/hub/api"
)

// A refusal is an error that the caller reads, with its HTTP status.
type refusal struct {
	status int
	api.Failure
}

func refusef(status int, code api.Code, format string, args ...any) *refusal {
	return &refusal{status, api.Failure{Error: api.Errorf(code, format, args...)}}
}

func (r *refusal) Error() string { return r.Failure.Error.Message }
func (r *refusal) Unwrap() error { return r.Failure.Error }

func invalidf(format string, args ...any) error {
	return refusef(http.StatusBadRequest, api.Invalid, format, args...)
}

func overLimitf(format string, args ...any) error {
	return refusef(http.StatusTooManyRequests, api.Invalid, format, args...)
}

func unauthenticated(why string) error {
	return refusef(http.StatusUnauthorized, api.Unauthorized, "%s", why)
}

func forbidden(why string) error { return refusef(http.StatusForbidden, api.Unauthorized, "%s", why) }

var (
	errNoSession  = refusef(http.StatusNotFound, api.NotFound, "there is no such session, or it has ended")
	errNotOwner   = forbidden("the session is another user's")
	errCallerGone = refusef(http.StatusBadGateway, api.Unavailable, "the caller went away")
	errStopping   = refusef(http.StatusServiceUnavailable, api.Unavailable, "the hub is stopping")
)

// refusalOf logs an error that is the hub's own fault, and keeps its text,
// which may name the host's files, from the caller.
func (h *Hub) refusalOf(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	} else if h.serving.Err() != nil {
		return errStopping
	}
	h.opts.Logger.Error("a hub request failed", "error", err)
	return refusef(http.StatusInternalServerError, api.Unavailable, "the hub has a fault, which its log describes")
}
