package lode

import (
	"context"
	"errors"

	"github.com/lode-agent/lode/lode/internal/inbox"
	"github.com/lode-agent/lode/lode/internal/state"
)

// A Need says why a session waits for a person.
type Need = state.Need

// The needs. Each lasts until it is met or dismissed, or another run starts.
const (
	NeedAnswer   Need = state.NeedAnswer   // the model has asked a question
	NeedApproval Need = state.NeedApproval // of a call or a host
	NeedRefused  Need = state.NeedRefused  // the run's last publish was refused, and it left work unpublished
	NeedBudget   Need = state.NeedBudget   // the budget is spent
	NeedResume   Need = state.NeedResume   // the run was interrupted
	NeedRepair   Need = state.NeedRepair   // the run or the checkout failed
)

// Dismiss says that nothing is to be done about how the latest run or checkout ended, so
// that the session no longer has a [Need]. Nothing else changes, and it can still be sent
// a message. While it is busy, or a question waits, the error wraps [ErrConflict].
func (s *Session) Dismiss(ctx context.Context) error { return s.Once("").Dismiss(ctx) }

// Dismiss does not dismiss a later ending when it is repeated.
func (o Once) Dismiss(ctx context.Context) error {
	return o.control(ctx, "dismiss", "", func(r *loadedSession, t *transaction, repeat bool) error {
		if repeat {
			return nil
		} else if t.Meta.Busy() || t.Meta.Question != nil {
			return conflictf("there is nothing to dismiss while the session is %s", t.Meta.Phase())
		}
		t.Meta.Ending.Dismissed = t.Meta.Ending.Dismissed || t.Meta.Need() != ""
		return r.commit(t)
	})
}

// A Query picks sessions. Its zero value picks all.
type Query struct {
	// Words must each occur in the session's first message, in any order and any
	// letter case, also as parts of longer words. White space alone separates them.
	Words string
	// States admits a session that has one of them as its [SessionState] or its
	// [Need]. The name "needs" stands for any need.
	States []string
	// Repo must occur in the URL of the session's source, or in its directory, in any letter case.
	Repo string
	// Owner, unless empty, must be the session's.
	Owner string
	// Limit bounds the page. The default is 50, and the most is 500.
	Limit int
	// Cursor is the [Found.Next] of the page before. A session that
	// changes between two pages may be on both, or on neither.
	Cursor string
}

// Found is a page of sessions: first those that need a person, and
// then the others, each by [Status.Updated] with the latest first.
type Found struct {
	Sessions []Status
	// Next is empty on the last page.
	Next string
	// Needing counts the sessions that need a person, whatever the query.
	Needing int
	// Damaged has the ids of the sessions that cannot be read, whatever the query.
	Damaged []string
}

// Search finds sessions, also those of other processes. An engine's first search reads every session's
// head, and its first by words their tasks, unless [Engine.PrepareSearch] has.
// With a [FeedStore], later ones read only what has changed.
func (e *Engine) Search(ctx context.Context, q Query) (Found, error) { return e.search(ctx, q, nil) }

// PrepareSearch does ahead of time the reading that would slow the first search. It changes
// no session. A server calls it as it starts, and need not wait for it.
func (e *Engine) PrepareSearch(ctx context.Context) error {
	ctx, stop := until(ctx, e.ctx)
	defer stop()
	return e.inbox.Prepare(ctx)
}

// Search is [Engine.Search] among the tenant's sessions.
func (t *Tenant) Search(ctx context.Context, q Query) (Found, error) {
	return t.engine.search(ctx, q, &t.owner)
}

func (e *Engine) search(ctx context.Context, q Query, tenant *string) (found Found, err error) {
	if err := inbox.Query(q).Check(); err != nil {
		return found, invalid(err)
	} else if e.ctx.Err() != nil {
		return found, ErrClosed
	}
	ctx, stop := until(ctx, e.ctx)
	defer stop()
	// A session that is no longer as the index has it may belong elsewhere, so the search is made again.
	var changed []string
	for range 3 {
		page, err := e.inbox.Search(ctx, inbox.Query(q), tenant, changed)
		if err != nil {
			return Found{}, err
		}
		found, changed = Found{Next: page.Next, Needing: page.Needing, Damaged: page.Damaged}, nil
		for _, card := range page.Cards {
			status, err := e.status(ctx, card.ID, nil)
			if err != nil || status.State != card.Phase || status.Needs != card.Need {
				changed = append(changed, card.ID)
			}
			if err == nil {
				found.Sessions = append(found.Sessions, status)
			} else if !errors.Is(err, ErrNotFound) {
				found.Damaged = append(found.Damaged, card.ID)
			}
		}
		if changed == nil {
			break
		}
	}
	if ctx.Err() != nil {
		return Found{}, context.Cause(ctx)
	}
	return found, nil
}
