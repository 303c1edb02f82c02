package hub

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/internal/wire"
)

func (x *exchange) exec() error {
	var req api.Exec
	if err := x.decode(&req); err != nil {
		return err
	}
	return x.reply(x.session.exec(x.ctx, req, streams{}))
}

func (x *exchange) execWithInput() error {
	req, err := x.commandWithInput()
	if err != nil {
		return err
	}
	return x.reply(x.session.exec(x.ctx, req, streams{stdin: x.stdin}))
}

func (x *exchange) execStreaming() error {
	req, err := x.commandWithInput()
	if err != nil {
		return err
	}
	// A reader may pause, as a pager does, for as long as the command may run.
	x.w.Allow(time.Duration(req.TimeoutMS)*time.Millisecond + clientTimeout)
	defer context.AfterFunc(x.hub.serving, x.w.Hurry)()

	out := &frames{x: x}
	result, err := x.session.exec(x.ctx, req, streams{
		stdin:  x.stdin,
		stdout: writerFunc(func(p []byte) error { return out.send(api.Frame{Stdout: p}) }),
		stderr: writerFunc(func(p []byte) error { return out.send(api.Frame{Stderr: p}) }),
	})
	switch begun := out.begun(); {
	case err == nil:
		return out.send(api.Frame{Result: &result})
	case begun:
		return out.send(api.Frame{Error: x.hub.refusalOf(err).Failure.Error})
	}
	return err
}

// commandWithInput reads a command from the headers.
func (x *exchange) commandWithInput() (req api.Exec, err error) {
	if limit := x.hub.opts.Limits.StdinBytes; x.r.ContentLength > limit {
		return req, inputTooLarge(limit)
	}
	var badCommand, badDir error
	req.Command, badCommand = url.PathUnescape(x.r.Header.Get(api.HeaderCommand))
	req.Dir, badDir = url.PathUnescape(x.r.Header.Get(api.HeaderDir))
	if req.Command == "" || errors.Join(badCommand, badDir) != nil {
		return req, invalidf("%s is required, and it and %s must be percent-encoded", api.HeaderCommand, api.HeaderDir)
	}
	timeout, err := strconv.ParseInt(cmp.Or(x.r.Header.Get(api.HeaderTimeout), strconv.Itoa(defaultTimeoutMS)), 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return req, invalidf("%s must be a whole number", api.HeaderTimeout)
	}
	req.TimeoutMS = min(max(timeout, minTimeoutMS), maxTimeoutMS)
	return req, nil
}

// takeInput prepares for a body that may be long, slow, or never read to its end.
func (x *exchange) takeInput() {
	_ = x.w.Control.EnableFullDuplex()           // or net/http would read all of it before any reply
	_ = x.w.Control.SetReadDeadline(time.Time{}) // the command's timeout bounds it
	x.w.Header().Set("Connection", "close")
	x.stdin = &input{body: http.MaxBytesReader(nil, x.r.Body, x.hub.opts.Limits.StdinBytes)}
}

// frames sends a command's two streams as one.
type frames struct {
	mu sync.Mutex
	x  *exchange
}

func (f *frames) begun() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.x.w.Status != 0
}

// send passes on nothing but an error after a revocation, when the command may outlast the request.
func (f *frames) send(frame api.Frame) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := revocation(f.x.ctx); err != nil && frame.Error == nil {
		return err
	}
	f.x.w.Header().Set("X-Accel-Buffering", "no") // asks nginx to pass each frame on
	f.x.w.Start(f.x.route.status, linesMedia)
	line, _ := wire.Marshal(frame) // it always encodes
	if _, err := f.x.w.ResponseWriter.Write(line); err != nil || f.x.w.Control.Flush() != nil {
		return errCallerGone
	}
	return nil
}

type writerFunc func([]byte) error

func (w writerFunc) Write(p []byte) (int, error) {
	if err := w(p); err != nil {
		return 0, err
	}
	return len(p), nil
}
