package gemini

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

// A response is a whole reply, or one piece of a stream.
type response struct {
	Candidates []struct {
		Content      content `json:"content"`
		FinishReason string  `json:"finishReason"`
		Continuation string  `json:"continuationToken"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage usage     `json:"usageMetadata"`
	Error wire.Text `json:"error"`
}

type usage struct {
	Prompt     int `json:"promptTokenCount"`
	Cached     int `json:"cachedContentTokenCount"`
	Candidates int `json:"candidatesTokenCount"`
	Thoughts   int `json:"thoughtsTokenCount"`
}

func (u usage) counters() provider.Usage {
	return provider.Usage{Input: max(u.Prompt-u.Cached, 0), Output: u.Candidates + u.Thoughts, CacheRead: u.Cached}
}

type decoder struct {
	parts    []part
	unsigned strings.Builder // answer text that is not yet in parts
	usage    usage
	stop     string

	brokered    bool           // the broker takes no continuation token
	token, used string         // the latest such token, and the one that this response continues
	earlier     provider.Usage // of the requests before this response's
}

func (d *decoder) Whole(data []byte) (wire.Progress, error) { return d.Event(data) }

func (d *decoder) Event(data []byte) (progress wire.Progress, err error) {
	var r response
	switch err := json.Unmarshal(data, &r); {
	case err != nil:
		return progress, err
	case r.Error != "":
		return progress, wire.Classify(0, data)
	case r.Feedback.BlockReason != "":
		return progress, &provider.Error{Kind: provider.Refused, Message: "the prompt was blocked: " + r.Feedback.BlockReason}
	}
	d.usage = cmp.Or(r.Usage, d.usage)
	var parts []part
	if len(r.Candidates) > 0 {
		c := r.Candidates[0]
		parts, d.token = c.Content.Parts, cmp.Or(c.Continuation, d.token)
		if c.FinishReason != "" && c.FinishReason != "FINISH_REASON_UNSPECIFIED" {
			d.stop = c.FinishReason
		}
	}
	for _, p := range parts {
		d.add(p)
		if p.Thought {
			progress.Reasoning += p.text()
		} else {
			progress.Text += p.text()
		}
	}
	progress.Idle = len(parts) == 0 && d.stop == ""
	progress.Done = d.stop != "" && d.stop != "CONTINUATION" && r.Usage != usage{}
	return progress, nil
}

// add joins the pieces of an answer, but never a signed one to another.
func (d *decoder) add(p part) {
	switch {
	case p.isCall() || p.Signature != "":
		d.flush()
		d.parts = append(d.parts, p)
	case !p.Thought:
		d.unsigned.WriteString(p.text())
	}
}

func (d *decoder) flush() {
	if d.unsigned.Len() > 0 {
		d.parts = append(d.parts, part{Text: new(d.unsigned.String())})
		d.unsigned.Reset()
	}
}

// Continue implements [wire.Continuer].
func (d *decoder) Continue() []byte {
	if d.stop != "CONTINUATION" || d.token == d.used || d.brokered {
		return nil
	}
	d.earlier, d.usage, d.stop, d.used = d.Usage(), usage{}, "", d.token
	token, _ := json.Marshal(d.token)
	return append([]byte(`"continuationToken":`), token...)
}

func (d *decoder) Usage() provider.Usage { return d.earlier.Add(d.usage.counters()) }

func (d *decoder) Reply() (reply *provider.Reply, err error) {
	switch d.stop {
	case "":
		return nil, wire.ErrUnfinished
	case "STOP":
	case "MAX_TOKENS", "CONTINUATION":
		d.stop = "max_tokens"
	case "MISSING_THOUGHT_SIGNATURE":
		return nil, &provider.Error{Kind: provider.BadRequest, Message: "the reply was stopped: " + d.stop, Err: wire.ErrReasoningRefused}
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR",
		"PUP_LIMITED_DISABLED", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		return nil, &provider.Error{Kind: provider.Refused, Message: "the reply was stopped: " + d.stop}
	default: // such as MALFORMED_RESPONSE, and reasons that are newer than this list
		return nil, &provider.Error{Kind: provider.Unavailable, Message: "the server gave up on the reply: " + d.stop}
	}
	d.flush()
	reply = &provider.Reply{Usage: d.usage.counters(), Overhead: d.earlier, Stop: d.stop}
	reply.Usage.Output, reply.Overhead.Output = reply.Usage.Output+d.earlier.Output, 0
	for i, p := range d.parts {
		if !p.Thought {
			reply.Text += p.text()
		}
		if p.isCall() {
			reply.Calls = append(reply.Calls, provider.Call{
				ID: p.Call.ID, Name: p.Call.Name, Arguments: wire.Arguments(string(p.Call.Args)),
				Signature: unlessEmpty(p.Signature), NativeID: unlessEmpty(p.Call.ID),
			})
			d.parts[i].Call = &functionCall{Name: p.Call.Name} // only marks the call's place
		}
	}
	if slices.ContainsFunc(d.parts, func(p part) bool { return p.Signature != "" }) {
		reply.Replay, err = wire.NewReplay(api, d.parts...)
	}
	return reply, err
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
