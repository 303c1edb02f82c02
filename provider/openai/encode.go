package openai

import (
	"encoding/json"
	"regexp"

	"github.com/lode-agent/lode/provider/internal/wire"
)

type request struct {
	Model               string        `json:"model"`
	MaxTokens           int           `json:"max_tokens,omitzero"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitzero"`
	Stream              bool          `json:"stream"`
	StreamOptions       streamOptions `json:"stream_options"`
	Tools               []tool        `json:"tools,omitempty"`
	Messages            []message     `json:"messages"` // last, to be left open
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type tool struct {
	Type     string     `json:"type"`
	Function definition `json:"function"`
}

type definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

type message struct {
	Role       string  `json:"role"`
	ToolCallID string  `json:"tool_call_id,omitempty"`
	Content    *string `json:"content"` // some servers refuse its absence
	reasoning
	ToolCalls []toolCall `json:"tool_calls,omitempty"`
}

// reasoning is also the one item of a replay.
type reasoning struct {
	ReasoningContent *string `json:"reasoning_content,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name      string    `json:"name"`
	Arguments wire.Text `json:"arguments"`
}

// reasoningModel matches the models that refuse max_tokens: the o series, and
// GPT from 5 on.
var reasoningModel = regexp.MustCompile(`^(o[134]|gpt-([5-9]|[1-9][0-9]+)($|[.-]))`)

// An idRule is what a server demands of call ids.
type idRule struct {
	valid   *regexp.Regexp
	standIn int // the length of a replacement
}

func idRuleOf(route *wire.Direct) idRule {
	switch {
	case route.IsVendor():
		return idRule{regexp.MustCompile(`^[ -~]{1,40}$`), 24}
	case route.Host() == "api.mistral.ai":
		return idRule{regexp.MustCompile(`^[A-Za-z0-9]{9}$`), 9}
	default: // some keep state in their ids, and need them back
		return idRule{regexp.MustCompile(`.`), 24}
	}
}

type codec struct {
	model string
	ids   idRule
}

func (c codec) Dialect() string { return c.ids.valid.String() }

func (c codec) CallID(id string) string {
	if c.ids.valid.MatchString(id) {
		return id
	}
	return wire.StandIn(id, c.ids.standIn)
}

func (c codec) Head(p wire.Prompt) ([]byte, error) {
	req := request{Model: c.model, Stream: true, StreamOptions: streamOptions{IncludeUsage: true}, Messages: []message{}}
	if reasoningModel.MatchString(c.model) {
		req.MaxCompletionTokens = p.MaxTokens
	} else {
		req.MaxTokens = p.MaxTokens
	}
	for _, t := range p.Tools {
		req.Tools = append(req.Tools, tool{"function", definition{t.Name, t.Description, wire.Schema(t)}})
	}
	if p.System != "" {
		req.Messages = append(req.Messages, message{Role: "system", Content: &p.System})
	}
	return wire.MarshalHead(req)
}

func (codec) Turn(t wire.Turn) ([]byte, error) {
	if t.Assistant {
		return wire.Marshal(assistantMessage(t))
	}
	var messages []message
	for _, result := range t.Results {
		messages = append(messages, message{Role: "tool", ToolCallID: result.ID, Content: &result.Content})
	}
	if text := t.Prose(); text != "" {
		messages = append(messages, message{Role: "user", Content: &text})
	}
	return wire.Marshal(messages...)
}

func assistantMessage(t wire.Turn) message {
	m := message{Role: "assistant"}
	if text := t.Prose(); text != "" {
		m.Content = &text
	}
	for _, item := range t.Replay {
		var r reasoning
		if json.Unmarshal([]byte(item), &r) == nil && r.ReasoningContent != nil {
			m.reasoning = r
		}
	}
	for _, call := range t.Calls {
		m.ToolCalls = append(m.ToolCalls, toolCall{call.ID, "function", function{call.Name, wire.Text(call.Arguments)}})
	}
	return m
}

func (codec) Tail() (int, []byte) { return 0, []byte("]}") }

func (codec) NewDecoder() wire.Decoder { return new(decoder) }
