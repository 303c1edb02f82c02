package lode

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// maxParallelCalls bounds the read-only calls of one reply that run at once.
const maxParallelCalls = 8

// runCalls runs the calls of the open batch in order, except that neighbours
// which only read run together. If it returns early, the end of the run gives
// the others their results.
func (r *run) runCalls(ctx context.Context) error {
	b := r.batch
	for from := b.done(); from < len(b.calls); from = b.done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		to := from
		for to < min(len(b.calls), from+maxParallelCalls) && r.door.onlyReads(b.calls[to].Name) {
			to++
		}
		var (
			others sync.WaitGroup
			errs   [maxParallelCalls]error
		)
		for i := from + 1; i < to; i++ {
			others.Go(func() { errs[i-from] = r.runCall(ctx, i) })
		}
		errs[0] = r.runCall(ctx, from)
		others.Wait()
		if err := cmp.Or(errs[:]...); err != nil || r.asked != nil {
			return err
		}
	}
	return cmp.Or(r.closeBatch(""), r.repeats.noteCalls(b))
}

func (r *run) runCall(ctx context.Context, i int) error {
	b, call := r.batch, r.batch.calls[i]
	result, err := r.door.call(ctx, call, func() error {
		err := r.noteStart(ctx, r.door, call.Name, note{Started: call.ID})
		b.started[i] = err == nil
		return err
	})
	if waits, ok := errors.AsType[*needsApproval](err); ok {
		r.asked = approvalQuestion(call, waits.review)
		return nil
	}
	b.results[i] = new(resultOf(call, result))
	// The last result is stored with the entry that follows at once.
	if b.started[i] && (i < len(b.calls)-1 || r.engine.cfg.Roaming) {
		err = cmp.Or(err, r.keepWork(ctx, r.door.kit.checkout, func(t *transaction) {
			t.notes = append(t.notes, note{Done: b.results[i]})
		}))
	}
	return cmp.Or(err, r.halted)
}

func (r *run) closeBatch(notRun string) error {
	err := r.record(r.batch.entry(notRun), !r.batch.hadEffect())
	if err == nil {
		r.batch = nil
	}
	return err
}
