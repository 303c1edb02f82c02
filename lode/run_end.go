package lode

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// end records why the run ended. Under one lock with Send and Abort, it cannot
// miss either: an abort overrides any other reason, and a run that would
// finish goes on if a message waits.
func (r *run) end(ctx context.Context, err error) (ended bool) {
	left := r.unpublished(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil && r.asked == nil && len(r.queue) > 0 {
		return false
	}

	if errors.Is(err, ErrClosed) && r.engine.cfg.Roaming { // left running, for another engine
		r.endJob(Result{Reason: EventInterrupted, Detail: interruptedDetail}, err)
		return true
	}

	t := r.begin()
	reason, detail := r.explain(t, err)
	if reason != EventQuestion && len(left) > 0 {
		t.meta.Unpublished, detail = left[:min(len(left), maxUnpublished)], withUnpublished(detail, left)
		if t.meta.Error != "" {
			t.meta.Error = detail
		}
	}
	t.meta.Spent.Seconds += time.Since(r.entries[t.meta.Ending.From].Time).Seconds()
	if reason == EventQuestion && r.asked.Call != nil {
		t.pause(r.asked, r.batch)
		r.paused = r.batch
	} else {
		t.endRun(reason, detail, r.batch)
	}
	if storeErr := r.commit(t); storeErr != nil {
		// The stored session still says that it is running, so the next load recovers it.
		r.logger.Error("the end of a run could not be stored", "error", storeErr)
		r.retire(storeErr)
		r.endJob(Result{Reason: EventError, Detail: storeErr.Error()}, storeErr)
		return true
	}
	r.logger.Info("run ended", "reason", reason, "steps", r.meta.Steps)
	r.endJob(r.result(), err)
	return true
}

// explain names the event for a run that ends with err, and notes it in the status.
func (r *run) explain(t *transaction, err error) (reason EventKind, detail string) {
	halt, halted := errors.AsType[*Halt](err)
	switch {
	case err == nil && r.asked == nil:
		return EventFinished, fmt.Sprintf("%d step(s)", t.meta.Steps)
	case err == nil:
		t.meta.Question = r.asked
		return EventQuestion, r.asked.Text
	case errors.Is(err, ErrAborted):
		return EventAborted, "The run was stopped."
	case errors.Is(err, ErrClosed):
		return EventInterrupted, interruptedDetail
	case errors.Is(err, ErrOutOfFuel):
		reason, detail = EventOutOfFuel, err.Error()
	case halted && !halt.Reason.reserved():
		reason, detail = halt.Reason, halt.Detail
	default:
		reason, detail = EventError, err.Error()
	}
	t.meta.Error = detail
	return reason, detail
}
