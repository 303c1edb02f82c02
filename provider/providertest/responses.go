package providertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/lode-agent/lode/provider"
)

var responsesFormat = format{
	path: regexp.MustCompile(`/responses$`), keyHeader: "Authorization", words: responsesWords, named: true,
	parse: parseResponses, image: responsesImage, errorBody: openAIError, whole: wholeResponse, events: responseEvents,
}

const (
	responsesKeys   = openAIKeys + "input instructions include max_output_tokens max_tool_calls reasoning text truncation"
	minOutputTokens = 16
)

var responsesWords = wording{
	wrongKey:          openAIWrongKey,
	unknownKey:        openAIUnknownKey,
	noMessages:        {Code: "missing_required_parameter", Message: "Missing required parameter: 'input'."},
	callWithoutResult: {Message: "No tool output found for function call {id}."},
	resultWithoutCall: {Message: "No tool call found for function call output with call_id {id}."},
	inputTooLong: {Code: "context_length_exceeded",
		Message: "Your input exceeds the context window of this model. Please adjust your input and try again."},
	limitTooHigh: {Code: "integer_above_max_value",
		Message: "Invalid 'max_output_tokens': integer above maximum value. Expected a value <= {limit}, but got {got} instead."},
	badSignature: {Code: "invalid_encrypted_content", Message: "The encrypted content for item {item} could not be verified."},
}

type inputItem struct {
	Type, ID, Name, Arguments string
	Role                      provider.Role
	CallID                    string `json:"call_id"`
	Encrypted                 string `json:"encrypted_content"`
	Content, Output           content
	Summary                   *content
}

func parseResponses(r *request, _ *http.Request, data []byte) {
	var body struct {
		Model, Instructions string
		MaxTokens           int `json:"max_output_tokens"`
		Stream              bool
		Store               *bool
		Include             []string
		Temperature         *float64
		ToolChoice          toolChoice `json:"tool_choice"`
		Reasoning           struct{ Effort, Summary string }
		Tools               []json.RawMessage
		Input               json.RawMessage
	}
	r.allow(data, responsesKeys)
	r.decode(data, &body)
	r.Conversation = Conversation{
		Model: body.Model, MaxTokens: body.MaxTokens, Effort: body.Reasoning.Effort,
		Temperature: body.Temperature, ToolChoice: string(body.ToolChoice), Stream: body.Stream,
	}
	r.checkOpenAI("reasoning.effort")
	if r.MaxTokens != 0 && r.MaxTokens < minOutputTokens {
		r.refuse("Invalid 'max_output_tokens': integer below minimum value. Expected a value >= %d, but got %d instead.", minOutputTokens, r.MaxTokens)
	}
	r.family, r.dropsStale = openAIFamily, true
	r.thinks, r.shows = !r.isEarlyGPT() && r.Effort != "none", body.Reasoning.Summary != ""
	stateless := body.Store != nil && !*body.Store
	r.stored = !stateless && !slices.Contains(body.Include, "reasoning.encrypted_content")
	r.addTools(body.Tools)
	if body.Instructions != "" {
		r.add(block{role: system, text: body.Instructions})
	}
	var items []inputItem
	if text := ""; json.Unmarshal(body.Input, &text) == nil {
		items = []inputItem{{Role: user, Content: content{{Type: "input_text", Text: text}}}}
	} else if body.Input != nil {
		r.decode(body.Input, &items)
	}
	for i, item := range items {
		if item.Type == "reasoning" && item.Encrypted == "" && stateless {
			r.refusal = cmp.Or(r.refusal, &Refusal{Status: http.StatusNotFound, Message: fmt.Sprintf(
				"Item with id '%s' not found. Items are not persisted when `store` is set to false.", item.ID)})
		}
		r.addItem(i, item)
	}
}

func (r *request) addItem(i int, item inputItem) {
	b := block{role: assistant, item: item.ID, id: item.CallID, message: i}
	switch item.Type {
	case "reasoning":
		if item.Summary == nil {
			r.refuse("Missing required parameter: 'input[%d].summary'.", i)
			return
		}
		b.kind, b.text, b.signature = thinkingBlock, item.Summary.result(b).text, item.Encrypted
		r.add(b)
	case "function_call":
		b.kind, b.name, b.text = callBlock, item.Name, item.Arguments
		r.add(b)
	case "function_call_output":
		if item.Output == nil {
			r.refuse("Missing required parameter: 'input[%d].output'.", i)
		}
		r.add(item.Output.result(b))
	case "message", "":
		if b.role = item.Role; b.role == "developer" {
			b.role = system
		}
		for _, p := range item.Content {
			if p.Type == "input_text" && b.role == assistant || p.Type == "output_text" && b.role != assistant {
				r.refuse("Invalid value: '%s' in 'input[%d].content'.", p.Type, i)
			}
			r.add(p.block(b))
		}
	default:
		r.refuse("Invalid value: '%s' in 'input[%d].type'.", item.Type, i)
	}
}

