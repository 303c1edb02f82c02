// Package inbox finds sessions by the words of their task, their state, repository and
// owner, and puts first those that need a person.
//
// It keeps an index in memory, so a store need know nothing of what is in a head, and there
// is nothing on disk to fall out of step. Every head is read once. After that, a search
// reads those that the store's feed names. Tasks are in the journals, and cost more to read
// than heads do, so only a search by words or repository waits for them.
package inbox

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
)

// Config says where an [Inbox] gets its sessions.
type Config struct {
	Store store.Store
	// Meta returns a session's metadata, having recovered it if its process has died.
	Meta func(ctx context.Context, id string) (state.Meta, error)
	// Recheck has busy sessions read at each search, since no feed tells of a process's death.
	Recheck bool
}

// An Inbox is safe for concurrent use.
type Inbox struct {
	cfg  Config
	turn chan struct{} // a lock, which a search can give up waiting for

	index   *index // nil until the first search
	feed    store.Feed
	listed  bool              // every head has been read since the feed began
	unread  map[string]bool   // sessions whose cards may be out of date
	damaged map[string]string // to their owners, where known
	// textless are the sessions whose cards have yet to get their task and repository.
	textless []string
}

// New reads nothing yet.
func New(cfg Config) *Inbox {
	return &Inbox{cfg: cfg, turn: make(chan struct{}, 1), unread: map[string]bool{}, damaged: map[string]string{}}
}

// A Page is what a search finds.
type Page struct {
	Cards   []Card
	Next    string
	Needing int
	Damaged []string
}

// Search looks among a tenant's sessions, or among all if that is nil.
// It first reads again those that the caller doubts.
func (b *Inbox) Search(ctx context.Context, q Query, tenant *string, doubted []string) (p Page, err error) {
	if err := b.lock(ctx); err != nil {
		return p, err
	}
	defer b.unlock()
	if err := b.survey(ctx); err != nil {
		return p, err
	}
	mayWait := len(b.textless) // those of the listing; any that this search adds are read at once
	if q.hasText() {
		mayWait = 0
	}
	if err := b.readUnread(ctx, doubted); err != nil {
		return p, err
	}
	for len(b.textless) > mayWait {
		if err := b.readTexts(ctx); err != nil {
			return p, err
		}
	}
	p.Cards, p.Next = b.index.find(q, tenant)
	p.Needing = b.index.needing(tenant)
	for _, id := range slices.Sorted(maps.Keys(b.damaged)) {
		if owner := b.damaged[id]; tenant == nil || owner != "" && owner == *tenant {
			p.Damaged = append(p.Damaged, id)
		}
	}
	return p, nil
}

// Prepare does that part of a search's reading which changes no session.
// Once it has the heads, it lets searches in between its steps.
func (b *Inbox) Prepare(ctx context.Context) error {
	for step := b.survey; ; step = b.readTexts {
		if err := b.lock(ctx); err != nil {
			return err
		}
		err := step(ctx)
		done := len(b.textless) == 0
		if b.unlock(); err != nil || done {
			return err
		}
	}
}

