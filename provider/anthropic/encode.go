package anthropic

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/lode-agent/lode/provider/internal/wire"
)

// breakpoint asks the server to cache a request up to the block that has it.
const breakpoint = `{"type":"ephemeral"}`

type request struct {
	Model        string       `json:"model,omitempty"`
	MaxTokens    int          `json:"max_tokens"`
	Stream       bool         `json:"stream,omitzero"`
	Thinking     thinking     `json:"thinking,omitzero"`
	OutputConfig outputConfig `json:"output_config,omitzero"`
	Tools        []tool       `json:"tools,omitempty"`
	System       any          `json:"system,omitempty"` // a string, or blocks
	Messages     []message    `json:"messages"`         // last, to be left open
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitzero"`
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

// adaptiveModel matches Claude from 4.6 on, which decides itself how long to think.
var adaptiveModel = regexp.MustCompile(`^claude-[a-z]+-(4[-.][6-9]|[5-9])($|[-.])`)

// minBudget is the least that a model can be allowed to think for, in tokens.
const minBudget = 1024

type codec struct{ wire.Target }

// caches reports whether to set breakpoints, which not every server takes.
func (c codec) caches() bool { return c.Provider == "anthropic" }

func (codec) CallID(id string) string { return wire.PlainID(id) }

func (c codec) Head(p wire.Prompt) ([]byte, error) {
	req := request{Model: c.Named(), MaxTokens: p.MaxTokens, Stream: !c.Brokered, Messages: []message{}}
	switch {
	case p.Reasoning == "":
	case adaptiveModel.MatchString(c.Model):
		req.Thinking.Type = "adaptive"
		if !c.Brokered {
			req.OutputConfig.Effort = p.Reasoning
		}
	case p.MaxTokens > minBudget:
		req.Thinking = thinking{"enabled", max(p.Budget(), minBudget)}
	}
	for _, t := range p.Tools {
		req.Tools = append(req.Tools, tool{t.Name, t.Description, wire.Schema(t)})
	}
	switch {
	case p.System == "":
	case c.caches():
		req.System = []block{{Type: "text", Text: p.System, CacheControl: json.RawMessage(breakpoint)}}
	default:
		req.System = p.System
	}
	return wire.MarshalHead(req)
}

func (codec) Turn(t wire.Turn) ([]byte, error) {
	if t.Assistant {
		return wire.Marshal(message{"assistant", assistantBlocks(t)})
	}
	var blocks []block
	for _, result := range t.Results {
		blocks = append(blocks, resultBlock(result))
	}
	if text := t.Prose(); text != "" {
		blocks = append(blocks, textBlock(text))
	}
	return wire.Marshal(message{"user", blocks})
}

// assistantBlocks keeps the order of the replay, if there is one. The calls
// themselves come from the turn, where they have been repaired.
func assistantBlocks(t wire.Turn) []block {
	var blocks []block
	for _, b := range wire.Items[block](t.Replay) {
		switch {
		case b.signed():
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

// Tail reopens the last block to put a breakpoint in it. The message's own
// encoding has none, so it still serves once other messages follow.
func (c codec) Tail() (int, []byte) {
	const endOfMessage, endOfRequest = "}]}", "]}"
	if !c.caches() {
		return 0, []byte(endOfRequest)
	}
	return len(endOfMessage), []byte(`,"cache_control":` + breakpoint + endOfMessage + endOfRequest)
}

func (codec) NewDecoder() wire.Decoder { return &decoder{open: map[int]*partialBlock{}} }