// checkFollowers keeps reasoning and the item after it together. An item that
// comes without its id is tied to nothing.
func (s *Server) checkFollowers(r *request) {
	var previous block
	for _, b := range append(slices.Clip(r.blocks), block{}) {
		if previous.kind == thinkingBlock {
			follower := s.signatures[previous.signature].follower
			if b.role != assistant || b.item != "" && follower != "" && b.item != follower {
				r.refuse("Item '%s' of type 'reasoning' was provided without its required following item.", previous.item)
			}
		}
		if reasoning, tied := s.followers[b.item]; tied && previous.item != reasoning && previous.item != b.item {
			r.refuse("Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.", b.item, itemType(b), reasoning)
		}
		previous = b
	}
}

func itemType(b block) string {
	return map[kind]string{textBlock: "message", thinkingBlock: "reasoning", callBlock: "function_call"}[b.kind]
}

func outputPart(b block) object {
	if b.kind == thinkingBlock {
		return object{"type": "summary_text", "text": b.text}
	}
	return object{"type": "output_text", "text": b.text, "annotations": []object{}, "logprobs": []object{}}
}

func outputItem(a *answer, b block, status string) object {
	item, parts := object{"type": itemType(b), "id": b.item}, []object{}
	if b.text != "" {
		parts = append(parts, outputPart(b))
	}
	switch b.kind {
	case thinkingBlock:
		if b.signature != "" && !a.stored {
			item["encrypted_content"] = b.signature
		}
		return with(item, object{"summary": parts})
	case callBlock:
		return with(item, object{"status": status, "call_id": b.id, "name": b.name, "arguments": b.text})
	default:
		return with(item, object{"status": status, "role": "assistant", "content": parts})
	}
}

func responseStatus(a *answer) string {
	if a.cutOff() {
		return "incomplete"
	}
	return "completed"
}

func wholeResponse(a *answer) object {
	items, removed := []object{}, []object{}
	for _, b := range a.output {
		items = append(items, outputItem(a, b, responseStatus(a)))
	}
	for _, d := range a.dropped {
		removed = append(removed, object{"type": "reasoning", "action": "removed", "id": d.item, "reason": d.reason})
	}
	response := object{
		"id": "resp_" + a.id, "object": "response", "created_at": 1, "model": a.Model, "status": responseStatus(a),
		"error": nil, "incomplete_details": nil, "output": items, "input_transformations": removed,
		"usage": openAIUsage(a, "input_tokens", "output_tokens"),
	}
	if a.cutOff() {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	return response
}

func responseEvents(a *answer) (events []object) {
	send := func(kind string, fields object) {
		events = append(events, with(fields, object{"type": "response." + kind, "sequence_number": len(events)}))
	}
	whole := wholeResponse(a)
	send("created", object{"response": with(whole, object{"status": "in_progress", "output": []object{}, "usage": nil, "incomplete_details": nil})})
	for i, b := range a.output {
		empty := block{kind: b.kind, item: b.item, id: b.id, name: b.name}
		send("output_item.added", object{"output_index": i, "item": outputItem(a, empty, "in_progress")})
		at, field := object{"output_index": i, "item_id": b.item}, "function_call_arguments"
		switch {
		case b.kind == textBlock:
			at["content_index"], field = 0, "output_text"
			send("content_part.added", with(at, object{"part": outputPart(empty)}))
		case b.kind == thinkingBlock && b.text != "":
			at["summary_index"], field = 0, "reasoning_summary_text"
			send("reasoning_summary_part.added", with(at, object{"part": outputPart(empty)}))
		}
		for _, piece := range pieces(b.text) {
			if piece != "" {
				send(field+".delta", with(at, object{"delta": piece}))
			}
		}
		send("output_item.done", object{"output_index": i, "item": outputItem(a, b, responseStatus(a))})
	}
	send(responseStatus(a), object{"response": whole})
	return events
}
