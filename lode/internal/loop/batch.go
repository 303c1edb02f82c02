package loop

import (
	"slices"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// What the model reads in place of a result.
const (
	outcomeUnknown = "(interrupted, outcome unknown: this call had started when lode stopped, " +
		"and was not run again; check its effect before you repeat it)"
	cutOffCall = "(not run: your reply was cut off at the token limit, so its calls may be incomplete; " +
		"make them again, in smaller steps)"
)

// A Batch is the calls of one reply and how far each has come.
type Batch struct {
	Calls []provider.Call
	// Started marks the calls that may have had an effect.
	Started []bool
	Results []*provider.Result
	// Final says that a call has finished the task, as a reply with no calls would.
	Final bool
}

// NewBatch returns nil if there are no calls.
func NewBatch(calls []provider.Call) *Batch {
	if len(calls) == 0 {
		return nil
	}
	return &Batch{Calls: calls, Started: make([]bool, len(calls)), Results: make([]*provider.Result, len(calls))}
}

// done counts the calls, from the first, that have their results.
func (b *Batch) done() int {
	if i := slices.Index(b.Results, nil); i >= 0 {
		return i
	}
	return len(b.Results)
}

// EndsCleanly reports whether call i is the last of its reply, and none before it failed.
// Otherwise it was written without knowing something that the model has yet to read.
func (b *Batch) EndsCleanly(i int) bool {
	return i == len(b.Calls)-1 && !slices.ContainsFunc(b.Results[:i], func(r *provider.Result) bool { return r.IsError })
}

func (b *Batch) hadEffect() bool { return slices.Contains(b.Started, true) }

// Close returns one result for each call. The calls that never started get the given text.
func (b *Batch) Close(notRun string) []provider.Result {
	results := make([]provider.Result, len(b.Calls))
	for i, call := range b.Calls {
		switch {
		case b.Results[i] != nil:
			results[i] = *b.Results[i]
		case b.Started[i]:
			results[i] = UnknownResult(call)
		default:
			results[i] = ResultOf(call, tool.Result{Content: notRun, IsError: true})
		}
	}
	return results
}

// ResultOf returns r as the answer to call, as a log has it: its images have no data.
func ResultOf(call provider.Call, r tool.Result) provider.Result {
	images := slices.Clone(r.Images)
	for i := range images {
		images[i].Data = nil
	}
	return provider.Result{ID: call.ID, Name: call.Name, Content: r.Content, IsError: r.IsError, NativeID: call.NativeID, Images: images, Diff: r.Diff}
}

// UnknownResult answers a call that started and was cut off.
func UnknownResult(call provider.Call) provider.Result {
	return ResultOf(call, tool.Result{Content: outcomeUnknown, IsError: true})
}
