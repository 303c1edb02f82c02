package responses

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

type response struct {
	Status     string    `json:"status"`
	Output     []item    `json:"output"`
	Error      wire.Text `json:"error"`
	Usage      usage     `json:"usage"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

type event struct {
	Type     string    `json:"type"`
	Delta    wire.Text `json:"delta"`
	Item     item      `json:"item"`
	Response response  `json:"response"`
	Error    wire.Text `json:"error"`
}

type usage struct {
	Input   int `json:"input_tokens"`
	Output  int `json:"output_tokens"`
	Details struct {
		Read    int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
}

func (u usage) counters() provider.Usage {
	return provider.Usage{
		Input:      max(u.Input-u.Details.Read-u.Details.Written, 0),
		Output:     u.Output,
		CacheRead:  u.Details.Read,
		CacheWrite: u.Details.Written,
	}
}

type decoder struct {
	done  []item // as they were streamed
	final response
}

func (d *decoder) Event(data []byte) (wire.Progress, error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return wire.Progress{}, err
	}
	switch {
	case e.Type == "error" || e.Error != "":
		return wire.Progress{}, wire.Classify(0, data)
	case e.Type == "response.output_text.delta":
		return wire.Progress{Text: string(e.Delta)}, nil
	case e.Type == "response.reasoning_summary_text.delta" || e.Type == "response.reasoning_text.delta":
		return wire.Progress{Reasoning: string(e.Delta)}, nil
	case e.Type == "response.output_item.done":
		d.done = append(d.done, e.Item)
	case e.Type == "response.completed" || e.Type == "response.incomplete" || e.Type == "response.failed":
		d.final = e.Response
		d.final.Status = cmp.Or(d.final.Status, e.Type[len("response."):])
		if len(d.done) >= len(d.final.Output) { // some servers do not repeat them, or not in full
			d.final.Output = d.done
		}
		return wire.Progress{Done: true}, nil
	}
	return wire.Progress{Idle: e.Type == "ping" || e.Type == "keepalive"}, nil
}

func (d *decoder) Whole(data []byte) (p wire.Progress, err error) {
	if err := json.Unmarshal(data, &d.final); err != nil {
		return p, err
	}
	for _, it := range d.final.Output {
		if it.Type == "message" {
			p.Text += it.text()
		}
		p.Reasoning += join(it.Summary)
	}
	return p, nil
}

func (d *decoder) Usage() provider.Usage { return d.final.Usage.counters() }

func (d *decoder) Reply() (*provider.Reply, error) {
	stop, err := d.final.stop()
	if err != nil {
		return nil, err
	}
	reply := &provider.Reply{Usage: d.Usage(), Stop: stop}
	var items []item
	for _, it := range d.final.Output {
		switch it.Type {
		case "reasoning":
			items = append(items, it.reasoning())
		case "message":
			if at := slices.IndexFunc(it.Content, func(p part) bool { return p.Type == "refusal" }); at >= 0 {
				return nil, &provider.Error{Kind: provider.Refused, Message: cmp.Or(it.Content[at].Refusal, "the model declined to answer")}
			}
			reply.Text += it.text()
			items = append(items, answerItem(it.ID, it.Phase, it.text()))
		case "function_call":
			reply.Calls = append(reply.Calls, provider.Call{ID: it.CallID, Name: it.Name, Arguments: wire.Arguments(string(it.Arguments))})
			items = append(items, item{Type: it.Type, ID: it.ID, Name: it.Name}) // only marks the call's place
		}
	}
	if slices.ContainsFunc(items, func(it item) bool { return it.Encrypted != "" || it.Phase != "" }) {
		reply.Replay, err = wire.NewReplay(api, items...)
	}
	return reply, err
}

// stop says why a usable response ended.
func (r response) stop() (string, error) {
	switch reason := r.Incomplete.Reason; {
	case r.Error != "":
		return "", wire.Classify(0, []byte(r.Error))
	case r.Status == "":
		return "", wire.ErrUnfinished
	case r.Status == "completed":
		return r.Status, nil
	case reason == "max_output_tokens":
		return "max_tokens", nil
	case reason == "content_filter":
		return "", &provider.Error{Kind: provider.Refused, Message: "a content filter stopped the reply"}
	default:
		return "", &provider.Error{Kind: provider.Unavailable, Message: "the server gave up on the reply: " + cmp.Or(reason, r.Status)}
	}
}
