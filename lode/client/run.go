package client

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode"
)

const abortTimeout = 5 * time.Second

// Run sends a message and returns as [Session.Wait] does. If ctx ends first,
// the run is aborted.
func (s *Session) Run(ctx context.Context, text string) (lode.Result, error) {
	before, err := s.Status(ctx)
	if err != nil {
		return lode.Result{}, err
	}
	var result lode.Result
	if _, err = s.Send(ctx, lode.Message{Text: text}); err == nil {
		result, err = s.wait(ctx, runStart(before))
	}
	if err != nil && ctx.Err() != nil {
		s.abandon(ctx)
	}
	return result, err
}

// runStart returns an index that is not past the start of the run that takes the next message.
func runStart(status lode.Status) int {
	if status.State != lode.StateIdle { // the message joins a run that began earlier
		return 0
	}
	return status.Entries
}

// abandon aborts the run, even if ctx has ended.
func (s *Session) abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = s.Abort(ctx) // the run may be over, or never have started
}

// Wait waits until the session is at rest, and returns its latest run's result.
// The error is nil only if the model finished or asked a question.
func (s *Session) Wait(ctx context.Context) (lode.Result, error) { return s.wait(ctx, 0) }

func (s *Session) wait(ctx context.Context, from int) (lode.Result, error) {
	var r lode.Result
	for e, err := range s.Poll(ctx, from) {
		if err != nil {
			return lode.Result{}, err
		}
		r = extend(r, e)
	}
	switch r.Reason {
	case "":
		return r, nil
	case lode.EventFinished, lode.EventQuestion:
		status, err := s.Status(ctx)
		r.Question, r.Answer, r.Unpublished, r.Changed = status.Question, status.Answer, status.Unpublished, status.Changed
		return r, err
	case lode.EventAborted:
		return r, lode.ErrAborted
	case lode.EventOutOfFuel:
		return r, lode.ErrOutOfFuel
	case lode.EventCheckoutFailed:
		return r, fmt.Errorf("%w: %s", lode.ErrCheckout, r.Detail)
	case lode.EventError, lode.EventInterrupted:
		return r, fmt.Errorf("the run did not finish: %s", r.Detail)
	}
	return r, &lode.Halt{Reason: r.Reason, Detail: r.Detail}
}

// extend takes the log's next entry into the result of the latest run.
func extend(r lode.Result, e lode.Entry) lode.Result {
	switch {
	case e.Kind == lode.EventRunStarted:
		r = lode.Result{}
	case e.Kind == lode.EventCheckoutStarted:
		return lode.Result{}
	case len(r.Entries) == 0 && e.Kind != lode.EventCheckoutFailed:
		return r // no run has started
	case e.Type == lode.EntryAssistant:
		r.Text = e.Text
		r.Steps++
	case e.Type == lode.EntryEvent && (final(e.Kind) || !final(r.Reason)): // else a toolkit's, after the end
		r.Reason, r.Detail = e.Kind, e.Detail
	}
	r.Entries, r.Usage, r.USD = append(r.Entries, e), r.Usage.Add(e.Usage), r.USD+e.USD
	return r
}

func final(kind lode.EventKind) bool {
	return slices.Contains([]lode.EventKind{
		lode.EventFinished, lode.EventQuestion, lode.EventAborted, lode.EventOutOfFuel,
		lode.EventError, lode.EventInterrupted, lode.EventCheckoutFailed,
	}, kind)
}
