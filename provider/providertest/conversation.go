package providertest

import "github.com/lode-agent/lode/provider"

// A Conversation is what a request says, whatever its format.
type Conversation struct {
	Model    string
	System   string
	Tools    []string // their names
	Messages []Message

	MaxTokens   int      // zero if the request sets no limit
	Effort      string   // how hard to think, in lower case
	Budget      int      // how many tokens to think for
	Temperature *float64 // nil if unset
	ToolChoice  string   // "", "auto", "none", "required", or a tool's name
	Stream      bool
}

// A Message is a turn of a [Conversation]. The results of one turn's calls
// make one message, with the role [provider.RoleTool]. Instructions that come
// after the first message have the role "system".
type Message struct {
	Role    provider.Role
	Text    string
	Images  []Image
	Calls   []Call
	Results []Result
}

// A Call asks for a tool to be run.
type Call struct {
	ID        string // in a Reply, empty means a new one
	Name      string
	Arguments string // JSON; in a Reply, empty means {}
}

// A Result answers the [Call] with the same ID.
type Result struct {
	ID      string
	Content string
	IsError bool    // only in the formats that can say so
	Images  []Image // likewise
}

// A Reply is what the model has to say. The server shows as much of it as the
// vendor would: a model that is not thinking has no reasoning, and one that is
// always has some. A reply beyond the request's limit is cut off, and loses its calls.
type Reply struct {
	Reasoning string
	// ThinkingTokens is how long the model thinks, unless the request's Budget
	// is lower. Zero means the length of Reasoning.
	ThinkingTokens int
	Text           string
	Calls          []Call
}

// conversation returns the request's parameters together with its content.
func (r *request) conversation() Conversation {
	c := r.Conversation
	var previous block
	for _, b := range r.blocks {
		switch {
		case b.kind == toolBlock:
			c.Tools = append(c.Tools, b.name)
		case b.role == system && len(c.Messages) == 0:
			c.System = joinLines(c.System, b.text)
		default:
			oneTurn := b.role == assistant || b.role == tool || b.message == previous.message
			if len(c.Messages) == 0 || b.role != previous.role || !oneTurn {
				c.Messages = append(c.Messages, Message{Role: b.role})
			}
			c.Messages[len(c.Messages)-1].add(b)
		}
		previous = b
	}
	return c
}

func (m *Message) add(b block) {
	switch b.kind {
	case textBlock:
		m.Text = joinLines(m.Text, b.text)
	case mediaBlock:
		m.Images = append(m.Images, b.images...)
	case callBlock:
		m.Calls = append(m.Calls, Call{b.id, b.name, b.text})
	case resultBlock:
		m.Results = append(m.Results, Result{b.id, b.text, b.isError, b.images})
	}
}

func joinLines(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
}
