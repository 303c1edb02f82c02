package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// Fork returns a new, idle session with the conversation and the files as they
// were just after the entry with this index. Ignored files are left out. What a
// background job wrote counts as written before the next call. The oldest states
// of the files are dropped when they take much disk; a fork at one fails with [ErrConflict].
//
// The fork has the owner, agent, model, tools, hosts, approvals and credentials that
// s has now, and what is left of its budget. It is safe to fork during a run,
// also one in another process.
func (s *Session) Fork(ctx context.Context, at int) (*Session, error) {
	return s.Once("").Fork(ctx, at)
}

// Fork returns the same copy when it is repeated, for as long as that exists.
func (o Once) Fork(ctx context.Context, at int) (*Session, error) {
	if err := request.CheckKey(o.key); err != nil {
		return nil, invalid(err)
	}
	e, key := o.session.engine, ""
	if o.key != "" {
		key = fmt.Sprintf("fork:%s:%s", o.session.id, o.key) // which no creation's key can be
	}
	for {
		fork, err := o.session.fork(ctx, at, key)
		taken, ok := errors.AsType[*KeyTakenError](err)
		if !ok {
			return fork, err
		}
		switch m, err := e.metadata(ctx, taken.ID); {
		case err == nil && m.Launch != forkLaunch(at):
			return nil, conflictf("the key %q was used for a fork at another entry", o.key)
		case err == nil:
			return &Session{e, taken.ID}, nil
		case !errors.Is(err, ErrNotFound):
			return nil, err
		}
		select { // it has just been deleted, or is still being written
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func forkLaunch(at int) string { return fmt.Sprint("fork at ", at) }

func (s *Session) fork(ctx context.Context, at int, key string) (*Session, error) {
	e, id := s.engine, state.NewID()
	release, err := e.claim(id)
	if err != nil {
		return nil, err
	}
	defer release()
	var owner string
	err = s.inspect(ctx, func(ctx context.Context, parent *loadedSession) error {
		owner = parent.snapshot().Owner
		if length := parent.snapshot().Entries; at < 0 || at >= length {
			return invalidf("there is no entry %d: the log has %d", at, length)
		}
		entries, err := parent.entries(ctx, 0, at+1)
		if err != nil {
			return err
		}
		t, stored, err := parent.forkFiles(ctx, at, id)
		if err != nil {
			return err
		} else if err := cmp.Or(s.copyImages(ctx, t, entries), parent.catchUp(ctx)); err != nil {
			return err
		}
		create := func() error {
			parent.mu.Lock() // after the slow part, so as to see any narrowing that was acknowledged meanwhile
			t.Fork(id, &parent.Session, entries)
			parent.mu.Unlock()
			if key != "" {
				t.Meta.RequestKey, t.Meta.Launch = key, forkLaunch(at)
			}
			if err := t.apply(e.cfg.Toolkits, OnFork, nil); err != nil {
				return err
			}
			return e.create(ctx, t, Spec{})
		}
		if stored.Pack == nil {
			return create()
		}
		return store.Draft(ctx, e.store, Identity{ID: id, Owner: owner, Key: key}, func(draft Lease) error {
			packed, err := stored.Pack(ctx, bundles.Journal{Store: e.store, ID: id, Lease: draft})
			if err != nil {
				return err
			}
			t.draft = draft
			t.AddBundles(packed...)
			return create()
		})
	})
	if err != nil {
		return nil, errors.Join(err, e.disk.Remove(id, owner))
	}
	e.disk.Measure(id)
	return &Session{e, id}, nil
}

// checkpointsTo returns the checkpoints up to the one that has the files as
// they were just after the entry at. Only a checkout has any.
func (r *loadedSession) checkpointsTo(ctx context.Context, files worktree.Tree, at int) ([]state.Checkpoint, error) {
	if files.Checkout() == nil {
		return nil, nil
	}
	upTo := func() (kept []state.Checkpoint, complete bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.CheckpointsTo(at)
	}
	kept, complete := upTo()
	if !complete { // nothing has changed the files since, unless it starts just now
		now := worktree.Checkpoint{Workspace: files.Checkout().State()}
		var err error
		if now.Tree, err = files.Checkout().Checkpoint(ctx); err != nil {
			return nil, err
		} else if err := r.catchUp(ctx); err != nil {
			return nil, err
		}
		kept, complete = upTo()
		if !complete {
			kept = append(kept, state.Checkpoint{Checkpoint: now})
		}
	}
	if kept[len(kept)-1].Tree == "" {
		return nil, conflictf("the files were not kept at entry %d", at)
	}
	return kept, nil
}

// forkFiles makes the files of the session id, and starts its first transaction.
func (r *loadedSession) forkFiles(ctx context.Context, at int, id string) (_ *transaction, stored worktree.Stored, _ error) {
	files, err := r.files(ctx)
	if err != nil {
		return nil, stored, err
	}
	kept, err := r.checkpointsTo(ctx, files, at)
	if err != nil {
		return nil, stored, err
	}
	to := repo.Config{Dir: r.engine.sessionDir(id), Timeout: r.engine.cfg.Limits.Git, Shared: r.engine.disk.Clones(r.snapshot().Owner)}
	if kept != nil {
		if to.Box, err = r.box(id, r.engine.checkoutDir(id)); err != nil {
			return nil, stored, err
		}
	}
	stored, err = files.Fork(ctx, to, state.FileHistory(kept))
	if errors.Is(err, worktree.ErrInPlace) {
		return nil, stored, conflictf("%w", err)
	} else if errors.Is(err, repo.ErrCheckpointGone) {
		return nil, stored, conflictf("entry %d: %w: fork at a later one", at, repo.ErrCheckpointGone)
	}
	t := new(transaction)
	t.Meta.Workspace = stored.State
	for i := range len(kept) - 1 {
		t.Note(state.Note{Files: &kept[i]})
	}
	return t, stored, err
}
