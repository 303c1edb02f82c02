package state

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider"
)

// An Entry is one item of a session's log.
type Entry struct {
	Index int       `json:"index"`
	Type  EntryType `json:"type"`
	Time  time.Time `json:"-"`

	Text       string            `json:"text"`
	Images     []provider.Image  `json:"images"`
	Calls      []provider.Call   `json:"calls"`
	Results    []provider.Result `json:"results"`
	Commentary string            `json:"commentary"`

	Usage  provider.Usage   `json:"usage"`
	USD    float64          `json:"usd"`
	Stop   string           `json:"stop"`
	Model  string           `json:"model"`
	Replay *provider.Replay `json:"replay"`

	Summary      string `json:"summary"`
	FirstKept    int    `json:"firstKept"`
	TokensBefore int    `json:"tokensBefore"`

	Kind   EventKind `json:"kind"`
	Detail string    `json:"detail"`

	Key      string            `json:"key"`
	Origin   string            `json:"origin"`
	Problems []wire.Problem    `json:"problems"`
	About    *wire.About       `json:"about"`
	Ended    []provider.Result `json:"ended"`
}

// An EntryType says what an [Entry] records.
type EntryType string

// The types of entry.
const (
	EntryUser       EntryType = "user"
	EntryAssistant  EntryType = "assistant"
	EntryResults    EntryType = "tool_results"
	EntryCompaction EntryType = "compaction"
	EntryEvent      EntryType = "event"
	EntryCall       EntryType = "call"
	EntryTask       EntryType = "task"
)

// An EventKind says what an event records.
type EventKind string

// The engine's own events.
const (
	EventRunStarted  EventKind = "run_started"
	EventFinished    EventKind = "run_finished"
	EventQuestion    EventKind = "user_question"
	EventAborted     EventKind = "aborted"
	EventOutOfFuel   EventKind = "out_of_fuel"
	EventOutOfBudget EventKind = "out_of_budget"
	EventError       EventKind = "error"
	EventInterrupted EventKind = "interrupted"

	EventCheckoutStarted  EventKind = "checkout_started"
	EventCheckoutReady    EventKind = "checkout_ready"
	EventCheckoutFailed   EventKind = "checkout_failed"
	EventPublishRecovered EventKind = "publish_recovered"
	EventBranchMoved      EventKind = "branch_moved"
	EventBranchUnmerged   EventKind = "branch_unmerged"
	EventCheckoutRenewed  EventKind = "checkout_renewed"
	EventUndone           EventKind = "undone"
	EventRedone           EventKind = "redone"

	EventApproval      EventKind = "approval"
	EventApprovalVoid  EventKind = "approval_void"
	EventCleared       EventKind = "cleared"
	EventForked        EventKind = "forked"
	EventModelChanged  EventKind = "model_changed"
	EventHostRefused   EventKind = "host_refused"
	EventImagesDropped EventKind = "images_dropped"
	EventImagesRefused EventKind = "images_refused"
)

// Reserved reports whether k is not for a hook to end a run with.
func Reserved(k EventKind) bool {
	switch k {
	case "", EventRunStarted, EventFinished, EventQuestion, EventAborted, EventOutOfFuel, EventError, EventInterrupted,
		EventCheckoutStarted, EventCheckoutReady, EventCheckoutFailed, EventPublishRecovered, EventApproval, EventApprovalVoid, EventForked, EventModelChanged,
		EventUndone, EventRedone, EventCleared,
		EventBranchMoved, EventBranchUnmerged, EventCheckoutRenewed, EventHostRefused, EventImagesDropped, EventImagesRefused:
		return true
	default:
		return false
	}
}

// Event returns the entry of an event.
func Event(kind EventKind, detail string) Entry {
	return Entry{Type: EntryEvent, Kind: kind, Detail: detail}
}

// UserEntry returns the entry of a message.
func UserEntry(text string) Entry { return Entry{Type: EntryUser, Text: text} }

// CallEntry returns the entry of a call that the session's model did not make.
func CallEntry(call provider.Call, result provider.Result) Entry {
	return Entry{Type: EntryCall, Calls: []provider.Call{call}, Results: []provider.Result{result}}
}

// IsStep reports whether e is a reply, of the session's model or of a sub-agent's.
func (e *Entry) IsStep() bool { return e.Type == EntryAssistant || e.Type == EntryTask }

// AllImages returns those of the message and of the results.
func (e *Entry) AllImages() (images []provider.Image) {
	images = append(images, e.Images...)
	for _, result := range e.Results {
		images = append(images, result.Images...)
	}
	return images
}

// size is about how many bytes of text e holds.
func (e *Entry) size() int {
	size := len(e.Text) + len(e.Summary) + len(e.Detail)
	for _, call := range e.Calls {
		size += len(call.Arguments)
	}
	for _, result := range slices.Concat(e.Results, e.Ended) {
		size += len(result.Content) + len(result.Diff)
	}
	if e.Replay != nil {
		for _, item := range e.Replay.Items {
			size += len(item)
		}
	}
	return size
}

// MarshalJSON encodes the fields that the entry's type uses, with the time in Unix milliseconds.
func (e Entry) MarshalJSON() ([]byte, error) { return e.encode(&e.Index) }

func (e *Entry) encode(index *int) ([]byte, error) {
	j := wire.Entry{Index: index, Type: string(e.Type), Time: e.Time.UnixMilli(), Commentary: e.Commentary, USD: e.USD}
	switch e.Type {
	case EntryUser:
		j.Text, j.Images, j.Key, j.Origin, j.Problems = &e.Text, e.Images, e.Key, e.Origin, e.Problems
	case EntryAssistant:
		j.Text, j.Calls, j.Usage = &e.Text, wire.OrEmpty(e.Calls), &e.Usage
		j.Stop, j.Model, j.Replay = &e.Stop, &e.Model, &e.Replay
	case EntryResults:
		j.Results = wire.OrEmpty(e.Results)
	case EntryCompaction:
		j.Summary, j.FirstKept, j.TokensBefore, j.Usage = &e.Summary, &e.FirstKept, &e.TokensBefore, &e.Usage
	case EntryEvent:
		j.Kind, j.Detail, j.About, j.Ended = string(e.Kind), &e.Detail, e.About, e.Ended
	case EntryTask:
		j.Text, j.Usage, j.Model = &e.Text, &e.Usage, &e.Model
	case EntryCall:
		j.Calls, j.Results = e.Calls, e.Results
	}
	return wire.Compact(j)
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

func decodeEntry(data []byte, index int) (e Entry, err error) {
	if err := e.UnmarshalJSON(data); err != nil {
		return e, fmt.Errorf("entry %d: %w", index, err)
	}
	e.Index = index
	return e, nil
}
