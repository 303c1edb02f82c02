// Package provider is the conversation model that every wire format shares,
// and the [Model] interface that each of them implements.
//
// The formats live in the packages below this one, so a program links only
// those that it imports.
package provider

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"time"
)

// A Model answers a conversation. It is safe for concurrent use.
type Model interface {
	// Info describes the model and its limits.
	Info() Info

	// Stream yields one reply in pieces. The last thing yielded is either a
	// Delta that holds the Reply, or an error. Stream does its own retrying.
	// It neither keeps nor changes req, and closes its connection if the
	// caller stops early.
	Stream(ctx context.Context, req *Request) iter.Seq2[Delta, error]
}

// Info describes a model.
type Info struct {
	API  string // the wire format, such as "anthropic"
	Name string // the model's name at its provider

	// MaxTokens bounds one reply, and ContextWindow a request and its reply
	// together. A ContextWindow of zero is unknown: the conversation is then
	// compacted only once the model refuses it.
	MaxTokens     int
	ContextWindow int
	// OutputLimit is the most that a [Request] may ask for in place of
	// MaxTokens. Zero means MaxTokens.
	OutputLimit int

	// Images says that the model is shown images. Otherwise it gets a line of text in their place.
	Images bool

	// Price is nil if it is not known. It must not be changed.
	Price *Price
}

// A Discoverer is a [Model] that can learn its limits from its server, as
// those that people run themselves differ from one machine to the next.
type Discoverer interface {
	// Discover asks the server, once, unless the model is a known one. Info then
	// has the answer. If there is none, Info stays as it is.
	Discover(ctx context.Context)
}

// A Request is everything that a model is told.
type Request struct {
	System string
	Tools  []Tool

	// Messages is the conversation. Each message with calls is directly
	// followed by one with their results, in order, and no two calls share an id.
	Messages []*Message
	// Spool, if not nil, has the start of the conversation, and Messages only the rest.
	Spool *Spool

	// MaxTokens replaces the model's usual bound on the reply, unless it is
	// zero. It counts as at most [Info.OutputLimit].
	MaxTokens int
	// LeastReasoning asks a model that is known to reason to do so briefly.
	LeastReasoning bool
	// ToolChoice replaces [Options.ToolChoice], unless it is empty.
	ToolChoice ToolChoice

	// Session identifies the conversation, and Turn counts the replies it has
	// had, including those that compaction has taken out of Messages.
	Session string
	Turn    int

	// Summary marks a request to summarize the conversation, not to go on with it.
	Summary bool
}

// A Tool is a tool as the model sees it.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // a JSON Schema of an object
}

// A Delta is one piece of a reply. Exactly one field is set.
type Delta struct {
	Text      string // more of the answer
	Reasoning string // more of the model's visible reasoning
	Retry     *Retry // the pieces so far are void, and another attempt follows
	Reply     *Reply // the whole reply
}

// A Retry announces the wait before another attempt.
type Retry struct {
	Attempt int // the attempt that failed, from 1
	Wait    time.Duration
	Cause   error
}

// A Reply is a model's whole answer to one request.
type Reply struct {
	Text string
	// Calls are as the model made them: an id may be missing or repeated, and
	// arguments may be malformed.
	Calls []Call
	// Commentary is what the model says about its calls, if it does so among
	// its reasoning and not as Text. It is for people, and is never sent back.
	Commentary string
	Replay     *Replay
	Usage      Usage
	// Overhead is billed beside Usage, and says nothing of the conversation's
	// size. It is that of failed attempts, and of input that was sent again
	// to continue the reply.
	Overhead Usage
	// Stop is the provider's word for why the reply ended. See [Reply.CutOff].
	Stop string
}

// CutOff reports whether the reply hit its token limit, which every format
// reports as the stop reason "length" or "max_tokens".
func (r *Reply) CutOff() bool { return r.Stop == "length" || r.Stop == "max_tokens" }

// Complete returns m's reply to req. If observe is not nil, it sees each piece
// that comes before the reply.
func Complete(ctx context.Context, m Model, req *Request, observe func(Delta)) (*Reply, error) {
	for delta, err := range m.Stream(ctx, req) {
		switch {
		case err != nil:
			return nil, err
		case delta.Reply != nil:
			return delta.Reply, nil
		case observe != nil:
			observe(delta)
		}
	}
	return nil, errors.New("the model's stream ended without a reply")
}
