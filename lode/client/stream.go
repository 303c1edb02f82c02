package client

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

var errStopped = errors.New("the reader has stopped")

// Stream sends a message, and yields the run that takes it as it happens. The
// pieces of text add up to the replies. The last update has the Result, along
// with the error that [Session.Run] would return. If ctx ends or the reader
// stops first, the run is aborted.
func (s *Session) Stream(ctx context.Context, msg lode.Message) iter.Seq2[lode.Update, error] {
	return func(yield func(lode.Update, error) bool) {
		before, err := s.Status(ctx)
		if err != nil {
			yield(lode.Update{}, err)
			return
		}
		run := streamedRun{session: s, yield: yield}
		var result lode.Result
		if err = run.follow(ctx, before, msg); err == nil {
			result, err = s.wait(ctx, runStart(before))
			if err == nil && result.Reason == "" { // msg was a repeat, whose run is over
				result, err = s.Wait(ctx)
			}
		} else if run.sent && (errors.Is(err, errStopped) || ctx.Err() != nil) {
			s.abandon(ctx)
		}
		if result.Reason != "" || err == nil {
			yield(lode.Update{AtRest: true, Result: &result}, err)
		} else if !errors.Is(err, errStopped) {
			yield(lode.Update{}, err)
		}
	}
}

// A streamedRun is one call of Stream.
type streamedRun struct {
	session *Session
	yield   func(lode.Update, error) bool
	sent    bool            // the message may have arrived
	shown   strings.Builder // of the reply being written
}

// follow sends msg, and shows updates until the session has come to rest after it.
func (r *streamedRun) follow(ctx context.Context, before lode.Status, msg lode.Message) error {
	next, after := before.Entries, lode.Status{}
	send := func() error {
		sent, err := r.session.send(ctx, msg)
		r.sent, after = true, sent.Session
		return err
	}
	// An idle session's stream says so at once. Sending only then, no progress is missed.
	if before.State != lode.StateIdle {
		if err := send(); err != nil {
			return err
		}
	}
	for u, err := range r.session.Watch(ctx, next) {
		earlier := !r.sent
		if err == nil && earlier {
			err = send()
		}
		switch {
		case err != nil:
			return err
		case u.AtRest && next >= after.Entries && (!earlier || after.State == lode.StateIdle): // if earlier, msg was a repeat
			return nil
		case u.Entry != nil:
			next = u.Entry.Index + 1
		}
		if !u.AtRest && !r.show(u) {
			break
		}
	}
	return errStopped
}

// show yields u, after any part of a reply that did not come in pieces.
func (r *streamedRun) show(u lode.Update) bool {
	if e := u.Entry; e != nil && e.Type == lode.EntryAssistant {
		rest, ok := strings.CutPrefix(e.Text, r.shown.String())
		if ok && rest != "" && !r.yield(lode.Update{Delta: provider.Delta{Text: rest}}, nil) {
			return false
		}
		r.shown.Reset()
	} else if u.Delta.Retry != nil {
		r.shown.Reset()
	}
	r.shown.WriteString(u.Delta.Text)
	return r.yield(u, nil)
}
