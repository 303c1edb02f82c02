package live

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/lode-agent/lode/tool/lean/internal/brief"
)

const (
	maxDiagnostics = 1000   // of each severity that are kept; all are counted
	maxTextRunes   = 12_000 // of any one text from Lean
	maxNotices     = 64     // that wait for an observer

	// A worker whose imports failed still answers, and a dead one does not.
	// Nothing else tells them apart.
	fatalGrace = 10 * time.Second
)

// A report is what Lean has said of a revision so far.
type report struct {
	diagnostics []Diagnostic
	counts      Counts
	published   bool // diagnostics have come, if only an empty list
	fatal       bool // the imports failed, or the worker died
	checked     bool // Lean has finished
	republished signal
	observers   map[chan Notice]bool
}

type observerKey struct{}

// WithObserver returns a context whose calls tell observe how checking goes.
// The notices of one call come in order, and none after it returns. An observer
// that falls behind misses some, so only the call's result is final.
func WithObserver(ctx context.Context, observe func(Notice)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

// observe passes r's notices to the observer of ctx, until stop.
func (r *revision) observe(ctx context.Context) (stop func()) {
	observer, _ := ctx.Value(observerKey{}).(func(Notice))
	if observer == nil {
		return func() {}
	}
	mu, notices := &r.proc.server.mu, make(chan Notice, maxNotices)
	var relay sync.WaitGroup
	relay.Go(func() {
		for notice := range notices {
			observer(notice)
		}
	})
	mu.Lock()
	defer mu.Unlock()
	if r.observers == nil {
		r.observers = map[chan Notice]bool{}
	}
	r.observers[notices] = true
	return func() {
		mu.Lock()
		delete(r.observers, notices)
		mu.Unlock()
		close(notices)
		relay.Wait()
	}
}

func (r *revision) tell(notice Notice) {
	notice.Path, notice.Version = r.path, r.version
	for observer := range r.observers {
		select {
		case observer <- notice:
		default:
		}
	}
}

// notified files what the server says under the revision that it is about.
func (p *process) notified(method string, params json.RawMessage) {
	switch method {
	case "textDocument/publishDiagnostics":
		var n publishParams
		err := json.Unmarshal(params, &n)
		p.update(n.documentID, func(r *revision) {
			if err != nil {
				r.crashedLocked() // the list may have held errors
				return
			}
			r.publish(n)
		})
	case "$/lean/fileProgress":
		var n progressParams
		if json.Unmarshal(params, &n) == nil {
			p.update(n.TextDocument, func(r *revision) { r.progress(n) })
		}
	}
}

func (p *process) update(id documentID, change func(*revision)) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	if doc := p.docs[uriFile(id.URI)]; doc != nil && doc.rev.version == id.Version {
		change(doc.rev)
	}
}

func (r *revision) publish(n publishParams) {
	if !n.IsIncremental {
		r.diagnostics, r.counts = nil, Counts{}
	}
	r.published = true
	r.republished.broadcast()
	for _, raw := range n.Diagnostics {
		if d := raw.diagnostic(); r.counts.add(d) <= maxDiagnostics {
			r.diagnostics = append(r.diagnostics, d)
		}
	}
	if len(r.observers) > 0 {
		r.tell(Notice{Kind: NoticeDiagnostics, Diagnostics: append([]Diagnostic{}, r.diagnostics...)})
	}
}

func (r *revision) progress(n progressParams) {
	const fatalError = 2
	lines := r.text.position(len(r.text)).Line + 1
	line := lines
	for _, part := range n.Processing {
		line = max(0, min(line, part.Range.Start.Line))
		if part.Kind == fatalError {
			r.failed()
		}
	}
	r.tell(Notice{Kind: NoticeProgress, Line: line, Lines: lines})
}

func (r *revision) failed() {
	if r.checked {
		r.crashedLocked()
	} else if !r.fatal {
		timer := time.AfterFunc(fatalGrace, func() {
			r.proc.update(documentID{URI: r.uri, Version: r.version}, func(r *revision) {
				if !r.checked {
					r.crashedLocked()
				}
			})
		})
		context.AfterFunc(r.ctx, func() { timer.Stop() })
	}
	r.fatal = true
}

// clip bounds a text from Lean.
func clip(s string) string { return brief.Text(s, maxTextRunes) }
