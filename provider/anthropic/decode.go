package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

// A response is a whole reply, or the start of a streamed one.
type response struct {
	Content    []block   `json:"content"`
	StopReason string    `json:"stop_reason"`
	Usage      usage     `json:"usage"`
	Error      wire.Text `json:"error"`
}

type event struct {
	Type    string   `json:"type"`
	Message response `json:"message"`
	Index   int      `json:"index"`
	Block   block    `json:"content_block"`
	Delta   delta    `json:"delta"`
	Usage   usage    `json:"usage"`
}

type delta struct {
	Text        string `json:"text"`
	Thinking    string `json:"thinking"`
	Signature   string `json:"signature"`
	PartialJSON string `json:"partial_json"`
	StopReason  string `json:"stop_reason"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

// update takes the counters that v has. They are totals, not increments.
func (u *usage) update(v usage) {
	*u = usage{
		cmp.Or(v.Input, u.Input), cmp.Or(v.Output, u.Output),
		cmp.Or(v.CacheRead, u.CacheRead), cmp.Or(v.CacheWrite, u.CacheWrite),
	}
}

type decoder struct {
	blocks []*partialBlock
	open   map[int]*partialBlock // by index
	usage  usage
	stop   string

	comments bool // the model writes what it says about a call as the thinking just before it
}

type partialBlock struct {
	start                            block
	text, thinking, signature, input strings.Builder
}

func (d *decoder) Event(data []byte) (wire.Progress, error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return wire.Progress{}, err
	}
	switch e.Type {
	case "message_start":
		d.usage.update(e.Message.Usage)
	case "content_block_start":
		return d.start(e.Index, e.Block), nil
	case "content_block_delta":
		b, ok := d.open[e.Index]
		if !ok {
			return wire.Progress{}, fmt.Errorf("block %d continues but never started", e.Index)
		}
		return b.add(e.Delta), nil
	case "message_delta":
		d.usage.update(e.Usage)
		d.stop = cmp.Or(e.Delta.StopReason, d.stop)
	case "message_stop":
		return wire.Progress{Done: true}, nil
	case "error":
		return wire.Progress{}, wire.Classify(0, data)
	default:
		return wire.Progress{Idle: true}, nil
	}
	return wire.Progress{}, nil
}

func (d *decoder) Whole(data []byte) (wire.Progress, error) {
	var r response
	if err := json.Unmarshal(data, &r); err != nil {
		return wire.Progress{}, err
	}
	if r.Error != "" {
		return wire.Progress{}, wire.Classify(0, data)
	}
	d.usage, d.stop = r.Usage, r.StopReason
	var all wire.Progress
	for i, b := range r.Content {
		p := d.start(i, b)
		all.Text += p.Text
		all.Reasoning += p.Reasoning
	}
	return all, nil
}

func (d *decoder) start(index int, b block) wire.Progress {
	partial := &partialBlock{start: b}
	d.blocks, d.open[index] = append(d.blocks, partial), partial
	return partial.add(delta{Text: b.Text, Thinking: *cmp.Or(b.Thinking, new("")), Signature: b.Signature})
}

func (b *partialBlock) add(piece delta) wire.Progress {
	b.text.WriteString(piece.Text)
	b.thinking.WriteString(piece.Thinking)
	b.signature.WriteString(piece.Signature)
	b.input.WriteString(piece.PartialJSON)
	return wire.Progress{Text: piece.Text, Reasoning: piece.Thinking}
}

func (d *decoder) Usage() provider.Usage { return provider.Usage(d.usage) }

func (d *decoder) Reply() (*provider.Reply, error) {
	switch d.stop {
	case "":
		return nil, wire.ErrUnfinished
	case "refusal":
		return nil, &provider.Error{Kind: provider.Refused, Message: "the model declined to answer"}
	case "model_context_window_exceeded":
		d.stop = "max_tokens"
	}
	reply := &provider.Reply{Usage: d.Usage(), Stop: d.stop}
	var blocks []block
	for _, b := range d.blocks {
		switch b.start.Type {
		case "text":
			reply.Text += b.text.String()
			blocks = append(blocks, textBlock(b.text.String()))
		case "thinking":
			blocks = append(blocks, block{Type: "thinking", Thinking: new(b.thinking.String()), Signature: b.signature.String()})
		case "redacted_thinking":
			blocks = append(blocks, block{Type: "redacted_thinking", Data: b.start.Data})
		case "tool_use":
			arguments := wire.Arguments(cmp.Or(b.input.String(), string(b.start.Input)))
			reply.Calls = append(reply.Calls, provider.Call{ID: b.start.ID, Name: b.start.Name, Arguments: arguments})
			blocks = append(blocks, block{Type: "tool_use", Name: b.start.Name}) // only marks the call's place
		}
	}
	if d.comments && reply.Text == "" {
		reply.Commentary = commentary(blocks)
	}
	var err error
	reply.Replay, err = replay(blocks)
	return reply, err
}

func commentary(blocks []block) string {
	var notes []string
	for i := 1; i < len(blocks); i++ {
		if note := blocks[i-1].Thinking; blocks[i].Type == "tool_use" && note != nil && strings.TrimSpace(*note) != "" {
			notes = append(notes, strings.TrimSpace(*note))
		}
	}
	return strings.Join(notes, "\n")
}

// replay records blocks in order, if there is signed reasoning among them.
func replay(blocks []block) (*provider.Replay, error) {
	if !slices.ContainsFunc(blocks, block.signed) {
		return nil, nil
	}
	return wire.NewReplay(api, slices.DeleteFunc(blocks, func(b block) bool {
		return !b.signed() && !b.spoken() && b.Type != "tool_use"
	})...)
}
