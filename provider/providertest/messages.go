package providertest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
)

var messagesFormat = format{
	path: regexp.MustCompile(`/messages$`), keyHeader: "X-Api-Key", words: claudeWords, named: true,
	parse: parseMessages, image: messagesImage, errorBody: messagesError, whole: wholeMessage, events: messageEvents,
}

const (
	messagesKeys = `model max_tokens messages system tools tool_choice thinking output_config stream cache_control
		temperature top_k top_p stop_sequences metadata service_tier inference_geo container speed diagnostics`
	bindingBeta       = "thinking-binding-controls-2026-08-01"
	minThinkingBudget = 1024
)

var toolUseID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

type thinkingConfig struct {
	Type, Display string
	Budget        int `json:"budget_tokens"`
	Binding       *struct {
		OnMismatch string `json:"prefix_mismatch_behavior"`
	} `json:"block_binding"`
}

func parseMessages(r *request, from *http.Request, data []byte) {
	var body struct {
		Model        string
		MaxTokens    int `json:"max_tokens"`
		Stream       bool
		Temperature  *float64
		ToolChoice   toolChoice `json:"tool_choice"`
		Thinking     thinkingConfig
		OutputConfig struct{ Effort string } `json:"output_config"`
		CacheControl *struct{}               `json:"cache_control"`
		Tools        []json.RawMessage
		System       content
		Messages     []struct {
			Role    provider.Role
			Content content
		}
	}
	r.allow(data, messagesKeys)
	r.decode(data, &body)
	r.Conversation = Conversation{
		Model: body.Model, MaxTokens: body.MaxTokens, Effort: body.OutputConfig.Effort, Budget: body.Thinking.Budget,
		Temperature: body.Temperature, ToolChoice: string(body.ToolChoice), Stream: body.Stream,
	}
	switch {
	case from.Header.Get("Anthropic-Version") == "":
		r.refuse("anthropic-version: header is required")
	case r.Model == "":
		r.refuse("model: Field required")
	case r.MaxTokens < 1:
		r.refuse("max_tokens: Field required")
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, r.Effort):
		r.refuse("output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'")
	}
	r.setThinking(body.Thinking, strings.Join(from.Header.Values("Anthropic-Beta"), ","))
	r.addTools(body.Tools)
	for _, p := range body.System {
		r.add(p.block(block{role: system}))
	}
	used := map[string]bool{}
	for i, m := range body.Messages {
		if len(m.Content) == 0 {
			r.refuse("messages.%d: all messages must have non-empty content except for the optional final assistant message", i)
		} else if m.Content[len(m.Content)-1].Type == "thinking" {
			r.refuse("messages.%d: The final block in an assistant message cannot be `thinking`.", i)
		}
		for j, p := range m.Content {
			r.addMessagesBlock(p, block{role: m.Role, message: i, index: j}, used)
		}
	}
	if body.CacheControl != nil {
		r.cacheAll()
	}
	r.checkClaude()
}

func (r *request) setThinking(t thinkingConfig, betas string) {
	version := r.version()
	alwaysOn := r.modelHas("fable") || r.modelHas("mythos") || version > 50 && !r.modelHas("haiku")
	r.thinks = t.Type == "adaptive" || t.Type == "enabled" || t.Type == "" && version >= 50
	r.shows = t.Display == "summarized" || t.Display == "" && version < 47
	r.showsNotes = r.shows || t.Display == "updates"
	r.dropsStale = t.Binding != nil && t.Binding.OnMismatch == "drop_block"
	switch {
	case t.Binding != nil && (!r.thinks || !strings.Contains(betas, bindingBeta)):
		r.breaks(unknownKey, block{name: "thinking." + t.Type + ".block_binding"})
	case t.Type == "enabled" && version >= 47:
		r.refuse(`"thinking.type.enabled" is not supported for this model. ` +
			`Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`)
	case t.Type == "enabled" && t.Budget < minThinkingBudget:
		r.refuse("thinking.enabled.budget_tokens: Input should be greater than or equal to %d", minThinkingBudget)
	case t.Type == "enabled" && t.Budget >= r.MaxTokens:
		r.refuse("`max_tokens` must be greater than `thinking.budget_tokens`.")
	case t.Type == "adaptive" && version < 46:
		r.refuse("adaptive thinking is not supported on this model")
	case t.Type == "disabled" && alwaysOn, t.Type == "between_tools" && (version < 55 || !r.modelHas("sonnet")):
		r.refuse(`"thinking.type.%s" is not supported for this model.`, t.Type)
	}
}

