package lode

import (
	"time"

	"github.com/lode-agent/lode/lode/internal/state"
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

	Key string `json:"key"` // the [Message.Key]
	// Origin is empty for the user's own message, and [OriginEngine] for any other.
	Origin string `json:"origin"`
	// Problems are the lines of the engine's message that start with FILE:LINE.
	Problems []Problem `json:"problems"`
	// About says what an [EventApproval] or an [EventApprovalVoid] concerns.
	About *About `json:"about"`
	// Ended, in an [EventQuestion] about a call, has the results of the same reply's calls
	// that have come since the last such event. The entry with all its Results follows later.
	Ended []provider.Result `json:"ended"`
}

// OriginEngine marks what the engine or a [Hooks.Finish] told the model, such as a failed verification.
const OriginEngine = state.OriginEngine

type (
	// A Problem has a File, a Line and the Text that follows them.
	Problem = wire.Problem
	// An About has the id of a Question, and either its Host or the id of its Call, with the
	// Tool, the first 500 bytes of the Arguments and, for a publish, the Tree.
	About = wire.About
)

// An EntryType says what an [Entry] records. Later versions may add more.
type EntryType = state.EntryType

// The types of entry, and the fields that each uses.
const (
	EntryUser       EntryType = state.EntryUser       // Text, Images, Key, Origin, Problems
	EntryAssistant  EntryType = state.EntryAssistant  // Text, Commentary, Calls, Usage, USD, Stop, Model, Replay
	EntryResults    EntryType = state.EntryResults    // Results: one for each call of the last reply, in order
	EntryCompaction EntryType = state.EntryCompaction // Summary, FirstKept, TokensBefore, Usage, USD
	EntryEvent      EntryType = state.EntryEvent      // Kind, Detail, About, Ended
	EntryCall       EntryType = state.EntryCall       // Calls, Results: one call by [Session.Call] or a sub-agent, which the model does not see
	EntryTask       EntryType = state.EntryTask       // Text, Usage, USD, Model: a sub-agent's reply, which the model does not see
)

// An EventKind says what an event records. Hooks and toolkits add their own.
type EventKind = state.EventKind

// The engine's own events.
const (
	EventRunStarted  EventKind = state.EventRunStarted
	EventFinished    EventKind = state.EventFinished
	EventQuestion    EventKind = state.EventQuestion // nothing more happens until [Session.Answer]
	EventAborted     EventKind = state.EventAborted
	EventOutOfFuel   EventKind = state.EventOutOfFuel
	EventError       EventKind = state.EventError
	EventInterrupted EventKind = state.EventInterrupted // the engine closed or died during the run

	EventCheckoutStarted  EventKind = state.EventCheckoutStarted
	EventCheckoutReady    EventKind = state.EventCheckoutReady
	EventCheckoutFailed   EventKind = state.EventCheckoutFailed
	EventPublishRecovered EventKind = state.EventPublishRecovered // a push that a crash cut off had landed
	EventBranchMoved      EventKind = state.EventBranchMoved      // others' new commits are now in the working tree
	EventBranchUnmerged   EventKind = state.EventBranchUnmerged   // they are not, and the run goes on with the files that it has
	EventCheckoutRenewed  EventKind = state.EventCheckoutRenewed  // a pruned session has a checkout again
	EventUndone           EventKind = state.EventUndone           // by [Session.Undo]; the detail is its report, which the model is told
	EventRedone           EventKind = state.EventRedone

	EventOutOfBudget  EventKind = state.EventOutOfBudget  // a part of the [Budget] is used up; the run's error is a [*Halt]
	EventApproval     EventKind = state.EventApproval     // the detail is the user's answer about a call or a host
	EventApprovalVoid EventKind = state.EventApprovalVoid // the files of a publish have changed since the user was asked
	EventHostRefused  EventKind = state.EventHostRefused  // a command could not reach a host
	EventModelChanged EventKind = state.EventModelChanged
	EventCleared      EventKind = state.EventCleared // the model no longer sees the entries before it
	EventForked       EventKind = state.EventForked  // follows the entries that a fork has from its parent

	// These take images out of what the model sees. The log keeps them.
	EventImagesDropped EventKind = state.EventImagesDropped // those that it has seen, to make room
	EventImagesRefused EventKind = state.EventImagesRefused // all, since its server refused a request with them
)

// MarshalJSON encodes the fields that the entry's type uses, with the time in
// Unix milliseconds.
func (e Entry) MarshalJSON() ([]byte, error) { return state.Entry(e).MarshalJSON() }

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Entry) UnmarshalJSON(data []byte) error { return (*state.Entry)(e).UnmarshalJSON(data) }

func publicEntries(entries []state.Entry) []Entry {
	public := make([]Entry, len(entries))
	for i := range entries {
		public[i] = Entry(entries[i])
	}
	return public
}
