package lode

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/lode-agent/lode/lode/internal/briefing"
	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/watch"
	"github.com/lode-agent/lode/provider"
)

// sessionLog is a session's log as the loop sees it, and its account as the budget does.
type sessionLog struct{ *loadedSession }

func (l sessionLog) Items(ctx context.Context, from int) ([]loop.Item, error) {
	entries, err := l.entries(ctx, from, l.snapshot().Entries)
	return state.ItemsOf(entries), err
}

func (l sessionLog) Add(item loop.Item, sync bool) error { return l.record(state.EntryOf(item), !sync) }

func (l sessionLog) Briefings() []loop.Briefing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Session.Briefings
}

// Brief needs no sync of its own: it matters only once a reply follows it.
func (l sessionLog) Brief(b loop.Briefing) error {
	return l.update(func(t *transaction) error {
		b.Entries = t.Meta.Entries
		t.AppendOnly, t.Lazy = true, true
		t.Note(state.Note{Briefing: &b})
		return nil
	})
}

func (l sessionLog) Image(ctx context.Context, id string) ([]byte, error) {
	image, err := (&Session{l.engine, l.id}).Image(ctx, id)
	return image.Data, err
}

// sessionModel marks each request as a session's, and can show its replies to
// watchers as they are written.
type sessionModel struct {
	provider.Model
	session *loadedSession
	preview bool
}

func (m sessionModel) Spools(provider.Model) bool { return provider.TakesSpool(m.Model) }

func (m sessionModel) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	r, preview := m.session, m.preview && !req.Summary
	marked := *req
	r.mu.Lock()
	marked.Session, marked.Turn = r.id, r.Turns
	r.mu.Unlock()
	return func(yield func(provider.Delta, error) bool) {
		if preview {
			defer r.preview((*watch.Previews).DropDraft)
		}
		for delta, err := range m.Model.Stream(ctx, &marked) {
			if retry := delta.Retry; retry != nil {
				r.logger.Warn("retrying a model call", "attempt", retry.Attempt, "wait", retry.Wait, "error", retry.Cause)
			}
			if preview && err == nil && delta.Reply == nil {
				r.preview(func(p *watch.Previews) { p.ExtendDraft(delta) })
			}
			if !yield(delta, err) {
				return
			}
		}
	}
}

// instructions returns what the model should know now. What sessions have in
// common comes first, for the providers' caches.
func (r *run) instructions(ctx context.Context) (loop.Instructions, error) {
	parts := []loop.Part{{Name: "general instructions", Text: r.engine.cfg.Instructions}}
	for _, kit := range r.dispatcher.kits {
		if kit.Prompt != nil {
			text, err := kit.Prompt(ctx)
			if err != nil {
				return loop.Instructions{}, fmt.Errorf("make the system prompt: %w", err)
			}
			parts = append(parts, loop.Part{Name: kit.name + " instructions", Text: text})
		}
	}
	parts = append(parts, loop.Part{Name: "your role", Text: r.dispatcher.agent.Instructions})
	ws := r.dispatcher.files.Workspace()
	if ws != nil {
		m := r.snapshot()
		parts = append(parts, briefing.Workplace(ws, m.Source, m.Workspace.RemoteHead)...)
	}
	parts = slices.DeleteFunc(parts, func(part loop.Part) bool { return part.Text == "" })
	return loop.Instructions{Agent: r.dispatcher.agent.Name, Parts: parts, NameTools: ws != nil}, nil
}

// topics returns what the model is told only once it touches the files concerned.
func (r *run) topics() loop.Topics {
	if ws := r.dispatcher.files.Workspace(); ws != nil {
		return briefing.Nested(ws)
	}
	return nil
}
