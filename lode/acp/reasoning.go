package acp

import (
	"context"
	"iter"
	"strings"
	"sync"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// reasoning keeps that of a session's replies until they are shown. The log does
// not have it, and a watcher misses whatever comes just before a reply's end.
type reasoning struct {
	mu      sync.Mutex
	replies []string // the oldest first
}

func (r *reasoning) toolkit() lode.Toolkit {
	return lode.Toolkit{Name: "editor", Open: func(context.Context, *lode.Env) (*lode.Kit, error) {
		return &lode.Kit{Hooks: lode.Hooks{
			Model:         func(m provider.Model) provider.Model { return recordedModel{m, r} },
			ReportsWrites: true,
		}}, nil
	}}
}

func (r *reasoning) add(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replies = append(r.replies, text)
}

// take returns that of the next reply.
func (r *reasoning) take() (text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.replies) > 0 {
		text, r.replies = r.replies[0], r.replies[1:]
	}
	return text
}

// reset drops that of replies which never reached the log.
func (r *reasoning) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replies = nil
}

type recordedModel struct {
	provider.Model
	record *reasoning
}

func (m recordedModel) Spools(provider.Model) bool { return provider.TakesSpool(m.Model) }

func (m recordedModel) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	if subagent := tool.OriginOf(ctx).Call != ""; subagent || req.Summary {
		return m.Model.Stream(ctx, req)
	}
	return func(yield func(provider.Delta, error) bool) {
		var text strings.Builder
		for delta, err := range m.Model.Stream(ctx, req) {
			text.WriteString(delta.Reasoning)
			if delta.Retry != nil {
				text.Reset()
			} else if delta.Reply != nil {
				m.record.add(text.String())
			}
			if !yield(delta, err) {
				return
			}
		}
	}
}
