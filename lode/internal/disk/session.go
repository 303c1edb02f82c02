package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// A Closer loads a session and, if nobody is using it, calls inspect. Unless that
// fails or closed is nil, it then closes the session, and calls closed before anyone
// can open it again. If the session is in use, or is used meanwhile, the error is [ErrInUse].
type Closer func(ctx context.Context, id string, inspect func(context.Context, Loaded) error, closed func() error) error

// ErrInUse means that a session has a run, a call or a job, or that another process has it open.
var ErrInUse = errors.New("it is in use")

// Loaded is a session that is in memory.
type Loaded struct {
	*state.Meta
	WasOpen bool // it was in memory already
	// Open opens its checkout. It returns nil if the session has no repository.
	Open func(context.Context) (*repo.Checkout, error)
}

// session frees what can go of one session. It loads only one that seems to have any such thing.
func (p *pass) session(ctx context.Context, id string) {
	head, err := p.store.Head(ctx, id)
	if errors.Is(err, store.ErrNotFound) && len(p.Only) == 0 {
		if p.knowsAll() {
			p.orphan(ctx, id)
		}
		return
	}
	var m state.Meta
	if err == nil {
		m, err = state.DecodeMeta(head)
	}
	if p.fail("session "+id, err); err != nil || m.Busy() && p.kind == Roaming { // to load it is to take its run over
		return
	}
	hasFiles := len(p.files(id, &m)) > 0
	if hasFiles && p.routine && !p.Measured(id) {
		p.measure(ctx, id, new(meter))
	}
	if hasFiles && p.hasCheckout(id, &m) && p.isOld(ctx, head, &m) && p.freeFiles(ctx, id) || len(p.leftovers(id, &m)) == 0 {
		return
	}
	item := Item{Kind: Leftover, Session: id, Path: p.Session(id)}
	err = p.free(ctx, &item, func(_ context.Context, s Loaded) ([]string, error) {
		if s.WasOpen {
			return nil, ErrInUse
		}
		return p.leftovers(id, s.Meta), nil
	}, nil)
	if !errors.Is(err, ErrInUse) { // then they are none
		p.fail("session "+id, err)
	}
}

// files lists all that can be freed of a session.
func (d *Dir) files(id string, m *state.Meta) []string {
	if worktree.NeedsMirror(m.Workspace) && d.kind != Roaming {
		return d.inSession(id, checkoutName, scratchName, tempName)
	}
	return d.inSession(id, checkoutName, scratchName, tempName, mirrorName)
}

// hasCheckout is false if the session's files are only what is left of making or pruning one.
func (d *Dir) hasCheckout(id string, m *state.Meta) bool {
	pruned, _ := d.Pruned(id)
	return !pruned && (m.Checkout == state.CheckoutReady || m.Legacy())
}

// leftovers lists what a session has no use for, if it is not open.
func (d *Dir) leftovers(id string, m *state.Meta) []string {
	if !d.hasCheckout(id, m) {
		return d.files(id, m)
	}
	return slices.Concat(repo.Leftovers(d.Session(id)), pathsIn(d.Temp(id)), d.inSession(id, spoolName))
}

// isOld goes by the session's latest entry, or else its creation.
func (p *pass) isOld(ctx context.Context, head store.Head, m *state.Meta) bool {
	// To find the same work again at every pass would take several processes each time.
	if p.Before.IsZero() || p.routine && (m.Question != nil || len(m.Unpublished) > 0 && p.kind != Roaming) {
		return false
	}
	if head.Entries == 0 {
		return !time.UnixMilli(m.Created).After(p.Before)
	}
	last, err := state.ReadEntries(ctx, p.store, head.ID, head.Entries-1, head.Entries)
	p.fail("session "+head.ID, err)
	return err == nil && !last[0].Time.After(p.Before)
}

var (
	errWaiting     = errors.New("it waits for an answer")
	errUnpublished = errors.New("it has unpublished work")
)

// freeFiles frees an old session's checkout and caches, or reports why they are kept.
func (p *pass) freeFiles(ctx context.Context, id string) (freed bool) {
	item := Item{Kind: Files, Session: id, Path: p.Session(id)}
	choose := func(ctx context.Context, s Loaded) ([]string, error) {
		switch {
		case s.Question != nil:
			return nil, errWaiting
		case !p.hasCheckout(id, s.Meta): // another process has just pruned it
			return nil, ErrInUse
		case p.kind != Roaming:
			if item.Unpublished = unpublished(ctx, s); item.Unpublished != "" && !p.DropUnpublished {
				return nil, cmp.Or(context.Cause(ctx), errUnpublished)
			}
		}
		return p.files(id, s.Meta), context.Cause(ctx)
	}
	err := p.free(ctx, &item, choose, func() error { return p.markPruned(id, item.Unpublished != "") })
	if errors.Is(err, ErrInUse) || errors.Is(err, errWaiting) || errors.Is(err, errUnpublished) {
		item.Kept, item.Bytes = err.Error(), 0
		p.items = append(p.items, item)
	} else {
		p.fail("session "+id, err)
	}
	return err == nil
}

// unpublished names the work that only a session's checkout has, if any.
func unpublished(ctx context.Context, s Loaded) (what string) {
	checkout, err := s.Open(ctx)
	if checkout != nil {
		what, err = checkout.Unsaved(ctx)
	}
	if err != nil {
		return fmt.Sprintf("whatever is in a checkout that could not be read (%.300s)", err)
	}
	return what
}

// free removes the paths that choose names in a session that nobody uses, and
// reports item. The session is out of reach only while they are renamed, after mark.
func (p *pass) free(ctx context.Context, item *Item, choose func(context.Context, Loaded) ([]string, error), mark func() error) error {
	var paths, trash []string
	inspect := func(ctx context.Context, s Loaded) (err error) {
		if paths, err = choose(ctx, s); err == nil {
			item.Bytes, _ = p.meter.add(ctx, paths...)
		}
		return err
	}
	closed := func() (err error) {
		if mark != nil {
			if err := mark(); err != nil {
				return err
			}
		}
		trash, err = p.discard(paths)
		p.Measure(item.Session)
		return err
	}
	if p.DryRun {
		closed = nil
	}
	err := p.closeUnused(ctx, item.Session, inspect, closed)
	if err == nil && len(paths) > 0 {
		p.items = append(p.items, *item)
	}
	return errors.Join(err, removeAll(trash))
}
