package lode

import (
	"github.com/lode-agent/lode/lode/internal/watch"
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
type CallStage = watch.Stage

// The stages. A call that is denied or invalid has none.
const (
	CallStarted CallStage = watch.Started
	CallOutput  CallStage = watch.Output // more of what it has written to [tool.Output]
	CallEnded   CallStage = watch.Ended
)

// preview changes what watchers see ahead of the log.
func (r *loadedSession) preview(change func(*watch.Previews)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.previews)
	r.notify()
}

func (r *loadedSession) report(p Progress) {
	r.preview(func(all *watch.Previews) { all.Report(&r.engine.watchers, watch.Progress(p), r.Meta.Entries) })
}
