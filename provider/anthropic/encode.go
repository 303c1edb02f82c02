package anthropic

import (
	"encoding/json"
	"slices"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/models"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type request struct {
	Model        string       `json:"model,omitempty"`
	MaxTokens    int          `json:"max_tokens"`
	Stream       bool         `json:"stream,omitzero"`
	Thinking     thinking     `json:"thinking,omitzero"`
	OutputConfig outputConfig `json:"output_config,omitzero"`
	Temperature  *float64     `json:"temperature,omitempty"`
	ToolChoice   toolChoice   `json:"tool_choice,omitzero"`
	Tools        []tool       `json:"tools,omitempty"`
	System       any          `json:"system,omitempty"` // a string, or blocks
	Messages     []message    `json:"messages"`         // last, to be left open
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitzero"`
	Display string `json:"display,omitempty"`
}

type toolChoice struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"` // last, for Tail to add to
}

// minBudget is the least that a model can be allowed to think for, in tokens.
const minBudget = 1024

type codec struct {
	wire.Target
	family models.Family
}

// caches reports whether to set breakpoints, which servers of other models may not take.
func (c codec) caches() bool { return c.Provider == "anthropic" || c.family.Claude(0) }

func (codec) CallID(id string) string { return wire.PlainID(id) }

func (c codec) Head(p wire.Prompt) ([]byte, error) {
	req := request{
		Model: c.Named(), MaxTokens: p.MaxTokens, Stream: !c.Brokered,
		Temperature: p.Temperature, ToolChoice: choose(p.ToolChoice), Messages: []message{},
	}
	if err := c.setThinking(&req, p); err != nil {
		return nil, err
	}
	for _, t := range p.Tools {
		req.Tools = append(req.Tools, tool{t.Name, t.Description, wire.Schema(t)})
	}
	switch {
	case p.System == "":
	case c.caches():
		req.System = []block{{Type: "text", Text: p.System, CacheControl: json.RawMessage(wire.Breakpoint)}}
	default:
		req.System = p.System
	}
	return wire.MarshalHead(req)
}

func choose(choice provider.ToolChoice) toolChoice {
	switch {
	case choice.Tool() != "":
		return toolChoice{"tool", choice.Tool()}
	case choice == provider.ToolsRequired:
		return toolChoice{Type: "any"}
	default:
		return toolChoice{Type: string(choice)}
	}
}

// setThinking gives a level to Claude from 4.6 on, which decides itself how long
// to think, and a number of tokens to any other model.
func (c codec) setThinking(req *request, p wire.Prompt) error {
	adaptive := c.family.Claude(46)
	switch {
	case p.Reasoning == "none":
		req.Thinking.Type = "disabled"
	case p.Reasoning == "" && (c.Brokered || !c.family.ReasonsUnasked()):
	case adaptive && c.Brokered: // which takes neither an effort nor a display
		if p.Reasoning == "xhigh" || p.Reasoning == "max" {
			return wire.Unusable("the broker cannot ask for the level of reasoning %q", p.Reasoning)
		}
		req.Thinking.Type = "adaptive"
	case adaptive: // with no display, what the model says between calls is hidden with its thinking
		req.Thinking, req.OutputConfig.Effort = thinking{Type: "adaptive", Display: "summarized"}, p.Reasoning
	case p.MaxTokens > minBudget:
		req.Thinking = thinking{Type: "enabled", Budget: max(p.Budget(), minBudget)}
	case !p.Lowered && !p.Shortened:
		return wire.Unusable("a reply of at most %d tokens has no room for reasoning: allow more than %d", p.MaxTokens, minBudget)
	}
	return nil
}

func (c codec) Turn(t wire.Turn) ([]byte, error) {
	if t.Assistant {
		return wire.Marshal(message{"assistant", assistantBlocks(t)})
	}
	if !c.IsClaude() { // other servers may read only the text of a result
		t = t.WithTextResults()
	}
	var blocks []block
	for _, result := range t.Results {
		blocks = append(blocks, resultBlock(result))
	}
	blocks = append(blocks, imageBlocks(t.Images)...)
	if text := t.Prose(); text != "" {
		blocks = append(blocks, textBlock(text))
	}
	return wire.Marshal(message{"user", blocks})
}

// assistantBlocks keeps the order of the replay, if there is one. The calls
// themselves come from the turn, where they have been repaired.
func assistantBlocks(t wire.Turn) []block {
	var blocks []block
	altered := false // reasoning is also signed over what precedes it in its own message
	for _, b := range wire.Items[block](t.Replay) {
		altered = altered || b.Type == "tool_use" && t.Removed != ""
		switch {
		case b.signed() && !altered:
			blocks = append(blocks, b)
		case b.spoken():
			blocks, t.Text = append(blocks, textBlock(b.Text)), ""
		case b.Type == "tool_use" && len(t.Calls) > 0 && t.Calls[0].Name == b.Name:
			blocks, t.Calls = append(blocks, useBlock(t.Calls[0])), t.Calls[1:]
		}
	}
	if text := t.Prose(); text != "" {
		at := slices.IndexFunc(blocks, func(b block) bool { return b.Type == "tool_use" })
		if at < 0 {
			at = len(blocks)
		}
		blocks = slices.Insert(blocks, at, textBlock(text))
	}
	for _, call := range t.Calls {
		blocks = append(blocks, useBlock(call))
	}
	for blocks[len(blocks)-1].signed() { // a message may not end in reasoning
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}

func (c codec) Tail() (int, []byte) { return wire.CloseMessages(c.caches()) }

func (c codec) NewDecoder() wire.Decoder {
	return &decoder{open: map[int]*partialBlock{}, comments: c.family.Claude(50)}
}
