package loop

import (
	"cmp"
	"context"
	"sync"
)

// maxParallelCalls bounds the calls of one reply that run at once.
const maxParallelCalls = 8

// runCalls makes the open calls, if there are any, and logs their results.
func (l *Loop) runCalls(ctx context.Context) (done bool, err error) {
	b := l.Open
	if b == nil {
		return false, nil
	}
	if err := l.makeCalls(ctx, b); err != nil {
		return false, err
	}
	if err := cmp.Or(l.closeBatch(""), l.repeats.noteCalls(b)); err != nil || !b.Final {
		return false, err
	}
	return l.Judge(ctx, "")
}

// makeCalls goes in order, except that neighbours which may run in parallel do.
func (l *Loop) makeCalls(ctx context.Context, b *Batch) error {
	for from := b.done(); from < len(b.Calls); from = b.done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		to := from
		for to < min(len(b.Calls), from+maxParallelCalls) && l.Tools.Parallel(b.Calls[to].Name) {
			to++
		}
		var (
			others sync.WaitGroup
			errs   [maxParallelCalls]error
		)
		for i := from + 1; i < to; i++ {
			others.Go(func() { errs[i-from] = l.Tools.Call(ctx, b, i) })
		}
		errs[0] = l.Tools.Call(ctx, b, from)
		others.Wait()
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loop) closeBatch(notRun string) error {
	err := l.Log.Add(Item{Results: l.Open.Close(notRun)}, l.Open.hadEffect())
	if err == nil {
		l.Open = nil
	}
	return err
}
