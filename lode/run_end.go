package lode

import (
	"context"
	"errors"
	"fmt"
)

const interruptedDetail = "lode stopped during this run. Send a message to go on."

// end records why the run ended. Under one lock with Send and Abort, it cannot
// miss either: an abort overrides any other reason, and a run that would
// finish goes on if a message waits.
func (r *run) end(ctx context.Context, err error) (ended bool) {
	left, remark := r.unpublished(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil && r.asked == nil && len(r.queue) > 0 {
		return false
	}

	if errors.Is(err, ErrClosed) && r.engine.cfg.Roaming { // left running, for another engine
		r.endOperation(Result{Reason: EventInterrupted, Detail: interruptedDetail}, err)
		return true
	}

	t := r.begin()
	if err == nil && r.asked != nil {
		r.paused = t.pause(r.asked, r.loop.Open)
	} else {
		reason, detail := explain(err, t.meta.Steps)
		t.meta.Unpublished = left
		t.endRun(reason, withRemark(detail, remark), r.loop.Open)
	}
	if storeErr := r.commit(t); storeErr != nil {
		// The stored session still says that it is running, so the next load recovers it.
		r.logger.Error("the end of a run could not be stored", "error", storeErr)
		r.retire(storeErr)
		r.endOperation(Result{Reason: EventError, Detail: storeErr.Error()}, storeErr)
		return true
	}
	r.logger.Info("run ended", "reason", r.meta.Ending.Reason, "steps", r.meta.Steps)
	r.endOperation(r.result(), err)
	return true
}

// explain names the event for a run that ends with err.
func explain(err error, steps int) (reason EventKind, detail string) {
	halt, halted := errors.AsType[*Halt](err)
	switch {
	case err == nil:
		return EventFinished, fmt.Sprintf("%d step(s)", steps)
	case errors.Is(err, ErrAborted):
		return EventAborted, "The run was stopped."
	case errors.Is(err, ErrClosed):
		return EventInterrupted, interruptedDetail
	case errors.Is(err, ErrOutOfFuel):
		return EventOutOfFuel, err.Error()
	case halted && !halt.Reason.reserved():
		return halt.Reason, halt.Detail
	}
	return EventError, err.Error()
}
