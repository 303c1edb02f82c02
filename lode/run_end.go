package lode

import (
	"context"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/briefing"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/wire"
)

// end records why the run ended. Under one lock with Send and Abort, it cannot
// miss either: an abort overrides any other reason, and a run that would
// finish goes on if a message waits.
func (r *run) end(ctx context.Context, err error) (ended bool) {
	changed, onChanges := r.endSnapshots(ctx)
	left, remark := r.unpublished(ctx)
	r.measure()
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil && r.asked == nil && len(r.Queue) > 0 {
		if err = r.deliver(); err == nil {
			return false
		}
	}

	if errors.Is(err, ErrClosed) && r.engine.cfg.Roaming { // left running, for another engine
		r.endOperation(endedAs(EventInterrupted, state.InterruptedDetail), err)
		return true
	}

	t := r.begin()
	if err == nil && r.asked != nil {
		r.Paused = t.Pause(r.asked, r.loop.Open, wire.OrZero(r.dispatcher.verdict).Call)
	} else {
		reason, detail := explain(err, t.Meta.Steps)
		t.Meta.Unpublished, t.Meta.Changed = left, changed
		t.EndRun(reason, briefing.WithRemark(briefing.WithRemark(detail, onChanges), remark), r.loop.Open)
	}
	if storeErr := r.commit(t); storeErr != nil {
		// The stored session still says that it is running, so the next load recovers it.
		r.logger.Error("the end of a run could not be stored", "error", storeErr)
		r.retire(storeErr)
		r.endOperation(endedAs(EventError, storeErr.Error()), storeErr)
		return true
	}
	r.logger.Info("run ended", "reason", r.Meta.Ending.Reason, "steps", r.Meta.Steps)
	r.endOperation(r.latestEnd(), err)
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
		return EventInterrupted, state.InterruptedDetail
	case errors.Is(err, ErrOutOfFuel):
		return EventOutOfFuel, err.Error()
	case halted && !state.Reserved(halt.Reason):
		return halt.Reason, halt.Detail
	}
	return EventError, err.Error()
}
