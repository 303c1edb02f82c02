package lode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// EventForked follows the entries that a fork has from its parent.
const EventForked EventKind = "forked"

// Fork returns a new, idle session with the conversation and the files as they
// were just after the entry with this index. Ignored files are left out. What a
// background job wrote counts as written before the next call.
//
// The fork has the owner, agent, model, tools, hosts, approvals and credentials that
// s has now, and what is left of its budget. It is safe to fork during a run.
func (s *Session) Fork(ctx context.Context, at int) (*Session, error) {
	e, id := s.engine, newID()
	err := s.use(ctx, func(ctx context.Context, parent *loadedSession) error {
		if length := len(parent.log()); at < 0 || at >= length {
			return invalidf("there is no entry %d: the log has %d", at, length)
		}
		t, err := parent.forkFiles(ctx, at, id)
		if err == nil {
			err = s.copyImages(ctx, t, parent.log()[:at+1])
		}
		if err == nil {
			err = parent.copyInto(t, id, at)
		}
		if err != nil {
			return err
		}
		return e.create(ctx, t, Spec{})
	})
	if err != nil {
		return nil, errors.Join(err, tree.Remove(e.sessionDir(id)))
	}
	return &Session{e, id}, nil
}

// checkpointsTo returns the checkpoints up to the one that has the files as
// they were just after the entry at. Only a checkout has any.
func (r *loadedSession) checkpointsTo(ctx context.Context, files worktree.Tree, at int) ([]checkpoint, error) {
	if files.Checkout() == nil {
		return nil, nil
	}
	upTo := func() (kept []checkpoint, complete bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if i := slices.IndexFunc(r.checkpoints, func(c checkpoint) bool { return c.Entries > at }); i >= 0 {
			return slices.Clone(r.checkpoints[:i+1]), true
		}
		return slices.Clone(r.checkpoints), false
	}
	kept, complete := upTo()
	if !complete { // nothing has changed the files since, unless it starts just now
		now := worktree.Checkpoint{Workspace: files.Checkout().State()}
		var err error
		if now.Tree, err = files.Checkout().Snapshot(ctx); err != nil {
			return nil, err
		}
		kept, complete = upTo()
		if !complete {
			kept = append(kept, checkpoint{Checkpoint: now})
		}
	}
	if kept[len(kept)-1].Tree == "" {
		return nil, conflictf("the files were not kept at entry %d", at)
	}
	return kept, nil
}

func historyOf(kept []checkpoint) (history []worktree.Checkpoint) {
	for _, c := range kept {
		history = append(history, c.Checkpoint)
	}
	return history
}

// forkFiles makes the files of the session id, and starts its first transaction.
func (r *loadedSession) forkFiles(ctx context.Context, at int, id string) (*transaction, error) {
	files, err := r.files(ctx)
	if err != nil {
		return nil, err
	}
	kept, err := r.checkpointsTo(ctx, files, at)
	if err != nil {
		return nil, err
	}
	to := repo.Config{Dir: r.engine.sessionDir(id), Timeout: r.engine.cfg.Limits.Git}
	if kept != nil {
		if to.Box, err = r.box(id, r.engine.checkoutDir(id)); err != nil {
			return nil, err
		}
	}
	stored, err := files.Fork(ctx, to, historyOf(kept))
	if errors.Is(err, worktree.ErrInPlace) {
		return nil, conflictf("%w", err)
	}
	t := &transaction{meta: meta{Workspace: stored.State}}
	for i := range len(kept) - 1 {
		t.notes = append(t.notes, note{Files: &kept[i]})
	}
	t.addBundles(stored.Bundles...)
	return t, err
}

// copyInto gives a fork the session's settings and conversation. It comes after
// the slow part, so that it sees any narrowing that was acknowledged meanwhile.
func (r *loadedSession) copyInto(t *transaction, id string, at int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &r.meta
	t.live, t.meta = r.live, meta{
		Format: formatVersion, ID: id, Created: time.Now().UnixMilli(), Owner: p.Owner, Labels: p.Labels,
		Source: p.Source, Checkout: CheckoutReady, Workspace: t.meta.Workspace, Agent: p.Agent, Tools: p.Tools, Approve: p.Approve,
		Model: p.Model, Budget: p.Budget, Toolkits: p.Toolkits, Hosts: p.Hosts, ProjectHosts: p.ProjectHosts, Attended: p.Attended,
	}
	for _, b := range r.briefings {
		if b.Entries <= at {
			t.notes = append(t.notes, note{Briefing: &b})
		}
	}
	var open *loop.Batch
	for _, e := range r.entries[:at+1] {
		t.meta.count(&e)
		t.entries = append(t.entries, e)
		switch e.Type {
		case EntryAssistant:
			open = loop.NewBatch(e.Calls)
		case EntryResults:
			t.meta.Todos, open = todosAfter(t.meta.Todos, open, e), nil
		}
	}
	t.closeBatch(open, "(not run: the session was forked before this call)")
	t.add(event(EventForked, fmt.Sprintf("Forked from session %s at entry %d.", r.id, at)))
	t.meta.Spent = p.spent(time.Now())
	return t.apply(r.engine.cfg.Toolkits, OnFork, nil)
}

// todosAfter returns the task list after a batch's results.
func todosAfter(todos []Todo, b *loop.Batch, results Entry) []Todo {
	for i, call := range cmp.Or(b, new(loop.Batch)).Calls {
		var a todoArgs
		if call.Name == todoName && i < len(results.Results) && !results.Results[i].IsError && json.Unmarshal([]byte(call.Arguments), &a) == nil {
			todos = a.Todos
		}
	}
	return todos
}
