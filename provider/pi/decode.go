package pi

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type event struct {
	Type      string         `json:"type"`
	Index     int            `json:"contentIndex"`
	Delta     string         `json:"delta"`
	Content   string         `json:"content"`
	Signature string         `json:"contentSignature"`
	Redacted  bool           `json:"redacted"`
	Call      block          `json:"toolCall"`
	Reason    string         `json:"reason"`
	Usage     provider.Usage `json:"usage"`
	Message   string         `json:"errorMessage"`
}

// A decoder takes a reply from the events that end its blocks. Deltas are
// optional, and serve only to show it early.
type decoder struct {
	open   map[int]bool // whether a delta has shown some of the block
	blocks map[int]block
	spoken bool // a text block has started
	usage  provider.Usage
	stop   string
}

func (d *decoder) Event(data []byte) (p wire.Progress, err error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return p, err
	}
	switch e.Type {
	case "text_start":
		if d.spoken {
			p.Text = "\n"
		}
		d.open[e.Index], d.spoken = false, true
	case "thinking_start", "toolcall_start":
		d.open[e.Index] = false
	case "text_delta":
		p.Text, d.open[e.Index] = e.Delta, true
	case "thinking_delta":
		p.Reasoning, d.open[e.Index] = e.Delta, true
	case "toolcall_delta":
	case "text_end":
		p.Text = d.end(e, block{Type: "text", Text: &e.Content, TextSignature: e.Signature})
	case "thinking_end":
		p.Reasoning = d.end(e, block{Type: "thinking", Thinking: &e.Content, ThinkingSignature: e.Signature, Redacted: e.Redacted})
	case "toolcall_end":
		e.Call.Type = "toolCall"
		d.end(e, e.Call)
	case "done":
		d.usage, d.stop, p.Done = e.Usage, e.Reason, true
	case "error":
		d.usage = e.Usage
		return p, wire.Classify(0, []byte(cmp.Or(e.Message, "the gateway gave up on the reply: "+e.Reason)))
	default:
		p.Idle = true
	}
	return p, nil
}

// end closes a block, and returns its content unless deltas have shown it.
func (d *decoder) end(e event, b block) (unseen string) {
	if !d.open[e.Index] {
		unseen = e.Content
	}
	delete(d.open, e.Index)
	d.blocks[e.Index] = b
	return unseen
}

// Whole reads an error: a reply is always a stream.
func (*decoder) Whole(data []byte) (wire.Progress, error) {
	return wire.Progress{}, wire.Classify(0, data)
}

func (d *decoder) Usage() provider.Usage { return d.usage }

func (d *decoder) Reply() (reply *provider.Reply, err error) {
	if d.stop == "" {
		return nil, wire.ErrUnfinished
	}
	stop, known := map[string]string{"stop": "end_turn", "toolUse": "tool_use", "length": "max_tokens"}[d.stop]
	if !known || len(d.open) > 0 {
		return nil, errors.New("it ended with a block still open, or for an unknown reason")
	}
	reply = &provider.Reply{Usage: d.usage, Stop: stop}
	var blocks []block
	var texts []string
	for _, index := range slices.Sorted(maps.Keys(d.blocks)) {
		b := d.blocks[index]
		switch b.Type {
		case "text":
			texts = append(texts, *b.Text)
		case "toolCall":
			reply.Calls = append(reply.Calls, provider.Call{ID: b.ID, Name: b.Name, Arguments: wire.Arguments(string(b.Arguments))})
			b = block{Type: b.Type, Name: b.Name, ThoughtSignature: b.ThoughtSignature} // only marks the call's place
		}
		blocks = append(blocks, b)
	}
	reply.Text = strings.Join(texts, "\n")
	if slices.ContainsFunc(blocks, func(b block) bool { return b.Type == "thinking" || b.TextSignature+b.ThoughtSignature != "" }) {
		reply.Replay, err = wire.NewReplay(api, blocks...)
	}
	return reply, err
}
