package openai

import (
	"encoding/json"
	"regexp"

	"github.com/lode-agent/lode/provider/internal/routing"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type request struct {
	Model               string        `json:"model,omitempty"`
	MaxTokens           int           `json:"max_tokens,omitzero"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitzero"`
	ReasoningEffort     string        `json:"reasoning_effort,omitempty"`
	PromptCacheKey      string        `json:"prompt_cache_key,omitempty"`
	Stream              bool          `json:"stream,omitzero"`
	StreamOptions       streamOptions `json:"stream_options,omitzero"`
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

// What servers demand of call ids.
var (
	openAIID  = regexp.MustCompile(`^[ -~]{1,40}$`)
	mistralID = regexp.MustCompile(`^[A-Za-z0-9]{9}$`)
)

type codec struct{ wire.Target }

func (c codec) CallID(id string) string {
	switch {
	case c.Provider == "mistral" && !mistralID.MatchString(id):
		return wire.StandIn(id, 9)
	case c.Provider == "openai" && !openAIID.MatchString(id) || id == "":
		return wire.StandIn(id, 24)
	default: // some servers keep state in their ids, and need them back
		return id
	}
}

func (c codec) Head(p wire.Prompt) ([]byte, error) {
	req := request{
		Model:           c.Named(),
		ReasoningEffort: p.Reasoning,
		PromptCacheKey:  c.CacheKey(p.Session),
		Stream:          !c.Brokered,
		StreamOptions:   streamOptions{IncludeUsage: !c.Brokered},
		Messages:        []message{},
	}
	if routing.Reasons(c.Model) { // these refuse max_tokens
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
	for _, r := range wire.Items[reasoning](t.Replay) {
		if r.ReasoningContent != nil {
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
