package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/web"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
	"github.com/lode-agent/lode/provider"
)

const lastEventID = "Last-Event-ID"

// events streams the log. The stream reads at its client's pace from what the
// session keeps anyway, so nothing is buffered for it and no run waits for it.
func (x *exchange) events() error {
	from := x.count("after")
	if last := x.r.Header.Get(lastEventID); last != "" {
		index, err := strconv.ParseUint(last, 10, 31)
		if err != nil {
			return invalidf("%s must be the index of an entry", lastEventID)
		}
		from = int(index) + 1
	}
	if x.h.serving.Err() != nil {
		return errDraining
	}

	x.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	x.w.Start(x.route.status, eventStream)
	s := &stream{w: x.w}
	if err := s.write(nil); err != nil {
		return err
	}

	ctx, stop := x.untilDrained()
	var keeper sync.WaitGroup
	defer keeper.Wait()
	defer stop()
	keeper.Go(func() {
		defer stop()
		s.keepAlive(ctx, x.h.opts.KeepAlive)
	})
	for update, err := range x.session.Watch(ctx, from) {
		if err := cmp.Or(x.revocation(), err); err != nil {
			return x.endStream(s, err)
		}
		if err := s.update(update); err != nil {
			return err
		}
	}
	return nil
}

// endStream tells the client why, if it is still there.
func (x *exchange) endStream(s *stream, cause error) error {
	if x.r.Context().Err() != nil {
		return nil
	}
	if err := s.event("", wire.EventFailure, public(cause)); err != nil {
		return err
	}
	if fault.Of(cause).Err == nil {
		return cause // for the log
	}
	return nil
}

// A stream writes server-sent events, from any goroutine.
type stream struct {
	mu sync.Mutex
	w  *web.Conn
}

func (s *stream) update(u lode.Update) error {
	switch {
	case u.Entry != nil:
		return s.event(fmt.Sprintf("id: %d\n", u.Entry.Index), wire.EventEntry, u.Entry)
	case u.Progress != nil:
		return s.event("", wire.EventProgress, progress(*u.Progress))
	case u.AtRest:
		return s.event("", wire.EventRest, struct{}{})
	}
	return s.event("", wire.EventDelta, delta(u.Delta))
}

func progress(p lode.Progress) wire.Progress {
	return wire.Progress{Stage: string(p.Stage), Call: p.Call, Task: p.Task, Output: p.Output, Result: p.Result}
}

func delta(d provider.Delta) wire.Delta {
	piece := wire.Delta{Text: d.Text, Reasoning: d.Reasoning}
	if r := d.Retry; r != nil {
		piece.Retry = &wire.Retry{Attempt: r.Attempt, WaitMs: r.Wait.Milliseconds(), Cause: fmt.Sprint(r.Cause)}
	}
	return piece
}

func (s *stream) event(idLine, name string, data any) error {
	line, err := wire.Marshal(data)
	if err != nil {
		return err
	}
	return s.write(fmt.Appendf(nil, "%sevent: %s\ndata: %s\n", idLine, name, line))
}

// keepAlive stops proxies from closing a quiet stream. It returns when ctx
// ends or the client has gone.
func (s *stream) keepAlive(ctx context.Context, every time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
			if s.write([]byte(": keep-alive\n\n")) != nil {
				return
			}
		}
	}
}

func (s *stream) write(p []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w.Err != nil {
		return s.w.Err
	}
	return s.w.Push(p)
}
