package lode

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/lode-agent/lode/provider"
)

// history is the conversation as the model sees it. It follows the log, entry
// by entry, and never goes back: a message, once made, keeps its encoding.
//
// It also mends what the log may hold but a provider would refuse, such as a
// call without a result. The log itself stays as it is.
type history struct {
	next  int // the index of the first entry not yet seen
	turns int // replies in the whole log

	messages []*provider.Message
	spans    []span // one for each message
	summary  string // what messages[0] holds, if there has been a compaction

	ids  map[string]bool // of every call so far
	open []provider.Call // the last reply's calls as logged, until their results come

	// The context's size is measured tokens, as of the last reply that reported
	// its usage, plus the characters that came after.
	tokens, chars int

	tasks       []span // the first message of each run
	expectsTask bool
}

// A span places a message in the log.
type span struct {
	index int
	chars int
}

func (h *history) catchUp(log []Entry) {
	for ; h.next < len(log); h.next++ {
		switch e := &log[h.next]; e.Type {
		case EntryUser:
			h.closeCalls(nil)
			h.add(&provider.Message{Role: provider.RoleUser, Text: e.Text})
			if h.expectsTask {
				h.tasks, h.expectsTask = append(h.tasks, h.spans[len(h.spans)-1]), false
			}
		case EntryAssistant:
			h.closeCalls(nil)
			h.addReply(e)
		case EntryTask:
			h.turns++
		case EntryResults:
			h.closeCalls(e.Results)
		case EntryCompaction:
			h.fold(log, e)
		case EntryEvent:
			h.expectsTask = h.expectsTask || e.Kind == EventRunStarted
		}
	}
}

func (h *history) add(m *provider.Message) {
	chars := sizeOf(m)
	h.messages, h.spans = append(h.messages, m), append(h.spans, span{h.next, chars})
	h.chars += chars
}

func (h *history) addReply(e *Entry) {
	calls := h.identify(e.Calls)
	if h.ids == nil {
		h.ids = make(map[string]bool)
	}
	for _, call := range calls {
		h.ids[call.ID] = true
	}
	h.add(&provider.Message{Role: provider.RoleAssistant, Text: e.Text, Calls: calls, Model: e.Model, Replay: e.Replay})
	h.open = e.Calls
	h.turns++
	if total := e.Usage.Total(); total > 0 {
		h.tokens, h.chars = total, 0
	}
}

// identify returns the next reply's calls, each with an id that no other has.
// A replacement depends only on the call's place in the log.
func (h *history) identify(calls []provider.Call) []provider.Call {
	calls = slices.Clone(calls)
	for i := range calls {
		taken := func(id string) bool {
			return id == "" || h.ids[id] || slices.ContainsFunc(calls[:i], func(c provider.Call) bool { return c.ID == id })
		}
		for n := 0; taken(calls[i].ID); n++ {
			calls[i].ID = fmt.Sprintf("lode_%d_%d_%d", h.turns, i, n)
		}
	}
	return calls
}

// closeCalls gives each open call exactly one result, and drops those of no call.
func (h *history) closeCalls(logged []provider.Result) {
	if len(h.open) == 0 {
		return
	}
	logged = slices.Clone(logged)
	calls := h.messages[len(h.messages)-1].Calls
	results := make([]provider.Result, len(calls))
	for i, call := range calls {
		results[i] = failure(call, outcomeUnknown)
		if at := slices.IndexFunc(logged, func(r provider.Result) bool { return r.ID == h.open[i].ID }); at >= 0 {
			results[i].Content, results[i].IsError = logged[at].Content, logged[at].IsError
			logged = slices.Delete(logged, at, at+1)
		}
	}
	h.open = nil
	h.add(&provider.Message{Role: provider.RoleTool, Results: results})
}

// fold replaces the messages before a compaction's cut with its summary.
func (h *history) fold(log []Entry, compaction *Entry) {
	h.closeCalls(nil)
	kept := 0
	for kept < len(h.spans) && (h.spans[kept].index < compaction.FirstKept || h.messages[kept].Role == provider.RoleTool) {
		kept++
	}
	var tasks []string
	for _, task := range h.tasks {
		if task.index < compaction.FirstKept {
			tasks = append(tasks, log[task.index].Text)
		}
	}
	summary := &provider.Message{Role: provider.RoleUser, Text: summaryMessage(compaction.Summary, tasks)}
	h.messages = slices.Concat([]*provider.Message{summary}, h.messages[kept:])
	h.spans = slices.Concat([]span{{-1, sizeOf(summary)}}, h.spans[kept:])
	h.summary = compaction.Summary
	h.tokens, h.chars = 0, h.charsFrom(0) // the last usage counted what is now gone
}

func (h *history) charsFrom(message int) (chars int) {
	for _, s := range h.spans[message:] {
		chars += s.chars
	}
	return chars
}

// estimate returns about how many tokens the conversation takes.
func (h *history) estimate() int { return h.tokens + h.chars/charsPerToken }

func sizeOf(m *provider.Message) int {
	const resultOverhead = 32
	size := utf8.RuneCountInString(m.Text)
	for _, call := range m.Calls {
		size += len(call.Name) + utf8.RuneCountInString(call.Arguments)
	}
	for _, result := range m.Results {
		size += resultOverhead + utf8.RuneCountInString(result.Content)
	}
	if m.Replay != nil {
		for _, item := range m.Replay.Items {
			size += utf8.RuneCountInString(item)
		}
	}
	return size
}
