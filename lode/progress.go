package lode

import (
	"slices"
	"strings"
	"sync"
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

// callOutput reports what a call writes, in whole characters.
type callOutput struct {
	session *loadedSession
	of      Progress
	mu      sync.Mutex
	partial []byte
}

func (o *callOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := slices.Concat(o.partial, p[max(0, len(p)-maxOutputBytes/2):])
	end := len(text)
	for i := max(0, end-utf8.UTFMax+1); i < end; i++ {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			end = i
		}
	}
	o.partial = slices.Clone(text[end:])
	if end > 0 {
		o.of.Output = strings.ToValidUTF8(string(text[:end]), "\uFFFD")
		o.session.report(o.of)
	}
	return len(p), nil
}
