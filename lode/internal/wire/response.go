package wire

import (
	"encoding/json"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// The shapes that hold statuses or entries take the type for them as a
// parameter: the engine's to encode and decode, this package's to describe.

// List is a list of sessions.
type List[S any] struct {
	Sessions []S      `json:"sessions"`
	Damaged  []string `json:"damaged,omitzero" jsonschema_description:"The ids of sessions that cannot be read, if there are any."`
	Needing  *int     `json:"needing,omitzero" jsonschema_description:"In a search: how many of all the caller's sessions need a person."`
	Next     string   `json:"next,omitzero" jsonschema_description:"In a search: the cursor of the next page, if there is one."`
}

// Me is the caller, and what they can give a new session.
type Me struct {
	Owner        *string   `json:"owner"`
	Admin        bool      `json:"admin"`
	Agents       []string  `json:"agents" jsonschema_description:"The first is the default."`
	Tools        []string  `json:"tools"`
	Models       []string  `json:"models" jsonschema_description:"Values for the field model. The server may take others too."`
	DefaultModel string    `json:"defaultModel" jsonschema_description:"The name of the model of a session that chooses none, or empty."`
	Hosts        *[]string `json:"hosts" jsonschema_description:"Those that the operator lets commands reach. Null if the field hosts would be refused."`

	OwnerNames map[string]string `json:"ownerNames,omitempty" jsonschema_description:"What people call the owners whose sessions the caller can see, if the server knows."`
}

// Proposal is a publish that waits for approval.
type Proposal struct {
	ID      string `json:"id" jsonschema_description:"That of the question."`
	Message string `json:"message" jsonschema_description:"The commit's."`
	Stale   bool   `json:"stale" jsonschema_description:"The files have changed since the question was asked, so none are shown, and a yes would be refused."`
	repo.Comparison
}

// Withdrawn acknowledges that a message has left the queue unread.
type Withdrawn struct {
	Withdrawn string `json:"withdrawn"`
}

// Sent acknowledges a message.
type Sent[S any] struct {
	Queued  bool `json:"queued" jsonschema_description:"Whether the message waits for the next step, or repeats a key."`
	Session S    `json:"session"`
}

// Page is a part of the log.
type Page[E any] struct {
	Entries []E  `json:"entries"`
	Next    int  `json:"next" jsonschema_description:"Where the following page starts."`
	Running bool `json:"running" jsonschema_description:"False once the session is at rest and this page ends its log."`
}

// Deleted acknowledges a deletion.
type Deleted struct {
	Deleted string `json:"deleted"`
}

// Aborting acknowledges an abort.
type Aborting struct {
	Aborting bool `json:"aborting"`
}

// Error is the body of every refusal.
type Error struct {
	Error string `json:"error" jsonschema_description:"The cause, for people."`
	Code  string `json:"code" jsonschema_description:"The kind of cause, for programs."`
}

// The names of server-sent events.
const (
	EventEntry    = "entry"    // an Entry, whose index is the event's id
	EventDelta    = "delta"    // a Delta
	EventProgress = "progress" // a Progress
	EventRest     = "rest"     // an empty object
	EventFailure  = "failure"  // an Error, and the last event; EventSource keeps "error" for itself
)

// Delta is a piece of the reply that the model is writing. One member is set.
type Delta struct {
	Text      string `json:"text,omitzero"`
	Reasoning string `json:"reasoning,omitzero"`
	Retry     *Retry `json:"retry,omitzero" jsonschema_description:"The pieces so far are void, and another attempt follows."`
}

// Progress tells of a call that is under way. It is a preview: the log has the result.
type Progress struct {
	Stage  string           `json:"stage" jsonschema:"enum=started,enum=output,enum=ended"`
	Call   provider.Call    `json:"call" jsonschema_description:"Without its arguments, except at the start."`
	Task   string           `json:"task,omitzero" jsonschema_description:"The id of the call that made the sub-agent, if this call is one's."`
	Output string           `json:"output,omitzero" jsonschema_description:"In output: more of what the call has written."`
	Result *provider.Result `json:"result,omitzero" jsonschema_description:"In ended."`
}

// Retry announces another attempt at a model call.
type Retry struct {
	Attempt int    `json:"attempt"`
	WaitMs  int64  `json:"waitMs"`
	Cause   string `json:"cause"`
}

// Object is a JSON object whose members are not described.
type Object map[string]json.RawMessage
