// Package web has what lode's HTTP APIs share: reading a request's body and
// writing its response, in bounded size and time.
package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/lode-agent/lode/lode/internal/wire"
)

// stopGrace is how long a write may still take once the server is stopping.
const stopGrace = time.Second

// A Conn is the way to the client of one request, who has only so long to send
// the body or to accept a write. Deadlines are skipped where the writer has none.
type Conn struct {
	http.ResponseWriter
	Control *http.ResponseController

	Caching string // the Cache-Control; the default is no-store
	Status  int    // 0 until the header is written
	Err     error  // of a write that failed

	timeout time.Duration
	serving context.Context
}

// NewConn returns a Conn whose writes are hurried once serving has ended.
func NewConn(serving context.Context, w http.ResponseWriter, timeout time.Duration) *Conn {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	return &Conn{ResponseWriter: w, Control: http.NewResponseController(w), timeout: timeout, serving: serving}
}

// ErrTooLarge means that a body is over its limit.
var ErrTooLarge = errors.New("the body is over the limit")

// ReadBody reads all of r's body. Any error but [ErrTooLarge] means that it broke off or was too slow.
func (c *Conn) ReadBody(r *http.Request, limit int64) ([]byte, error) {
	_ = c.Control.SetReadDeadline(time.Now().Add(c.timeout))
	body, err := io.ReadAll(http.MaxBytesReader(c.ResponseWriter, r.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, ErrTooLarge
	} else if err != nil {
		return nil, err
	}
	_ = c.Control.SetReadDeadline(time.Time{})
	return body, nil
}

// Start writes the header, unless that has been done.
func (c *Conn) Start(status int, media string) {
	if c.Status != 0 {
		return
	}
	if media != "" {
		c.Header().Set("Content-Type", media)
	}
	c.Header().Set("Cache-Control", cmp.Or(c.Caching, "no-store"))
	c.Status = status
	c.WriteHeader(status)
}

// Reply sends a body with its length, so that it is whole even while the request is not.
func (c *Conn) Reply(status int, media string, body []byte) error {
	c.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.Start(status, media)
	return c.write(body, false)
}

// JSON replies with a value.
func (c *Conn) JSON(status int, value any) error {
	body, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	return c.Reply(status, "application/json", body)
}

// Write sends a part of the body, which may stay in a buffer for now.
func (c *Conn) Write(p []byte) (int, error) {
	if err := c.write(p, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Push sends a part of the body at once.
func (c *Conn) Push(p []byte) error { return c.write(p, true) }

// write leaves the deadline in force for what is not flushed, which goes out
// when the handler returns.
func (c *Conn) write(p []byte, flush bool) error {
	c.Allow(c.timeout)
	hurried := make(chan struct{})
	stop := context.AfterFunc(c.serving, func() {
		defer close(hurried)
		c.Hurry()
	})
	_, err := c.ResponseWriter.Write(p)
	if err == nil && flush {
		err = c.Control.Flush()
	}
	if !stop() {
		<-hurried
	} else if err == nil && flush {
		_ = c.Control.SetWriteDeadline(time.Time{}) // HTTP/2 would enforce it even with nothing to write
	}
	if err != nil {
		c.Err = err
	}
	return err
}

// Allow gives writes so much time from now on.
func (c *Conn) Allow(d time.Duration) { _ = c.Control.SetWriteDeadline(time.Now().Add(d)) }

// Hurry leaves a client that has stopped reading only a moment more.
func (c *Conn) Hurry() { c.Allow(stopGrace) }