func (b *Inbox) lock(ctx context.Context) error {
	select {
	case b.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (b *Inbox) unlock() { <-b.turn }

// Close waits for a search in progress, whose context must have ended.
func (b *Inbox) Close() {
	b.turn <- struct{}{}
	defer b.unlock()
	b.dropFeed()
}

func (b *Inbox) dropFeed() {
	if b.feed != nil {
		_ = b.feed.Close() // it was only read
	}
	b.feed, b.listed = nil, false
}

// survey leaves each session either with a current card or unread.
// It keeps what it has done if it is cut short.
func (b *Inbox) survey(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if b.index == nil {
		b.index = newIndex()
	}
	changed, err := b.follow(ctx)
	if err != nil {
		return err
	}
	for _, id := range changed {
		b.unread[id] = true
	}
	if !b.listed {
		if err := b.list(ctx); err != nil {
			return err
		}
		b.listed = b.feed != nil
	}
	return nil
}

func (b *Inbox) readUnread(ctx context.Context, doubted []string) error {
	for _, id := range doubted {
		b.unread[id] = true
	}
	for _, id := range slices.Collect(maps.Keys(b.unread)) {
		if err := b.read(ctx, id); err != nil {
			return err
		}
	}
	b.unread = maps.Collect(maps.All(b.unread)) // a map that was once large stays slow to go through
	return nil
}

// follow returns what the feed has to tell, and starts one if there is none that works.
func (b *Inbox) follow(ctx context.Context) (changed []string, err error) {
	if b.feed != nil {
		// A caller who gives up must not cost the next one a reading of every head.
		if changed, err = b.feed.Changed(context.WithoutCancel(ctx)); err == nil {
			return changed, nil
		}
		b.dropFeed()
	}
	if feeds, ok := b.cfg.Store.(store.FeedStore); ok {
		feed, err := feeds.Feed(ctx)
		if err != nil {
			return nil, err
		}
		b.feed = feed
	}
	return nil, nil
}

// list goes through every head.
func (b *Inbox) list(ctx context.Context) error {
	missing := maps.Clone(b.index.byID)
	for head, err := range b.cfg.Store.List(ctx, nil) {
		if err != nil && head.ID == "" {
			return err
		}
		delete(missing, head.ID)
		if known := b.index.byID[head.ID]; err == nil && known != nil && known.version == head.Version {
			continue
		}
		switch m, undecoded := state.DecodeMeta(head); {
		case err != nil, undecoded != nil, m.Busy(), m.Legacy(): // reading it may recover or upgrade it
			b.unread[head.ID] = true
		case m.Backfill(ctx, b.cfg.Store, head) != nil:
			b.unread[head.ID] = true
		default:
			b.put(head.ID, &m, head.Version)
		}
	}
	for id := range missing { // deleted, or passed over because it changed meanwhile
		b.unread[id] = true
	}
	return nil
}

// read brings a session's card up to date. It fails only with ctx.
func (b *Inbox) read(ctx context.Context, id string) error {
	m, err := b.cfg.Meta(ctx, id)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		b.drop(ctx, id, err)
	default:
		b.put(id, &m, 0)
	}
	return nil
}

// put gives a session a new card. The version of its head is 0 if that is not known.
func (b *Inbox) put(id string, m *state.Meta, version int64) {
	c := &Card{ID: id, Owner: m.Owner, Phase: m.Phase(), Need: m.Need(), Updated: m.Updated, title: m.Title, project: m.Project(), version: version}
	if old := b.index.byID[id]; old != nil && old.title == m.Title {
		c.text = old.text
	} else {
		b.textless = append(b.textless, id)
	}
	b.index.put(c)
	delete(b.damaged, id)
	if delete(b.unread, id); m.Busy() && b.cfg.Recheck {
		b.unread[id] = true
	}
}

// drop removes the card of a session that could not be read. Unless it is gone, each search tries it again.
func (b *Inbox) drop(ctx context.Context, id string, why error) {
	b.index.remove(id)
	if errors.Is(why, store.ErrNotFound) {
		delete(b.unread, id)
		delete(b.damaged, id)
		return
	}
	head, _ := b.cfg.Store.Head(ctx, id) // the damage may hide the owner too
	b.damaged[id], b.unread[id] = head.Owner, true
}

// readTexts gives the last few of textless their texts. It reads them together, since each may wait for a disk or a database.
func (b *Inbox) readTexts(ctx context.Context) error {
	const atOnce = 8
	rest := max(0, len(b.textless)-atOnce)
	ids := b.textless[rest:]
	var (
		texts   [atOnce]text
		errs    [atOnce]error
		readers sync.WaitGroup
	)
	for i, id := range ids {
		if c := b.index.byID[id]; c != nil {
			readers.Go(func() {
				var task string
				task, errs[i] = state.ReadTask(ctx, b.cfg.Store, id, c.title)
				texts[i] = textOf(task, c.project)
			})
		}
	}
	if readers.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for i, id := range ids {
		if errs[i] != nil {
			b.drop(ctx, id, errs[i])
		} else if c := b.index.byID[id]; c != nil {
			b.index.setText(c, texts[i])
		}
	}
	b.textless = b.textless[:rest]
	return nil
}
