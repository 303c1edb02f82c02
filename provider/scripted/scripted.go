// Package scripted is a model that plays a script, for tests and demos.
// It ignores what it is told, and needs no key and no network.
package scripted

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// A Reply is one turn of a script.
type Reply struct {
	Text  string `json:"text,omitempty"`
	Calls []Call `json:"calls,omitempty"`
}

// A Call asks for a tool.
type Call struct {
	Name string `json:"name"`
	// Arguments is any JSON value; none, or null, means {}. A JSON string holds
	// the argument text itself, so that a script can make a malformed call.
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// Say returns a reply that is only text.
func Say(text string) Reply { return Reply{Text: text} }

// Use returns a reply that calls one tool. Arguments is either their text, as
// a string, or a value to encode as JSON. Use panics if it cannot be encoded.
func Use(name string, arguments any) Reply {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // a model writes && as it is
	if err := encoder.Encode(arguments); err != nil {
		panic(fmt.Sprintf("scripted.Use(%q): %v", name, err))
	}
	return Reply{Calls: []Call{{Name: name, Arguments: bytes.TrimSpace(data.Bytes())}}}
}

// A Model plays a script. It keeps no position: a conversation that has had i
// replies gets reply i, so one Model serves many sessions, and carries on
// after a restart.
type Model struct {
	script []Reply
}

// New returns a model that gives these replies in order, and after them says
// "(the script is exhausted)". Asked for a summary, it says "(scripted summary)".
func New(replies ...Reply) *Model { return &Model{slices.Clone(replies)} }

// Info implements [provider.Model].
func (*Model) Info() provider.Info {
	return provider.Info{API: "scripted", Name: "scripted", MaxTokens: 8192, Images: true}
}

// Stream implements [provider.Model].
func (m *Model) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		if err := ctx.Err(); err != nil {
			yield(provider.Delta{}, err)
			return
		}
		reply := m.next(req).play(req.Turn)
		if reply.Text == "" || yield(provider.Delta{Text: reply.Text}, nil) {
			yield(provider.Delta{Reply: reply}, nil)
		}
	}
}

func (m *Model) next(req *provider.Request) Reply {
	switch {
	case req.Summary:
		return Say("(scripted summary)")
	case req.Turn >= len(m.script):
		return Say("(the script is exhausted)")
	default:
		return m.script[req.Turn]
	}
}

func (r Reply) play(turn int) *provider.Reply {
	reply := &provider.Reply{Text: r.Text, Stop: "end_turn"}
	for i, call := range r.Calls {
		id := fmt.Sprintf("call_%d_%d", turn, i)
		reply.Calls = append(reply.Calls, provider.Call{ID: id, Name: call.Name, Arguments: call.argumentText()})
		reply.Stop = "tool_use"
	}
	return reply
}

func (c Call) argumentText() string {
	var text *string
	if json.Unmarshal(c.Arguments, &text) == nil {
		return *cmp.Or(text, new("{}"))
	}
	var compact bytes.Buffer
	if json.Compact(&compact, c.Arguments) != nil {
		return cmp.Or(string(c.Arguments), "{}")
	}
	return compact.String()
}
