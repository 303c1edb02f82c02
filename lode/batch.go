package lode

import (
	"slices"

	"github.com/lode-agent/lode/provider"
)

// What the model reads in place of a result.
const (
	outcomeUnknown = "(interrupted, outcome unknown: this call had started when lode stopped, " +
		"and was not run again; check its effect before you repeat it)"
	cutOffCall = "(not run: your reply was cut off at the token limit, so its calls may be incomplete; " +
		"make them again, in smaller steps)"
)

// notRun explains to the model why a run that ended so left a call without a result.
func notRun(reason EventKind) string {
	switch reason {
	case EventAborted:
		return "(aborted by the user)"
	case EventQuestion:
		return "(not run: work is paused until the user answers your question)"
	}
	return "(interrupted: the run ended first, and this call had no effect)"
}

// A batch is the calls of one reply and how far each has come.
type batch struct {
	calls   []provider.Call
	started []bool
	results []*provider.Result
}

// newBatch returns nil if there are no calls.
func newBatch(calls []provider.Call) *batch {
	if len(calls) == 0 {
		return nil
	}
	return &batch{calls, make([]bool, len(calls)), make([]*provider.Result, len(calls))}
}

func (b *batch) replay(n note) {
	for i, call := range b.calls {
		if call.ID == n.Started {
			b.started[i] = true
		}
		if n.Done != nil && call.ID == n.Done.ID {
			b.results[i] = n.Done
		}
	}
}

// done counts the calls, from the first, that have their results.
func (b *batch) done() int {
	if i := slices.Index(b.results, nil); i >= 0 {
		return i
	}
	return len(b.results)
}

// hadEffect reports whether any call that can have an effect has started.
func (b *batch) hadEffect() bool { return slices.Contains(b.started, true) }

// entry returns the entry with one result for each call. The calls that never
// started get the given text.
func (b *batch) entry(notRun string) Entry {
	results := make([]provider.Result, len(b.calls))
	for i, call := range b.calls {
		switch {
		case b.results[i] != nil:
			results[i] = *b.results[i]
		case b.started[i]:
			results[i] = failure(call, outcomeUnknown)
		default:
			results[i] = failure(call, notRun)
		}
	}
	return Entry{Type: EntryResults, Results: results}
}

func resultOf(call provider.Call, r ToolResult) provider.Result {
	return provider.Result{ID: call.ID, Name: call.Name, Content: r.Content, IsError: r.IsError, NativeID: call.NativeID}
}

func failure(call provider.Call, why string) provider.Result {
	return resultOf(call, ToolResult{Content: why, IsError: true})
}
