package lode

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider"
)

// An Entry is one item of a session's log. Its Type says which of the other
// fields it uses. Entries share their slices, which must not be changed.
type Entry struct {
	Index int       `json:"index"` // the position in the log, from 0
	Type  EntryType `json:"type"`
	Time  time.Time `json:"-"` // to the millisecond

	Text    string            `json:"text"`
	Images  []Image           `json:"images"` // without their data: see [Session.Image]
	Calls   []provider.Call   `json:"calls"`
	Results []provider.Result `json:"results"`
	// Commentary is what a model said about its calls among its reasoning, in place of Text.
	Commentary string `json:"commentary"`

	Usage  provider.Usage   `json:"usage"`
	USD    float64          `json:"usd"` // what Usage cost, if the price was known
	Stop   string           `json:"stop"`
	Model  string           `json:"model"`
	Replay *provider.Replay `json:"replay"`

	Summary      string `json:"summary"`
	FirstKept    int    `json:"firstKept"` // the index of the first entry that Summary does not replace
	TokensBefore int    `json:"tokensBefore"`

	Kind   EventKind `json:"kind"`
	Detail string    `json:"detail"`
}

// An EntryType says what an [Entry] records. Later versions may add more.
type EntryType string

// The types of entry, and the fields that each uses.
const (
	EntryUser       EntryType = "user"         // Text, Images
	EntryAssistant  EntryType = "assistant"    // Text, Commentary, Calls, Usage, USD, Stop, Model, Replay
	EntryResults    EntryType = "tool_results" // Results: one for each call of the last reply, in order
	EntryCompaction EntryType = "compaction"   // Summary, FirstKept, TokensBefore, Usage, USD
	EntryEvent      EntryType = "event"        // Kind, Detail
	EntryCall       EntryType = "call"         // Calls, Results: one call by [Session.Call] or a sub-agent, which the model does not see
	EntryTask       EntryType = "task"         // Text, Usage, USD, Model: a sub-agent's reply, which the model does not see
)

// An EventKind says what an event records. Hooks and toolkits add their own.
type EventKind string

// The engine's own events.
const (
	EventRunStarted  EventKind = "run_started"
	EventFinished    EventKind = "run_finished"
	EventQuestion    EventKind = "user_question" // nothing more happens until [Session.Answer]
	EventAborted     EventKind = "aborted"
	EventOutOfFuel   EventKind = "out_of_fuel"
	EventError       EventKind = "error"
	EventInterrupted EventKind = "interrupted" // the engine closed or died during the run

	EventCheckoutStarted  EventKind = "checkout_started"
	EventCheckoutReady    EventKind = "checkout_ready"
	EventCheckoutFailed   EventKind = "checkout_failed"
	EventPublishRecovered EventKind = "publish_recovered" // a push that a crash cut off had landed
)

// reserved reports whether k is not for a hook to end a run with.
func (k EventKind) reserved() bool {
	switch k {
	case "", EventRunStarted, EventFinished, EventQuestion, EventAborted, EventOutOfFuel, EventError, EventInterrupted,
		EventCheckoutStarted, EventCheckoutReady, EventCheckoutFailed, EventPublishRecovered, EventApproval, EventForked, EventModelChanged,
		EventBranchMoved, EventBranchUnmerged, EventHostRefused, EventImagesDropped, EventImagesRefused:
		return true
	}
	return false
}

func (e *Entry) isStep() bool { return e.Type == EntryAssistant || e.Type == EntryTask }

func event(kind EventKind, detail string) Entry {
	return Entry{Type: EntryEvent, Kind: kind, Detail: detail}
}

func userEntry(text string) Entry { return Entry{Type: EntryUser, Text: text} }

// MarshalJSON encodes the fields that the entry's type uses, with the time in
// Unix milliseconds.
func (e Entry) MarshalJSON() ([]byte, error) { return e.encode(&e.Index) }

func (e *Entry) encode(index *int) ([]byte, error) {
	j := wire.Entry{Index: index, Type: string(e.Type), Time: e.Time.UnixMilli(), Commentary: e.Commentary, USD: e.USD}
	switch e.Type {
	case EntryUser:
		j.Text, j.Images = &e.Text, e.Images
	case EntryAssistant:
		j.Text, j.Calls, j.Usage = &e.Text, orEmpty(e.Calls), &e.Usage
		j.Stop, j.Model, j.Replay = &e.Stop, &e.Model, &e.Replay
	case EntryResults:
		j.Results = orEmpty(e.Results)
	case EntryCompaction:
		j.Summary, j.FirstKept, j.TokensBefore, j.Usage = &e.Summary, &e.FirstKept, &e.TokensBefore, &e.Usage
	case EntryEvent:
		j.Kind, j.Detail = string(e.Kind), &e.Detail
	case EntryTask:
		j.Text, j.Usage, j.Model = &e.Text, &e.Usage, &e.Model
	case EntryCall:
		j.Calls, j.Results = e.Calls, e.Results
	}
	return marshal(j)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Entry) UnmarshalJSON(data []byte) error {
	type plain Entry
	j := struct {
		*plain
		Time int64 `json:"time"`
	}{plain: (*plain)(e)}
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	e.Time = time.UnixMilli(j.Time)
	if len(e.Calls) == 0 {
		e.Calls = nil // as it was before it was stored
	}
	return nil
}

// marshal is json.Marshal without the HTML escapes, which make code hard to read.
func marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// orEmpty returns a slice that encodes as [], not null.
func orEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}