// addMessagesBlock adds p at b's place. Used has the ids of the calls so far.
func (r *request) addMessagesBlock(p part, b block, used map[string]bool) {
	invalid := func(what string) { r.refuse("messages.%d.content.%d.%s.%s", b.message, b.index, p.Type, what) }
	b.breakpoint = p.CacheControl != nil
	switch p.Type {
	case "thinking", "redacted_thinking":
		b.kind, b.text, b.signature = thinkingBlock, *cmp.Or(p.Thinking, new("")), p.Signature+p.Data
		if p.Type == "thinking" && p.Thinking == nil {
			invalid("thinking: Field required")
		} else if b.breakpoint {
			invalid("cache_control: Extra inputs are not permitted")
		}
	case "tool_use":
		b.kind, b.id, b.name, b.text = callBlock, p.ID, p.Name, string(p.Input)
		switch {
		case !toolUseID.MatchString(p.ID):
			invalid("id: String should match pattern '" + toolUseID.String() + "'")
		case !isObject(b.text):
			invalid("input: Input should be a valid dictionary")
		case used[p.ID]:
			r.refuse("messages.%d.content.%d: `tool_use` ids must be unique", b.message, b.index)
		}
		used[p.ID] = true
	case "tool_result":
		b.id, b.isError = p.ToolUseID, p.IsError
		if b = p.Content.result(b); b.isError && b.text == "" && b.rawImages == nil {
			invalid("content: cannot be empty if `is_error` is true")
		}
	default:
		b = p.block(b)
	}
	r.add(b)
}

func messagesError(r *request) any {
	return object{"type": "error", "error": object{"type": cmp.Or(r.refusal.Code, "invalid_request_error"), "message": r.refusal.Message}}
}

func messagesBlock(b block) object {
	switch b.kind {
	case thinkingBlock:
		return object{"type": "thinking", "thinking": b.text, "signature": b.signature}
	case callBlock:
		return object{"type": "tool_use", "id": b.id, "name": b.name, "input": arguments(b), "caller": object{"type": "direct"}}
	default:
		return object{"type": "text", "text": b.text}
	}
}

func messagesUsage(u provider.Usage) object {
	return object{
		"input_tokens": u.Input, "output_tokens": u.Output,
		"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
	}
}

func wholeMessage(a *answer) object {
	blocks := []object{}
	for _, b := range a.output {
		blocks = append(blocks, messagesBlock(b))
	}
	return object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.Model, "content": blocks,
		"stop_reason":   [...]string{"end_turn", "tool_use", "max_tokens", "model_context_window_exceeded"}[a.stop],
		"stop_sequence": nil, "usage": messagesUsage(a.usage),
	}
}

func messageEvents(a *answer) []object {
	whole, early := wholeMessage(a), a.usage
	early.Output = 1
	start := with(whole, object{"content": []object{}, "stop_reason": nil, "usage": messagesUsage(early)})
	events := []object{{"type": "message_start", "message": start}, {"type": "ping"}}
	for i, b := range a.output {
		delta := func(kind, field, value string) {
			events = append(events, object{"type": "content_block_delta", "index": i, "delta": object{"type": kind, field: value}})
		}
		empty := messagesBlock(block{kind: b.kind, id: b.id, name: b.name})
		events = append(events, object{"type": "content_block_start", "index": i, "content_block": empty})
		for _, piece := range pieces(b.text) {
			switch b.kind {
			case thinkingBlock:
				delta("thinking_delta", "thinking", piece)
			case callBlock:
				delta("input_json_delta", "partial_json", piece)
			default:
				delta("text_delta", "text", piece)
			}
		}
		if b.signature != "" {
			delta("signature_delta", "signature", b.signature)
		}
		events = append(events, object{"type": "content_block_stop", "index": i})
	}
	end := object{"stop_reason": whole["stop_reason"], "stop_sequence": nil}
	return append(events, object{"type": "message_delta", "delta": end, "usage": whole["usage"]}, object{"type": "message_stop"})
}
