package providertest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// The pi gateway always streams, and relays Claude's refusals in a body of its own.
var piFormat = format{
	path: regexp.MustCompile(`/messages$`), keyHeader: "Authorization", words: claudeWords,
	parse: parsePi, image: piImage, errorBody: piError, events: piEvents,
}

type piMessage struct {
	Role       provider.Role
	Content    content
	ToolsAdded []json.RawMessage
	ToolCallID string
	IsError    bool
}

func parsePi(r *request, _ *http.Request, data []byte) {
	var body struct {
		Model   string
		Options json.RawMessage
		Context struct{ Messages []piMessage }
	}
	var options struct {
		MaxTokens                 int
		Reasoning, CacheRetention string
		Temperature               *float64
		ToolChoice                toolChoice
	}
	r.allow(data, "model options context")
	r.decode(data, &body)
	if body.Options != nil {
		r.allow(body.Options, "maxTokens sessionId temperature reasoning cacheRetention toolChoice")
		r.decode(body.Options, &options)
	}
	r.Conversation = Conversation{
		Model: body.Model, MaxTokens: options.MaxTokens, Effort: options.Reasoning,
		Temperature: options.Temperature, ToolChoice: string(options.ToolChoice), Stream: true,
	}
	if r.Model == "" {
		r.refuse("model: Field required")
	}
	for i, m := range body.Context.Messages {
		r.addPiMessage(i, m)
		if options.CacheRetention != "none" && (i == 0 || i == len(body.Context.Messages)-1) {
			r.cacheAll()
		}
	}
	r.claudeBehindGateway()
}

func (r *request) addPiMessage(i int, m piMessage) {
	if m.Role == "toolResult" {
		r.add(m.Content.result(block{id: m.ToolCallID, isError: m.IsError, message: i}))
		return
	}
	r.addTools(m.ToolsAdded)
	for j, p := range m.Content {
		b := block{role: m.Role, message: i, index: j}
		switch p.Type {
		case "thinking":
			b.kind, b.text, b.signature = thinkingBlock, *cmp.Or(p.Thinking, new("")), p.ThinkingSignature
		case "toolCall":
			b.kind, b.id, b.name, b.text = callBlock, p.ID, p.Name, string(p.Arguments)
		default:
			if b = p.block(b); b.kind == textBlock && strings.TrimSpace(b.text) == "" { // the gateway leaves it out
				continue
			}
		}
		r.add(b)
	}
}

func piError(r *request) any {
	return object{"error": object{"code": cmp.Or(r.refusal.Code, "invalid_request_error"), "message": r.refusal.Message}}
}

// piEvents has none of pi's optional fields, since the broker refuses them.
func piEvents(a *answer) []object {
	events := []object{{"type": "start"}}
	for i, b := range a.output {
		name, start, end := "text", object{}, object{"content": b.text}
		switch b.kind {
		case thinkingBlock:
			name, end["contentSignature"] = "thinking", b.signature
		case callBlock:
			name, start = "toolcall", object{"id": b.id, "toolName": b.name}
			end = object{"toolCall": object{"type": "toolCall", "id": b.id, "name": b.name, "arguments": arguments(b)}}
		}
		send := func(phase string, fields object) {
			events = append(events, with(fields, object{"type": name + "_" + phase, "contentIndex": i}))
		}
		send("start", start)
		for _, piece := range pieces(b.text) {
			send("delta", object{"delta": piece})
		}
		send("end", end)
	}
	usage := object{"input": a.usage.Input, "output": a.usage.Output, "cacheRead": a.usage.CacheRead, "cacheWrite": a.usage.CacheWrite}
	return append(events, object{"type": "done", "reason": [...]string{"stop", "toolUse", "length", "length"}[a.stop], "usage": usage})
}
