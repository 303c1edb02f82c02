package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

// A completion is a whole reply, or one chunk of a stream.
type completion struct {
	Choices []choice  `json:"choices"`
	Usage   *usage    `json:"usage"`
	Error   wire.Text `json:"error"`
}

type choice struct {
	Delta        delta  `json:"delta"`
	Message      delta  `json:"message"`
	FinishReason string `json:"finish_reason"`
	Usage        *usage `json:"usage"`
}

type delta struct {
	Content content `json:"content"`
	Refusal string  `json:"refusal"`
	reasoning
	Reasoning wire.Text   `json:"reasoning"` // shown, but not replayed
	ToolCalls []callDelta `json:"tool_calls"`
}

type callDelta struct {
	Index *int `json:"index"`
	toolCall
}

// content is a string, or a list of parts of which the text is kept.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct {
		Text content `json:"text"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Read    int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	Created int `json:"cache_creation_input_tokens"` // LiteLLM's word for Written
}

func (u *usage) counters() provider.Usage {
	written := cmp.Or(u.Details.Written, u.Created)
	return provider.Usage{
		Input:      max(u.Prompt-u.Details.Read-written, 0),
		Output:     max(u.Completion, u.Total-u.Prompt), // Gemini and Grok count reasoning only in the total
		CacheRead:  u.Details.Read,
		CacheWrite: written,
	}
}

type decoder struct {
	text, reasoning, refusal strings.Builder

	reasoned bool // reasoning_content came, even if empty
	details  details
	extra    json.RawMessage
	calls    []*partialCall
	usage    provider.Usage
	stop     string
	done     bool // the last event came, which is all that some servers say of the end
}

type partialCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

func (d *decoder) Event(data []byte) (wire.Progress, error) {
	if string(bytes.TrimSpace(data)) == "[DONE]" {
		d.done = true
		return wire.Progress{Done: true}, nil
	}
	c, err := d.parse(data)
	if err != nil || c == nil {
		return wire.Progress{Idle: true}, err
	}
	for _, piece := range c.Delta.ToolCalls {
		d.callOf(piece).add(piece)
	}
	d.stop = cmp.Or(c.FinishReason, d.stop)
	p := d.addText(c.Delta, true)
	p.Idle = p == wire.Progress{} && len(c.Delta.ToolCalls)+len(c.Delta.Details) == 0
	return p, nil
}

func (d *decoder) Whole(data []byte) (wire.Progress, error) {
	c, err := d.parse(data)
	if err != nil || c == nil {
		return wire.Progress{}, err
	}
	for _, call := range c.Message.ToolCalls {
		d.open(call).add(call)
	}
	d.stop = cmp.Or(c.FinishReason, "stop")
	return d.addText(c.Message, false), nil
}

// parse notes a completion's usage, and returns its choice if it has one.
func (d *decoder) parse(data []byte) (*choice, error) {
	var c completion
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, err
	}
	if c.Error != "" {
		return nil, wire.Classify(0, data)
	}
	var first *choice
	if len(c.Choices) > 0 {
		first = &c.Choices[0]
		c.Usage = cmp.Or(c.Usage, first.Usage)
	}
	if c.Usage != nil {
		d.usage = c.Usage.counters()
	}
	return first, nil
}

func (d *decoder) addText(piece delta, streamed bool) wire.Progress {
	p := wire.Progress{Text: string(piece.Content), Reasoning: string(piece.Reasoning)}
	if own := piece.Text; own != nil {
		p.Reasoning, d.reasoned = cmp.Or(*own, p.Reasoning), true
		d.reasoning.WriteString(*own)
	}
	var detailed strings.Builder
	for _, fragment := range piece.Details {
		detailed.WriteString(d.details.add(fragment, streamed))
	}
	p.Reasoning, d.extra = cmp.Or(p.Reasoning, detailed.String()), latest(d.extra, piece.Extra)
	d.text.WriteString(p.Text)
	d.refusal.WriteString(piece.Refusal)
	return p
}

// callOf returns the call that piece continues or opens. Servers omit and
// repeat both ids and indexes, so neither is enough on its own.
func (d *decoder) callOf(piece callDelta) *partialCall {
	for _, call := range slices.Backward(d.calls) {
		sameID := piece.ID == "" || piece.ID == call.id
		sameIndex := piece.Index == nil || call.index == nil || *piece.Index == *call.index
		if !sameID || !sameIndex {
			continue
		}
		if call.endsBefore(piece.Function) {
			return d.open(piece)
		}
		return call
	}
	if piece.ID == "" && piece.Function.Name == "" && len(d.calls) > 0 {
		return d.calls[len(d.calls)-1]
	}
	return d.open(piece)
}

func (d *decoder) open(piece callDelta) *partialCall {
	call := &partialCall{index: piece.Index, id: piece.ID}
	d.calls = append(d.calls, call)
	return call
}

// endsBefore reports whether next can only belong to another call: it names
// another tool, or starts its arguments when c's are complete.
func (c *partialCall) endsBefore(next function) bool {
	if c.name == "" || next.Name == "" {
		return false
	}
	return next.Name != c.name || strings.HasPrefix(string(next.Arguments), "{") && json.Valid(c.arguments)
}

func (c *partialCall) add(piece callDelta) {
	c.name = cmp.Or(c.name, piece.Function.Name)
	c.arguments = append(c.arguments, piece.Function.Arguments...)
	c.extra = latest(c.extra, piece.Extra)
}

// latest returns next, unless it is absent or null.
func latest(old, next json.RawMessage) json.RawMessage {
	if len(next) == 0 || string(next) == "null" {
		return old
	}
	return next
}

func (d *decoder) Usage() provider.Usage { return d.usage }

func (d *decoder) Reply() (*provider.Reply, error) {
	switch {
	case d.stop == "" && !d.done:
		return nil, wire.ErrUnfinished
	case d.stop == "content_filter" || d.refusal.Len() > 0:
		return nil, &provider.Error{Kind: provider.Refused, Message: cmp.Or(d.refusal.String(), "a content filter stopped the reply")}
	case d.stop == "error" || d.stop == "insufficient_system_resource":
		return nil, &provider.Error{Kind: provider.Unavailable, Message: "the server gave up on the reply: " + d.stop}
	case d.stop == "model_length":
		d.stop = "length"
	}
	reply := &provider.Reply{Text: d.text.String(), Usage: d.usage, Stop: d.stop}
	item := replayItem{reasoning: reasoning{Details: d.details.blocks(), Extra: d.extra}}
	if d.reasoned {
		item.Text = new(d.reasoning.String())
	}
	for _, partial := range d.calls {
		call := provider.Call{ID: partial.id, Name: partial.name, Arguments: wire.Arguments(string(partial.arguments))}
		if partial.extra != nil {
			call.Signature, item.SignedCalls = new(string(partial.extra)), true
		}
		reply.Calls = append(reply.Calls, call)
	}
	var err error
	if d.reasoned || item.SignedCalls || item.Details != nil || item.Extra != nil {
		reply.Replay, err = wire.NewReplay(api, item)
	}
	return reply, err
}
