// Package fault pairs the engine's errors with HTTP statuses and codes, for
// the server to write and the client to read.
package fault

import (
	"errors"
	"net/http"

	"github.com/lode-agent/lode/lode"
)

// The errors that only HTTP has.
var (
	ErrUnauthorized = errors.New("unauthorized")
	ErrForbidden    = errors.New("forbidden")
	ErrNoRoute      = errors.New("no such route")
	ErrNotReady     = errors.New("the store does not work; the server's log has the cause")
	ErrTooLarge     = errors.New("the request is too large")
)

// A Kind is a way in which a request can fail.
type Kind struct {
	Err    error
	Status int
	Code   string
}

// An error that wraps two of these is of the first kind.
var kinds = []Kind{
	{lode.ErrClosed, http.StatusServiceUnavailable, "closed"},
	{lode.ErrDiskFull, http.StatusServiceUnavailable, "disk_full"},
	{ErrNotReady, http.StatusServiceUnavailable, "not_ready"},
	{lode.ErrCheckout, http.StatusBadGateway, "checkout"},
	{lode.ErrInvalid, http.StatusBadRequest, "invalid"},
	{lode.ErrNotFound, http.StatusNotFound, "not_found"},
	{lode.ErrNoGrant, http.StatusNotFound, "no_grant"},
	{lode.ErrNoImage, http.StatusNotFound, "no_image"},
	{lode.ErrNoMessage, http.StatusNotFound, "no_message"},
	{lode.ErrStale, http.StatusConflict, "stale"},
	{lode.ErrChangesTooLarge, http.StatusConflict, "changes_too_large"},
	{lode.ErrConflict, http.StatusConflict, "conflict"},
	{lode.ErrBusy, http.StatusConflict, "busy"},
	{lode.ErrLimit, http.StatusTooManyRequests, "limit"},
	{ErrUnauthorized, http.StatusUnauthorized, "unauthorized"},
	{ErrForbidden, http.StatusForbidden, "forbidden"},
	{ErrNoRoute, http.StatusNotFound, "no_route"},
	{ErrTooLarge, http.StatusRequestEntityTooLarge, "too_large"},
}

// Of returns the kind of err. That of an unexpected error has no Err.
func Of(err error) Kind {
	return find(func(k Kind) bool { return errors.Is(err, k.Err) })
}

// ByCode returns the kind with this code.
func ByCode(code string) Kind {
	return find(func(k Kind) bool { return k.Code == code })
}

func find(is func(Kind) bool) Kind {
	for _, k := range kinds {
		if is(k) {
			return k
		}
	}
	return Kind{Status: http.StatusInternalServerError, Code: "internal"}
}
