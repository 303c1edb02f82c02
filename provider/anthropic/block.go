package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

// A block is one part of a message. Its type says which fields it uses.
type block struct {
	Type string `json:"type"`

	Text string `json:"text,omitempty"` // text

	Thinking  *string `json:"thinking,omitempty"` // thinking; sent even if empty
	Signature string  `json:"signature,omitempty"`

	Data string `json:"data,omitempty"` // redacted_thinking

	ID    string          `json:"id,omitempty"` // tool_use
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	Source source `json:"source,omitzero"` // image

	ToolUseID string              `json:"tool_use_id,omitempty"` // tool_result
	Content   wire.Content[block] `json:"content,omitzero"`
	IsError   *bool               `json:"is_error,omitempty"`

	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func imageBlocks(images []provider.Image) (blocks []block) {
	for _, image := range images {
		blocks = append(blocks, block{Type: "image", Source: source{"base64", image.MediaType, image.Data}})
	}
	return blocks
}

func textBlock(text string) block { return block{Type: "text", Text: text} }

func useBlock(call provider.Call) block {
	return block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)}
}

func resultBlock(r provider.Result) block {
	b := block{Type: "tool_result", ToolUseID: r.ID, IsError: &r.IsError}
	if b.Content.Text = r.Content; len(r.Images) > 0 {
		b.Content.Parts = append([]block{textBlock(r.Content)}, imageBlocks(r.Images)...)
	}
	return b
}

// signed reports whether b is reasoning that the server will take back.
func (b block) signed() bool {
	return b.Type == "thinking" && b.Signature != "" || b.Type == "redacted_thinking" && b.Data != ""
}

// spoken reports whether b is text that the server will take back.
func (b block) spoken() bool { return b.Type == "text" && strings.TrimSpace(b.Text) != "" }
