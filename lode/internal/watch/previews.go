// Package watch shows a session to those who follow it: its log, and ahead of
// that the reply being written and the calls under way.
package watch

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lode-agent/lode/provider"
)

// Progress is word of a call that is under way. Package lode documents it.
type Progress struct {
	Stage  Stage
	Call   provider.Call
	Task   string
	Output string
	Result *provider.Result
}

// A Stage says what a [Progress] tells of.
type Stage string

// The stages.
const (
	Started Stage = "started"
	Output  Stage = "output"
	Ended   Stage = "ended"
)

// What a session keeps for its watchers.
const (
	maxProgress    = 256
	maxOutputBytes = 64 << 10
)

// Watchers are those of an engine's sessions. The zero value has none. It is safe for concurrent use.
type Watchers struct {
	progress atomic.Int64 // numbers each Progress

	mu    sync.Mutex
	count map[string]int
}

// Add counts a watcher of a session, until the result is called.
func (w *Watchers) Add(id string) (done func()) {
	w.adjust(id, 1)
	return func() { w.adjust(id, -1) }
}

func (w *Watchers) adjust(id string, more int) (count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.count == nil {
		w.count = map[string]int{}
	}
	count = w.count[id] + more
	if w.count[id] = count; count == 0 {
		delete(w.count, id)
	}
	return count
}

// Previews are what a session's watchers see ahead of its log. The session's lock guards them.
type Previews struct {
	draft  []provider.Delta // the reply being streamed
	drafts int              // tells one draft from the next

	progress []placedProgress
	settled  int64 // the number of the last progress that an entry has superseded
}

type placedProgress struct {
	Progress
	number  int64 // rises over all of an engine's sessions
	entries int   // the length of the log then
}

// Clone returns p as it is now, to be read without the lock.
func (p *Previews) Clone() Previews {
	c := *p
	c.progress = slices.Clone(p.progress)
	return c
}

// ExtendDraft adds to the reply being written.
func (p *Previews) ExtendDraft(piece provider.Delta) { p.draft = append(p.draft, piece) }

// DropDraft is for when that reply is over.
func (p *Previews) DropDraft() { p.draft, p.drafts = nil, p.drafts+1 }

// Report adds word that came when the log had so many entries. The oldest output makes room first.
func (p *Previews) Report(w *Watchers, word Progress, entries int) {
	p.progress = append(p.progress, placedProgress{word, w.progress.Add(1), entries})
	size := 0
	for _, kept := range p.progress {
		size += len(kept.Output)
	}
	for size > maxOutputBytes || len(p.progress) > maxProgress {
		i := max(0, slices.IndexFunc(p.progress, func(p placedProgress) bool { return p.Stage == Output }))
		size -= len(p.progress[i].Output)
		p.progress = slices.Delete(p.progress, i, i+1)
	}
}

// Settle is for when results have reached the log of the session id.
func (p *Previews) Settle(w *Watchers, id string) {
	p.settled = w.progress.Load()
	if w.adjust(id, 0) == 0 {
		p.progress = nil
	}
}
