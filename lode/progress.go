package lode

import (
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/lode-agent/lode/provider"
)

// Progress is word of a call that is under way. It is a preview, which the log
// does not keep: a slow reader may miss some, and gets the result in an entry.
type Progress struct {
	Stage CallStage     `json:"stage"`
	Call  provider.Call `json:"call"` // without its arguments, except at the start
	// Task is the id of the call that made the sub-agent, if this call is one's.
	Task   string           `json:"task,omitzero"`
	Output string           `json:"output,omitzero"` // with CallOutput
	Result *provider.Result `json:"result,omitzero"` // with CallEnded
}

// A CallStage says what a [Progress] tells of.
type CallStage string

// The stages. A call that is denied or invalid has none.
const (
	CallStarted CallStage = "started"
	CallOutput  CallStage = "output" // more of what it has written to [tool.Output]
	CallEnded   CallStage = "ended"
)

// What a session keeps for its watchers.
const (
	maxProgress    = 256
	maxOutputBytes = 64 << 10
)

// previews are what watchers see ahead of the log. They are guarded by the loaded session's mu.
type previews struct {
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

func (r *loadedSession) extendDraft(piece provider.Delta) {
	if retry := piece.Retry; retry != nil {
		r.logger.Warn("retrying a model call", "attempt", retry.Attempt, "wait", retry.Wait, "error", retry.Cause)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draft = append(r.draft, piece)
	r.notify()
}

func (r *loadedSession) dropDraft() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draft = nil
	r.drafts++
}

// report shows p to watchers. The oldest output makes room first.
func (r *loadedSession) report(p Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = append(r.progress, placedProgress{p, r.engine.progress.Add(1), len(r.entries)})
	size := 0
	for _, kept := range r.progress {
		size += len(kept.Output)
	}
	for size > maxOutputBytes || len(r.progress) > maxProgress {
		i := max(0, slices.IndexFunc(r.progress, func(p placedProgress) bool { return p.Stage == CallOutput }))
		size -= len(r.progress[i].Output)
		r.progress = slices.Delete(r.progress, i, i+1)
	}
	r.notify()
}

// settleProgress is for when results have reached the log. The caller holds r.mu.
func (r *loadedSession) settleProgress() {
	r.settled = r.engine.progress.Load()
	if !r.engine.isWatched(r.id) {
		r.progress = nil
	}
}

// outputInterval is the least time between two reports of a call's output.
const outputInterval = 50 * time.Millisecond

// callOutput reports the end of what a call writes, in whole characters. However
// fast that comes, it copies only what watchers could read.
type callOutput struct {
	session *loadedSession
	of      Progress

	mu      sync.Mutex
	pending []byte
	timer   *time.Timer // set while more output must wait
	closed  bool
}

func (o *callOutput) Write(p []byte) (int, error) {
	const most = maxOutputBytes / 2
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return len(p), nil
	}
	added := p[max(0, len(p)-most):]
	o.pending = append(slices.Delete(o.pending, 0, max(0, len(o.pending)+len(added)-most)), added...)
	if o.timer == nil {
		o.flush()
		o.timer = time.AfterFunc(outputInterval, o.tick)
	}
	return len(p), nil
}

func (o *callOutput) tick() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed && o.flush() {
		o.timer.Reset(outputInterval)
	} else {
		o.timer = nil
	}
}

// close reports what is left, ahead of the call's end.
func (o *callOutput) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	if o.timer != nil {
		o.timer.Stop()
	}
	o.flush()
}

// flush keeps back half a character, and reports whether there was more than that.
func (o *callOutput) flush() bool {
	end := len(o.pending)
	for i := max(0, end-utf8.UTFMax+1); i < end; i++ {
		if !utf8.FullRune(o.pending[i:]) {
			end = i
		}
	}
	if end > 0 {
		o.of.Output = strings.ToValidUTF8(string(o.pending[:end]), "\uFFFD")
		o.session.report(o.of)
		o.pending = slices.Delete(o.pending, 0, end)
	}
	return end > 0
}
