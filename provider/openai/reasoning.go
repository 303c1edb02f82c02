package openai

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/lode-agent/lode/provider/internal/wire"
)

// reasoning is what servers add to a reply, and want back as it came.
type reasoning struct {
	Text    *string         `json:"reasoning_content,omitempty"`
	Details []detail        `json:"reasoning_details,omitempty"`
	Extra   json.RawMessage `json:"extra_content,omitempty"`
}

// A replayItem is the one item of a replay.
type replayItem struct {
	reasoning
	SignedCalls bool `json:"signed_calls,omitzero"`
}

// A detail is one block of reasoning from OpenRouter or a server like it.
// Its members differ by the model behind that, and all of them go back.
type detail map[string]json.RawMessage

func (d detail) text(member string) (text string) {
	_ = json.Unmarshal(d[member], &text) // anything else counts as empty
	return text
}

// body names the member that comes in fragments, if the block has one.
func (d detail) body() string {
	return map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[d.text("type")]
}

// A partialDetail is a block that further fragments may continue.
type partialDetail struct {
	detail
	written strings.Builder
}

// continuedBy reports whether next is more of p. A signature ends a block.
func (p *partialDetail) continuedBy(next detail) bool {
	return p.body() != "" && p.body() == next.body() && bytes.Equal(p.detail["index"], next["index"]) &&
		(p.text("signature") == "" || next.text(next.body()) == "" && next.text("signature") == "")
}

// details joins the fragments of a stream into blocks, as a signature covers a whole one.
type details []*partialDetail

// add returns the fragment's visible text.
func (ds *details) add(fragment detail, streamed bool) string {
	if n := len(*ds); n == 0 || !streamed || !(*ds)[n-1].continuedBy(fragment) {
		*ds = append(*ds, &partialDetail{detail: detail{}})
	}
	last := (*ds)[len(*ds)-1]
	for member, value := range fragment {
		if last.text(member) == "" && (last.detail[member] == nil || string(value) != "null") {
			last.detail[member] = value
		}
	}
	text := fragment.text(fragment.body())
	last.written.WriteString(text)
	return text
}

// blocks leaves out Claude's thinking that was cut off before its signature, which it would refuse.
func (ds details) blocks() (blocks []detail) {
	for _, p := range ds {
		if p.body() == "text" && p.text("signature") == "" && strings.HasPrefix(p.text("format"), "anthropic") {
			continue
		}
		if p.written.Len() > 0 {
			p.detail[p.body()], _ = wire.Marshal(p.written.String())
		}
		blocks = append(blocks, p.detail)
	}
	return blocks
}
