package pi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type request struct {
	Model   string  `json:"model,omitempty"`
	Options options `json:"options"`
	Context struct {
		Messages []systemMessage `json:"messages"` // last, to be left open
	} `json:"context"`
}

type options struct {
	MaxTokens   int                 `json:"maxTokens"`
	SessionID   string              `json:"sessionId,omitempty"` // the gateway caches prompts by it
	Reasoning   string              `json:"reasoning,omitempty"`
	Temperature *float64            `json:"temperature,omitempty"`
	ToolChoice  wire.FunctionChoice `json:"toolChoice,omitempty"`
}

// A header starts every message. Its time stays zero, so that prompts repeat.
type header struct {
	Role      string `json:"role"`
	Timestamp int    `json:"timestamp"`
}

type systemMessage struct {
	header
	Content string `json:"content"`
	Tools   []tool `json:"toolsAdded"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

type userMessage struct {
	header
	Content wire.Content[block] `json:"content"`
}

type assistantMessage struct {
	header
	API        string  `json:"api"`
	Provider   string  `json:"provider"`
	Model      string  `json:"model"`
	StopReason string  `json:"stopReason"`
	Usage      noUsage `json:"usage"`
	Content    []block `json:"content"`
}

// noUsage is the usage of an earlier reply, which is required but not read.
type noUsage struct {
	provider.Usage
	TotalTokens int `json:"totalTokens"`
	Cost        struct {
		provider.Usage
		Total int `json:"total"`
	} `json:"cost"`
}

type resultMessage struct {
	header
	CallID  string  `json:"toolCallId"`
	Name    string  `json:"toolName"`
	IsError bool    `json:"isError"`
	Content []block `json:"content"`
}

// A block is one part of a message. Its type says which fields it uses.
type block struct {
	Type string `json:"type"`

	Text          *string `json:"text,omitempty"` // text
	TextSignature string  `json:"textSignature,omitempty"`

	Data      []byte `json:"data,omitempty"` // image
	MediaType string `json:"mimeType,omitempty"`

	Thinking          *string `json:"thinking,omitempty"` // thinking
	ThinkingSignature string  `json:"thinkingSignature,omitempty"`
	Redacted          bool    `json:"redacted,omitzero"`

	ID               string          `json:"id,omitempty"` // toolCall
	Name             string          `json:"name,omitempty"`
	Arguments        json.RawMessage `json:"arguments,omitempty"`
	ThoughtSignature string          `json:"thoughtSignature,omitempty"`
}

func textBlock(text string) block { return block{Type: "text", Text: &text} }

func imageBlocks(images []provider.Image) (blocks []block) {
	for _, image := range images {
		blocks = append(blocks, block{Type: "image", Data: image.Data, MediaType: image.MediaType})
	}
	return blocks
}

func callBlock(call provider.Call, signature string) block {
	return block{
		Type: "toolCall", ID: call.ID, Name: call.Name, Arguments: json.RawMessage(call.Arguments),
		ThoughtSignature: cmp.Or(signature, *cmp.Or(call.Signature, new(""))),
	}
}

type codec struct{ wire.Target }

// CallID changes no id: the gateway fits them to the model behind it.
func (codec) CallID(id string) string { return cmp.Or(id, wire.PlainID(id)) }

func (c codec) Head(p wire.Prompt) ([]byte, error) {
	req := request{Model: c.Named(), Options: options{MaxTokens: p.MaxTokens, SessionID: p.Session}}
	switch {
	case c.Brokered && (p.Reasoning != "" && !p.Lowered || p.Temperature != nil):
		return nil, wire.Unusable("the broker can carry neither a level of reasoning nor a temperature in this API: leave them out")
	case !c.Brokered:
		req.Options.Temperature, req.Options.ToolChoice = p.Temperature, wire.FunctionChoice(p.ToolChoice)
		if p.Reasoning != "none" { // which is said by silence
			req.Options.Reasoning = p.Reasoning
		}
	}
	system := systemMessage{header{Role: "system"}, p.System, []tool{}}
	for _, t := range p.Tools {
		system.Tools = append(system.Tools, tool{t.Name, t.Description, wire.Schema(t)})
	}
	req.Context.Messages = []systemMessage{system}
	return wire.MarshalHead(req)
}

func (c codec) Turn(t wire.Turn) ([]byte, error) {
	if t.Assistant {
		m := assistantMessage{
			header: header{Role: "assistant"}, API: "pi-messages", Provider: "radius", Model: c.Model,
			StopReason: "stop", Content: assistantBlocks(t),
		}
		if len(t.Calls) > 0 {
			m.StopReason = "toolUse"
		}
		return wire.Marshal(m)
	}
	var messages []any
	for _, r := range t.Results {
		blocks := append([]block{textBlock(r.Content)}, imageBlocks(r.Images)...)
		messages = append(messages, resultMessage{header{Role: "toolResult"}, r.ID, r.Name, r.IsError, blocks})
	}
	said := wire.Content[block]{Text: t.Prose(), Parts: imageBlocks(t.Images)}
	if said.Text != "" && said.Parts != nil {
		said.Parts = append(said.Parts, textBlock(said.Text))
	}
	if said.Text != "" || said.Parts != nil {
		messages = append(messages, userMessage{header{Role: "user"}, said})
	}
	return wire.Marshal(messages...)
}

// assistantBlocks keeps the order of the replay, if there is one. The calls
// themselves come from the turn, where they have been repaired.
func assistantBlocks(t wire.Turn) []block {
	var blocks []block
	altered := false // reasoning may be signed over what precedes it in its own message
	for _, b := range wire.Items[block](t.Replay) {
		altered = altered || b.Type == "toolCall" && t.Removed != ""
		switch {
		case b.Type == "thinking" && b.Thinking != nil && !altered:
			blocks = append(blocks, b)
		case b.Type == "text" && b.Text != nil && strings.TrimSpace(*b.Text) != "":
			blocks, t.Text = append(blocks, b), ""
		case b.Type == "text" && b.Text != nil && b.TextSignature != "":
			blocks = append(blocks, b)
		case b.Type == "toolCall" && len(t.Calls) > 0 && t.Calls[0].Name == b.Name:
			blocks, t.Calls = append(blocks, callBlock(t.Calls[0], b.ThoughtSignature)), t.Calls[1:]
		}
	}
	if text := t.Prose(); text != "" {
		at := slices.IndexFunc(blocks, func(b block) bool { return b.Type == "toolCall" })
		if at < 0 {
			at = len(blocks)
		}
		blocks = slices.Insert(blocks, at, textBlock(text))
	}
	for _, call := range t.Calls {
		blocks = append(blocks, callBlock(call, ""))
	}
	return blocks
}

func (codec) Tail() (int, []byte) { return 0, []byte("]}}") }

func (codec) NewDecoder() wire.Decoder {
	return &decoder{open: map[int]bool{}, blocks: map[int]block{}}
}
