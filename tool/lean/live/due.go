package live

import (
	"context"
	"errors"
	"sync"
)

// dueMessages counts the messages of each severity that Lean has for a whole file.
type dueMessages struct{ Errors, Warnings, Information int }

var errAllPublished = errors.New("every diagnostic has come")

// waitAfterEdit is [revision.wait] for a caller who wants only the verdict. Before Lean
// says that it has finished, it lists the references of the whole file, which after an edit
// takes longer than the check. So the worker is also asked how many diagnostics are due.
func (r *revision) waitAfterEdit(ctx context.Context) (SyncResult, error) {
	if !r.edit || !r.proc.plugin.has(probeLibrary) {
		return r.wait(ctx)
	}
	waiting, stop := context.WithCancelCause(ctx)
	var counting sync.WaitGroup
	counting.Go(func() {
		if r.awaitDueMessages(waiting) == nil { // otherwise Lean's own word will do
			stop(errAllPublished)
		}
	})
	verdict, err := r.wait(waiting)
	stop(nil)
	counting.Wait()
	if errors.Is(err, errAllPublished) {
		return r.conclude()
	}
	return verdict, err
}

// awaitDueMessages returns once the worker has checked all of r, and all that it found has been published.
func (r *revision) awaitDueMessages(ctx context.Context) error {
	if err := r.load(ctx, probeLibrary); err != nil {
		return err
	}
	var due dueMessages
	if err := r.ask(ctx, "$/lode/count", documentParams{TextDocument: documentID{URI: r.uri, Version: r.version}}, &due); err != nil {
		return err
	}
	mu := &r.proc.server.mu
	mu.Lock()
	defer mu.Unlock()
	for !r.published || due != (dueMessages{r.counts.Errors, r.counts.Warnings, r.counts.Information}) {
		if err := r.republished.wait(ctx, mu); err != nil {
			return err
		}
	}
	return nil
}
