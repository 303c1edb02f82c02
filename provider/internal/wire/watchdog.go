package wire

import (
	"context"
	"errors"
	"time"
)

// A watchdog cancels an attempt that has been silent, or has gone on, for too long.
type watchdog struct {
	ctx            context.Context
	cancel         context.CancelCauseFunc
	silence, whole *time.Timer
}

func watch(parent context.Context, silence, whole time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(parent)
	return &watchdog{
		ctx: ctx, cancel: cancel,
		silence: time.AfterFunc(silence, func() { cancel(errStalled) }),
		whole:   time.AfterFunc(whole, func() { cancel(errEndless) }),
	}
}

// ended reports whether the watchdog ended the attempt for this reason.
func (w *watchdog) ended(reason error) bool { return errors.Is(context.Cause(w.ctx), reason) }

func (w *watchdog) release() {
	w.silence.Stop()
	w.whole.Stop()
	w.cancel(nil)
}
