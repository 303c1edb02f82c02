package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/repo"
)

// Options say what a pass frees, beside what crashes have left.
type Options struct {
	// Before is the time since which a session or a cache must have been unused. The zero time spares all.
	Before time.Time
	// Only, unless empty, has the sessions to look at, and nothing else is.
	Only            []string
	DropUnpublished bool
	DryRun          bool

	// routine marks a pass that nobody waits for. It spares work, and measures the sessions that never were.
	routine bool
}

// An Item is what package lode describes as Pruned.
type Item struct {
	Kind              ItemKind
	Session, Path     string
	Bytes             int64
	Kept, Unpublished string
}

// An ItemKind says what an [Item] is.
type ItemKind string

// The kinds.
const (
	Files    ItemKind = "checkout" // a session's checkout, checkpoints and caches
	Cache    ItemKind = "cache"    // one that an owner's sessions share
	Leftover ItemKind = "leftover" // what a crash left, or a deletion on another machine
)

// A pass is one walk of the state directory.
type pass struct {
	*Dir
	Options
	meter meter
	items []Item
	err   error
}

// Prune makes one pass. It goes on after a failure, and returns what it did beside the errors.
func (d *Dir) Prune(ctx context.Context, opts Options) ([]Item, error) {
	p := &pass{Dir: d, Options: opts}
	ids := opts.Only
	if len(ids) == 0 {
		p.trimClones(true)
		p.remove(ctx, Item{Kind: Leftover, Path: d.join(trashName)}, pathsIn(d.join(trashName)))
		p.deadClaims(ctx, namesIn(d.join(claimsName)))
		ids = namesIn(d.join(sessionsName))
	}
	for _, id := range ids {
		if ctx.Err() == nil && (store.ValidID(id) || len(opts.Only) > 0) {
			p.session(ctx, id)
		}
	}
	if len(opts.Only) == 0 {
		p.allCaches(ctx)
	}
	p.trimClones(false) // these packs have been counted with their last sessions
	return p.items, errors.Join(p.err, context.Cause(ctx))
}

func (p *pass) fail(what string, err error) {
	if err != nil {
		p.err = errors.Join(p.err, fmt.Errorf("%s: %w", what, err))
	}
}

// remove reports and removes paths that nothing can be using.
func (p *pass) remove(ctx context.Context, item Item, paths []string) {
	if len(paths) == 0 {
		return
	}
	item.Bytes, _ = p.meter.add(ctx, paths...)
	p.items = append(p.items, item)
	if !p.DryRun {
		p.fail(item.Path, removeAll(paths))
	}
}

func (p *pass) trimClones(report bool) {
	for _, dir := range pathsIn(p.join(clonesName)) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			if !p.DryRun {
				p.fail(dir, os.Remove(dir))
			}
			continue
		}
		bytes, err := repo.TrimShared(dir, p.DryRun)
		if p.fail(dir, err); report && bytes > 0 {
			p.items = append(p.items, Item{Kind: Leftover, Path: dir, Bytes: bytes})
		}
	}
}

// deadClaims finishes the creations, forks and deletions that a crash cut off,
// among the claimed sessions. It returns their ids.
func (p *pass) deadClaims(ctx context.Context, claimed []string) (ids []string) {
	for _, id := range claimed {
		if store.ValidID(id) && p.orphan(ctx, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// knowsAll reports whether a directory that the store does not know is of no use to anyone.
func (d *Dir) knowsAll() bool {
	return d.kind == Roaming || d.kind == InPlace && !exists(d.join(otherStoreName))
}

// orphan removes a directory that is no session's. It reports false if it could not look, as while one is being made there.
func (p *pass) orphan(ctx context.Context, id string) (looked bool) {
	if slices.ContainsFunc(p.items, func(item Item) bool { return item.Session == id }) {
		return true
	}
	claimed := exists(p.join(claimsName, id))
	held, err := p.tryClaim(id)
	if err != nil {
		return false
	}
	if p.DryRun && claimed { // which may be the only sign that the directory is a leftover
		defer held.unlock()
	} else {
		defer held.release()
	}
	// The store in the directory may not be this engine's.
	recorded := isRecorded(p.Session(id))
	if _, err := p.store.Head(ctx, id); errors.Is(err, store.ErrNotFound) && !recorded && exists(p.Session(id)) {
		p.remove(ctx, Item{Kind: Leftover, Session: id, Path: p.Session(id)}, []string{p.Session(id)})
	}
	return true
}
