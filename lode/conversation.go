package lode

import (
	"context"
	"iter"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/provider"
)

// sessionLog is a session's log as the loop sees it.
type sessionLog struct{ *loadedSession }

func (l sessionLog) Items(from int) []loop.Item { return itemsOf(l.log()[from:]) }

func (l sessionLog) Add(item loop.Item, sync bool) error { return l.record(entryOf(item), !sync) }

func (l sessionLog) Briefings() []loop.Briefing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.briefings
}

// Brief needs no sync of its own: it matters only once a reply follows it.
func (l sessionLog) Brief(b loop.Briefing) error {
	return l.update(func(t *transaction) error {
		b.Entries = t.meta.Entries
		t.appendOnly, t.lazy, t.notes = true, true, []note{{Briefing: &b}}
		return nil
	})
}

func (l sessionLog) Image(ctx context.Context, id string) ([]byte, error) {
	image, err := (&Session{l.engine, l.id}).Image(ctx, id)
	return image.Data, err
}

func (l sessionLog) Charge(u provider.Usage, price *provider.Price) error { return l.charge(u, price) }

func itemsOf(entries []Entry) []loop.Item {
	items := make([]loop.Item, len(entries))
	for i, e := range entries {
		switch item := &items[i]; {
		case e.Type == EntryUser:
			item.User, item.Images = e.Text, e.Images
		case e.Type == EntryAssistant:
			item.Reply = &loop.Reply{Reply: provider.Reply{Text: e.Text, Calls: e.Calls, Usage: e.Usage, Replay: e.Replay}, Model: e.Model}
		case e.Type == EntryResults:
			item.Results = orEmpty(e.Results)
		case e.Type == EntryCompaction:
			item.Summary = &loop.Summary{Text: e.Summary, FirstKept: e.FirstKept}
		case e.Kind == EventImagesDropped:
			item.Drop = loop.DropSeen
		case e.Kind == EventImagesRefused:
			item.Drop = loop.DropAll
		case e.Kind == EventRunStarted:
			item.NewTask = true
		case e.Kind == EventPublishRecovered, e.Kind == EventBranchMoved, e.Kind == EventBranchUnmerged:
			item.News = e.Detail
		}
	}
	return items
}

func entryOf(item loop.Item) Entry {
	switch r, s := item.Reply, item.Summary; {
	case r != nil:
		return Entry{
			Type: EntryAssistant, Text: r.Text, Commentary: r.Commentary, Calls: r.Calls,
			Usage: r.Usage, USD: r.USD, Stop: r.Stop, Model: r.Model, Replay: r.Replay,
		}
	case s != nil:
		return Entry{Type: EntryCompaction, Summary: s.Text, FirstKept: s.FirstKept, TokensBefore: s.TokensBefore, Usage: s.Usage, USD: s.USD}
	case item.Drop == loop.DropSeen:
		return event(EventImagesDropped, "Earlier images are no longer sent to the model.")
	case item.Drop == loop.DropAll:
		return event(EventImagesRefused, "The model's server refused a request with images, so they are no longer sent.")
	case item.Results != nil:
		return Entry{Type: EntryResults, Results: item.Results}
	}
	return userEntry(item.User)
}

// sessionModel marks each request as a session's, and can show its replies to
// watchers as they are written.
type sessionModel struct {
	provider.Model
	session *loadedSession
	preview bool
}

func (m sessionModel) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	r, preview := m.session, m.preview && !req.Summary
	marked := *req
	r.mu.Lock()
	marked.Session, marked.Turn = r.id, r.turns
	r.mu.Unlock()
	return func(yield func(provider.Delta, error) bool) {
		if preview {
			defer r.dropDraft()
		}
		for delta, err := range m.Model.Stream(ctx, &marked) {
			if preview && err == nil && delta.Reply == nil {
				r.extendDraft(delta)
			}
			if !yield(delta, err) {
				return
			}
		}
	}
}
