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
	"github.com/lode-agent/lode/repo"
)

// EventForked follows the entries that a fork has from its parent.
const EventForked EventKind = "forked"

// A checkpoint is the checkout just before a call that could change it. Taken
// then, it costs nothing while a model only reads, and no crash or abort can
// come between a change and its record.
type checkpoint struct {
	Entries   int        `json:"entries"`       // the length of the log
	Tree      string     `json:"tree,omitzero"` // empty if the files were not kept
	Workspace repo.State `json:"workspace"`
}

// noteStart records that a call may now have an effect.
func (r *resident) noteStart(ctx context.Context, d *door, tool string, n note) error {
	r.mu.Lock()
	current := len(r.checkpoints) > 0 && r.checkpoints[len(r.checkpoints)-1].Entries == len(r.entries)
	conversed := r.meta.Running || r.meta.Ending != ending{} // or there is nothing to fork
	r.mu.Unlock()

	if !isOwnTool(tool) {
		r.projectHosts(ctx)
	}
	if checkout := d.checkout; checkout != nil && !current && !isOwnTool(tool) {
		n.Files = &checkpoint{Workspace: checkout.State()}
		if conversed {
			tree, err := checkout.Snapshot(ctx)
			if err == nil {
				err = r.keepCheckpoint(ctx, checkout, tree)
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil { // the call may be the one that mends this
				r.logger.Warn("the files could not be kept for a fork", "error", err)
				tree = ""
			}
			n.Files.Tree = tree
		}
	}
	return r.commitBundle(nil, func(t *transaction) {
		if n.Files != nil {
			n.Files.Entries = t.meta.Entries
		}
		t.notes = append(t.notes, n)
	})
}

// Fork returns a new, idle session with the conversation and the files as they
// were just after the entry with this index. Ignored files are left out.
//
// The fork has the owner, agent, model, tools, hosts, approvals and credentials that
// s has now, and what is left of its budget. It is safe to fork during a run.
func (s *Session) Fork(ctx context.Context, at int) (*Session, error) {
	e, id := s.engine, newID()
	err := s.use(ctx, func(ctx context.Context, parent *resident) error {
		files, err := parent.files(ctx)
		if err != nil {
			return err
		}
		if length := len(parent.log()); at < 0 || at >= length {
			return invalidf("there is no entry %d: the log has %d", at, length)
		} else if files.checkout == nil && files.workspace != nil {
			return conflictf("a session that works in place cannot be forked")
		}
		var from forkedFiles
		if files.checkout != nil {
			if from, err = parent.forkFiles(ctx, files.checkout, at, id); err != nil {
				return err
			}
		}
		t, err := parent.inherit(id, at, from)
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
// they were just after the entry at.
func (r *resident) checkpointsTo(ctx context.Context, checkout *repo.Checkout, at int) ([]checkpoint, error) {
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
		now := checkpoint{Workspace: checkout.State()}
		var err error
		if now.Tree, err = checkout.Snapshot(ctx); err != nil {
			return nil, err
		}
		if kept, complete = upTo(); !complete {
			kept = append(kept, now)
		}
	}
	if kept[len(kept)-1].Tree == "" {
		return nil, conflictf("the files were not kept at entry %d", at)
	}
	return kept, nil
}

// objectsOf lists what the checkpoints need, starting with the last one's tree.
func objectsOf(kept []checkpoint) (ids []string) {
	for _, c := range slices.Backward(kept) {
		if c.Tree != "" {
			ids = append(ids, c.Tree, c.Workspace.LocalBase)
		}
	}
	return ids
}

// forkedFiles is what a fork stores about its checkout.
type forkedFiles struct {
	state repo.State
	notes []note
}

// forkFiles makes the checkout of the session id.
func (r *resident) forkFiles(ctx context.Context, checkout *repo.Checkout, at int, id string) (f forkedFiles, err error) {
	kept, err := r.checkpointsTo(ctx, checkout, at)
	if err != nil {
		return f, err
	}
	last := len(kept) - 1
	for i := range last {
		f.notes = append(f.notes, note{Files: &kept[i]})
	}
	trees := objectsOf(kept)
	box, err := r.box(id, r.engine.checkoutDir(id))
	if err != nil {
		return f, err
	}
	cfg := repo.Config{Dir: r.engine.sessionDir(id), Source: checkout.Mirror().Source(), Box: box, Timeout: r.engine.cfg.Limits.Git}
	fork, err := checkout.Fork(ctx, cfg, kept[last].Workspace, trees...)
	if err != nil {
		return f, fmt.Errorf("copy the checkout: %w", err)
	}
	if f.state = fork.State(); r.engine.cfg.Roaming {
		var work []note
		work, err = firstWork(ctx, fork, trees)
		f.notes = append(f.notes, work...)
	}
	return f, err
}

// inherit returns the first transaction of a fork. It comes after the slow
// part, so that it sees any narrowing that was acknowledged meanwhile.
func (r *resident) inherit(id string, at int, files forkedFiles) (*transaction, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &r.meta
	t := &transaction{live: r.live, notes: files.notes, meta: meta{
		Format: formatVersion, ID: id, Created: time.Now().UnixMilli(), Owner: p.Owner, Labels: p.Labels,
		Source: p.Source, Checkout: CheckoutReady, Workspace: files.state, Agent: p.Agent, Tools: p.Tools, Approve: p.Approve,
		Model: p.Model, Budget: p.Budget, Toolkits: p.Toolkits, Hosts: p.Hosts, ProjectHosts: p.ProjectHosts, Attended: p.Attended,
	}}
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
	return t, t.apply(r.engine.cfg.Toolkits, OnFork, nil)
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
