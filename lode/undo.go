package lode

import (
	"context"
	"errors"

	"github.com/lode-agent/lode/lode/internal/briefing"
	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/repo"
)

// An UndoReport tells what [Session.Undo] or [Session.Redo] did, and what it left.
type UndoReport = repo.UndoReport

// These come with [ErrConflict].
var (
	ErrNothingToUndo = repo.ErrNothingToUndo
	ErrNothingToRedo = repo.ErrNothingToRedo
)

// Undo puts back the files that the last run changed, by any tool, and tells the model.
// Runs that changed nothing are passed over, and another Undo goes further back. The
// session must be idle.
//
// The user's own edits, index and stash are untouched. A file that both have changed
// is merged if their changes are apart, and otherwise left and named in the report.
// A commit stays. An undo that was cut off is completed by the next Undo, Redo or run.
func (s *Session) Undo(ctx context.Context) (UndoReport, error) {
	return s.Once("").Undo(ctx)
}

// Undo goes no further back when it is repeated. A repeat has an empty report: the log has the first one.
func (o Once) Undo(ctx context.Context) (UndoReport, error) {
	return o.move(ctx, "undo", (*repo.Snapshots).Undo)
}

// Redo reverses the latest [Session.Undo], under the same rules, unless a run has changed files since.
func (s *Session) Redo(ctx context.Context) (UndoReport, error) {
	return s.Once("").Redo(ctx)
}

// Redo is repeated as [Once.Undo] is.
func (o Once) Redo(ctx context.Context) (UndoReport, error) {
	return o.move(ctx, "redo", (*repo.Snapshots).Redo)
}

func (o Once) move(ctx context.Context, kind string, move func(*repo.Snapshots, context.Context, func(UndoReport) error) error) (report UndoReport, err error) {
	if err := request.CheckKey(o.key); err != nil {
		return report, invalid(err)
	}
	err = o.session.use(ctx, func(ctx context.Context, r *loadedSession) error {
		var keys []state.Note
		if o.key != "" {
			r.moving.Lock() // a repeat may come while the first is at work
			defer r.moving.Unlock()
			keys = []state.Note{{Key: kind + ":" + o.key}}
		}
		if keys != nil && r.hasKey(keys[0].Key) {
			return nil
		} else if m := r.snapshot(); m.Question != nil {
			return conflictf("the session waits for the answer to a question; answer it or abort")
		} else if m.Busy() {
			return repo.ErrRunning
		}
		files, err := r.files(ctx)
		if err != nil {
			return err
		} else if files.Workspace().Snapshots() == nil {
			return conflictf("the session keeps no copies of files")
		}
		d := &dispatcher{toolbox: &toolbox{files: files}, session: r}
		before, err := d.dueCheckpoint(ctx)
		if err != nil {
			return err
		}
		defer r.measure()
		defer files.Workspace().Guard.Acting()()
		return move(files.Workspace().Snapshots(), ctx, func(done UndoReport) error {
			report = done
			return d.recordUndo(ctx, done, before, keys...)
		})
	})
	if errors.Is(err, ErrNothingToUndo) || errors.Is(err, ErrNothingToRedo) || errors.Is(err, repo.ErrRunning) {
		err = conflictf("%w", err)
	}
	return report, err
}

// recordUndo logs an undo or redo, for the model to hear of. Before, unless nil, has the files for a fork from earlier.
func (d *dispatcher) recordUndo(ctx context.Context, report UndoReport, before *state.Checkpoint, keys ...state.Note) error {
	kind, earlier := EventUndone, []string(nil)
	if report.Redo {
		kind = EventRedone
	}
	if before != nil && before.Tree != "" {
		earlier = append(earlier, before.Tree)
	}
	var unpublished []string
	if checkout := d.files.Checkout(); checkout != nil {
		unpublished, _ = briefing.Unpublished(ctx, checkout)
	}
	d.session.resources.unmeasured.Store(true)
	return d.recordWork(ctx, func(t *transaction) {
		if before != nil {
			before.Entries = t.Meta.Entries
			t.Note(state.Note{Files: before})
		}
		t.AppendOnly, t.Meta.Unpublished, t.Meta.Changed = false, unpublished, nil
		for _, key := range keys {
			t.Note(key)
		}
		t.AddEvent(kind, report.String())
	}, earlier...)
}

// startSnapshots has the run's changes recorded, until endSnapshots.
func (r *run) startSnapshots(ctx context.Context, continues bool) error {
	return r.dispatcher.snapshots().StartRun(ctx, repo.RunStart{
		Continues: continues, Attended: r.snapshot().Attended,
		Tell: func(report UndoReport) error { return r.dispatcher.recordUndo(ctx, report, nil) },
	})
}

// endSnapshots lists the first files that the run has changed, and words that for its last event.
func (r *run) endSnapshots(ctx context.Context) (changed []string, remark string) {
	if r.dispatcher == nil || r.compacts {
		return nil, ""
	}
	return briefing.Changed(ctx, r.dispatcher.snapshots(), r.dispatcher.files.Checkout() == nil)
}

func (q *toolbox) snapshots() *repo.Snapshots { return q.files.Workspace().Snapshots() }

// asPartOfRun has what a Finish hook changes, as a check may, undone with the run.
func (q *toolbox) asPartOfRun(hooks Hooks) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		defer q.snapshots().StartCall(ctx, repo.CallStart{ReportsWrites: hooks.ReportsWrites})()
		return hooks.Finish(ctx)
	}
}
