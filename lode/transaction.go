package lode

import (
	"context"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode/internal/state"
)

// A transaction is one atomic change to a loaded session, with what goes with it in memory.
type transaction struct {
	state.Transaction
	draft    Lease // of the session that it creates, if that has been begun as a draft
	repeated bool  // the key of its request is known

	// For the run that it starts.
	answered  *answered
	takesOver bool // the run carries on after another engine
	compacts  bool // the run is that of [Session.Compact]
	form      Form
}

// begin starts a transaction. The caller holds r.mu until it is committed or dropped.
func (r *loadedSession) begin() *transaction { return &transaction{Transaction: r.Begin()} }

// commit stores t and only then makes it visible. The caller holds r.mu.
func (r *loadedSession) commit(t *transaction) error {
	if r.engine.cfg.Roaming && t.Meta.Source != (Source{}) { // its head is stored before any piece of its files
		t.Meta.Format = state.RoamingFormat
	}
	c, err := t.Encode()
	if err == nil {
		// A commit is brief, and one that a caller's deadline cut short would
		// have an unknown outcome.
		err = r.write(context.WithoutCancel(r.ctx), t.Meta.Identity(), c)
	}
	if err != nil {
		return fmt.Errorf("store the session: %w", err)
	}

	r.policy.Narrow(t.Meta.Tools)
	r.Apply(&t.Transaction)
	if t.form.schema != nil || t.Meta.Form == nil {
		r.form = t.form
	}
	r.engine.memories.Keep(&r.Session, r.form, r.form.schema)
	if slices.ContainsFunc(t.Entries, func(e state.Entry) bool { return e.Type == EntryResults || e.Type == EntryCall && !r.Meta.Running }) {
		r.previews.Settle(&r.engine.watchers, r.id)
	}
	if !t.AppendOnly {
		r.setDeadline()
	}
	r.notify()
	return nil
}

func (r *loadedSession) write(ctx context.Context, id Identity, c Commit) error {
	if r.lease != nil {
		return r.lease.Commit(ctx, c)
	}
	lease, err := r.engine.store.Create(ctx, id, c)
	if err == nil {
		r.hold(lease)
	}
	return err
}

// update commits what change does to a new transaction, unless it fails.
func (r *loadedSession) update(change func(*transaction) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.begin()
	if err := change(t); err != nil || t.IsEmpty() {
		return err
	}
	return r.commit(t)
}

// record appends an entry that changes nothing else.
func (r *loadedSession) record(e state.Entry, lazy bool) error {
	return r.update(func(t *transaction) error {
		t.AppendOnly, t.Lazy = true, lazy
		t.Add(e)
		return nil
	})
}

// snapshot returns the metadata as it is now.
func (r *loadedSession) snapshot() state.Meta {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Meta
}
