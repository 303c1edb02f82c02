package openai

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/models"
	"github.com/lode-agent/lode/provider/internal/routing"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type request struct {
	Model               string              `json:"model,omitempty"`
	MaxTokens           int                 `json:"max_tokens,omitzero"`
	MaxCompletionTokens int                 `json:"max_completion_tokens,omitzero"`
	ReasoningEffort     string              `json:"reasoning_effort,omitempty"`
	Temperature         *float64            `json:"temperature,omitempty"`
	ToolChoice          wire.FunctionChoice `json:"tool_choice,omitempty"`
	PromptCacheKey      string              `json:"prompt_cache_key,omitempty"`
	Stream              bool                `json:"stream,omitzero"`
	StreamOptions       streamOptions       `json:"stream_options,omitzero"`
	Tools               []tool              `json:"tools,omitempty"`
	Messages            []message           `json:"messages"` // last, to be left open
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
	Role       string `json:"role"`
	ToolCallID string `json:"tool_call_id,omitempty"`
	reasoning
	ToolCalls []toolCall `json:"tool_calls,omitempty"`
	Content   any        `json:"content"` // a string, parts, or the null that some servers need; last, for Tail to add to
}

// A part is a text or an image. Only a list of parts can hold a breakpoint.
type part struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Image        imageURL        `json:"image_url,omitzero"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

type toolCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function function        `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"` // has Gemini's signature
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

type codec struct {
	wire.Target
	family models.Family
}

// caches reports whether to set breakpoints. Claude caches nothing without
// them, and the gateways that serve it in this API pass them on.
func (c codec) caches() bool { return c.family.Claude(0) && !c.Brokered }

// content has the same form in every message, so that one stays the same bytes when others follow it.
func (c codec) content(text string, cacheControl json.RawMessage) any {
	if c.caches() {
		return []part{{Type: "text", Text: text, CacheControl: cacheControl}}
	}
	return text
}

// withImages is the content of a text, which may be empty, and of any images.
func (c codec) withImages(text string, images []provider.Image) any {
	if len(images) == 0 {
		return c.content(text, nil)
	}
	var parts []part
	for _, image := range images {
		parts = append(parts, part{Type: "image_url", Image: imageURL{wire.DataURL(image)}})
	}
	if text != "" {
		parts = append(parts, part{Type: "text", Text: text})
	}
	return parts
}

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
		Temperature:     p.Temperature,
		ToolChoice:      wire.FunctionChoice(p.ToolChoice),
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
		req.Messages = append(req.Messages, message{Role: "system", Content: c.content(p.System, json.RawMessage(wire.Breakpoint))})
	}
	return wire.MarshalHead(req)
}

func (c codec) Turn(t wire.Turn) ([]byte, error) {
	if t.Assistant {
		return wire.Marshal(c.assistantMessage(t))
	}
	if c.Provider != "mistral" { // which takes images in a result, and no message of the user after one
		t = t.WithTextResults()
	}
	var messages []message
	for _, result := range t.Results {
		messages = append(messages, message{Role: "tool", ToolCallID: result.ID, Content: c.withImages(result.Content, result.Images)})
	}
	if text := t.Prose(); text != "" || len(t.Images) > 0 {
		messages = append(messages, message{Role: "user", Content: c.withImages(text, t.Images)})
	}
	return wire.Marshal(messages...)
}

func (c codec) assistantMessage(t wire.Turn) message {
	m := message{Role: "assistant"}
	if text := t.Prose(); text != "" {
		m.Content = c.content(text, nil)
	}
	wantsSignature := c.family.Gemini(30)
	for _, r := range wire.Items[replayItem](t.Stale) { // DeepSeek and others insist on this part, which is not signed
		m.Text, wantsSignature = r.Text, wantsSignature || r.SignedCalls
	}
	for _, r := range wire.Items[replayItem](t.Replay) {
		m.reasoning, wantsSignature = r.reasoning, wantsSignature || r.SignedCalls
	}
	if c.Provider == "deepseek" || c.Provider == "" && strings.HasPrefix(c.Model, "deepseek-") { // also of another model's turns
		m.Text = cmp.Or(m.Text, new(""))
	}
	for _, call := range t.Calls {
		m.ToolCalls = append(m.ToolCalls, toolCall{ID: call.ID, Type: "function", Function: function{call.Name, wire.Text(call.Arguments)}})
	}
	if c.Brokered { // it has no other keys
		m.reasoning = reasoning{Text: m.Text}
		return m
	}
	for i, call := range t.Calls {
		if call.Signature != nil {
			m.ToolCalls[i].Extra = json.RawMessage(wire.Object(*call.Signature))
		} else if i == 0 && wantsSignature && m.Details == nil { // only the first call of a turn is checked
			m.ToolCalls[i].Extra = json.RawMessage(`{"google":{"thought_signature":"` + wire.Unsigned + `"}}`)
		}
	}
	return m
}

func (c codec) Tail() (int, []byte) { return wire.CloseMessages(c.caches()) }

func (codec) NewDecoder() wire.Decoder { return new(decoder) }
