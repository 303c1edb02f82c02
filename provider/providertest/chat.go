package providertest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"

	"github.com/lode-agent/lode/provider"
)

var chatFormat = format{
	path: regexp.MustCompile(`/chat/completions$`), keyHeader: "Authorization", words: chatWords, sendsDone: true,
	parse: parseChat, image: chatImage, errorBody: chatError, whole: wholeCompletion, events: chatChunks,
}

const (
	chatKeys = openAIKeys + `messages max_tokens max_completion_tokens reasoning_effort n seed stop logprobs logit_bias
		frequency_penalty presence_penalty audio modalities verbosity prediction response_format web_search_options`
	openRouterKeys = " reasoning cache_control provider session_id usage"
)

var chatWords = wording{
	wrongKey:   openAIWrongKey,
	unknownKey: openAIUnknownKey,
	noMessages: {Code: "empty_array", Message: "Invalid 'messages': empty array. Expected an array with minimum length 1."},
	callWithoutResult: {Message: "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. " +
		"The following tool_call_ids did not have response messages: {id}"},
	resultWithoutCall: {Message: "Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'."},
	inputTooLong: {Code: "context_length_exceeded", Message: "This model's maximum context length is {limit} tokens. " +
		"However, you requested {got} tokens. Please reduce the length of the messages or completion."},
	limitTooHigh: {Code: "invalid_value", Message: "max_tokens is too large: {got}. " +
		"This model supports at most {limit} completion tokens, whereas you provided {got}."},
}

type chatMessage struct {
	Role             provider.Role
	Content          content
	CallID           string                             `json:"tool_call_id"`
	ReasoningContent *string                            `json:"reasoning_content"`
	Details          []struct{ Text, Signature string } `json:"reasoning_details"`
	Calls            []struct {
		ID       string
		Function struct{ Name, Arguments string }
		Extra    struct {
			Google struct {
				Signature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

func parseChat(r *request, _ *http.Request, data []byte) {
	var body struct {
		Model               string
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
		Stream              bool
		StreamOptions       *struct {
			IncludeUsage bool `json:"include_usage"`
		} `json:"stream_options"`
		Temperature *float64
		ToolChoice  toolChoice `json:"tool_choice"`
		Effort      string     `json:"reasoning_effort"`
		Reasoning   struct {   // OpenRouter's
			Effort string
			Budget int `json:"max_tokens"`
		}
		CacheControl *struct{}             `json:"cache_control"` // OpenRouter's
		Thinking     struct{ Type string } // DeepSeek's
		Tools        []json.RawMessage
		Messages     []chatMessage
	}
	r.decode(data, &body)
	r.Conversation = Conversation{
		Model: body.Model, MaxTokens: cmp.Or(body.MaxCompletionTokens, body.MaxTokens),
		Effort: cmp.Or(body.Effort, body.Reasoning.Effort), Budget: body.Reasoning.Budget,
		Temperature: body.Temperature, ToolChoice: string(body.ToolChoice), Stream: body.Stream,
	}
	r.allow(data, chatKeys+r.pickChatVendor())
	r.checkOpenAI("reasoning_effort")
	reasoner := openAIReasoner.MatchString(r.Model)
	if reasoner && body.MaxTokens > 0 {
		r.unsupported("max_tokens", " Use 'max_completion_tokens' instead.")
	}
	if body.StreamOptions != nil && !r.Stream {
		r.refuse("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
	r.sumsWindow = true
	r.noUsage = r.family != claudeFamily && (body.StreamOptions == nil || !body.StreamOptions.IncludeUsage)
	r.thinks = !r.isEarlyGPT() && r.Effort != "none" && body.Thinking.Type != "disabled"
	r.shows = !reasoner && r.family != geminiFamily
	r.addTools(body.Tools)
	for i, m := range body.Messages {
		if r.family == deepSeekFamily && r.thinks && len(body.Tools) > 0 && m.Role == assistant && m.ReasoningContent == nil {
			r.refuse("The `reasoning_content` in the thinking mode must be passed back to the API.")
		}
		r.addChatMessage(i, m)
	}
	if r.family == claudeFamily {
		if body.CacheControl != nil {
			r.cacheAll()
		}
		r.claudeBehindGateway()
	}
}

// pickChatVendor sets the model's family, and returns the keys that its server adds to OpenAI's.
func (r *request) pickChatVendor() (keys string) {
	borrow := func(from wording, rules ...rule) {
		r.words = maps.Clone(r.words)
		for _, broken := range rules {
			r.words[broken] = from[broken]
		}
	}
	switch {
	case r.modelHas("claude"):
		r.family, keys = claudeFamily, openRouterKeys
		borrow(claudeWords, callWithoutResult, resultWithoutCall, badSignature, staleSignature)
	case r.modelHas("gemini"):
		r.family, keys = geminiFamily, " extra_body"
		borrow(geminiWords, callWithoutResult, resultWithoutCall, badSignature, missingSignature)
	case r.modelHas("deepseek"):
		r.family, keys = deepSeekFamily, " thinking"
	}
	return keys
}

func (r *request) addChatMessage(i int, m chatMessage) {
	if m.Role == "developer" {
		m.Role = system
	}
	if m.Content == nil && len(m.Calls) == 0 {
		r.refuse("Invalid value for 'content': expected a string, got null.")
	}
	at := block{role: m.Role, message: i, id: m.CallID}
	if m.Role == tool {
		b := m.Content.result(at)
		if len(b.rawImages) > 0 && !r.modelHas("mistral") {
			r.refuse("Invalid 'messages[%d]'. Image URLs are only allowed for messages with role 'user', "+
				"but this message with role 'tool' contains an image URL.", i)
		}
		r.add(b)
		return
	}
	if r.family == claudeFamily {
		for j, d := range m.Details {
			r.add(block{kind: thinkingBlock, role: m.Role, text: d.Text, signature: d.Signature, message: i, index: j})
		}
	} else if m.ReasoningContent != nil {
		r.add(block{kind: thinkingBlock, role: m.Role, text: *m.ReasoningContent, message: i})
	}
	for _, p := range m.Content {
		if b := p.block(at); b.kind == mediaBlock || b.text != "" || len(m.Calls) == 0 {
			r.add(b)
		}
	}
	for _, c := range m.Calls {
		b := block{kind: callBlock, role: m.Role, id: c.ID, name: c.Function.Name, text: c.Function.Arguments, message: i}
		if r.family == geminiFamily {
			b.signature = c.Extra.Google.Signature
		}
		r.add(b)
	}
}

func chatError(r *request) any {
	switch {
	case r.family == geminiFamily: // Google wraps its usual error in a list
		return []any{geminiError(r)}
	case r.family != claudeFamily:
		return openAIError(r)
	case r.refusal.Code != "": // OpenRouter's own refusals are those worded as OpenAI's, which have codes
		return object{"error": object{"code": r.refusal.Status, "message": r.refusal.Message}}
	default:
		metadata := object{"provider_name": "Anthropic", "raw": encode(messagesError(r))}
		return object{"error": object{"code": r.refusal.Status, "message": "Provider returned error", "metadata": metadata}}
	}
}

func chatCall(b block, arguments string) object {
	call := object{"id": b.id, "type": "function", "function": object{"name": b.name, "arguments": arguments}}
	if b.signature != "" {
		call["extra_content"] = object{"google": object{"thought_signature": b.signature}}
	}
	return call
}

func reasoningDetail(index int, fields object) object {
	return with(fields, object{"type": "reasoning.text", "format": "anthropic-claude-v1", "index": index})
}

func chatReply(a *answer, kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + a.id, "object": kind, "created": 1, "model": a.Model, "choices": append([]object{}, choices...)}
}

func chatFinish(a *answer) string {
	return [...]string{"stop", "tool_calls", "length", "length"}[a.stop]
}

func chatUsage(a *answer) object {
	return object{"usage": openAIUsage(a, "prompt_tokens", "completion_tokens")}
}

func wholeCompletion(a *answer) object {
	message := object{"role": "assistant", "content": nil}
	var calls, details []object
	var reasoning string
	for i, b := range a.output {
		switch {
		case b.kind == textBlock:
			message["content"] = b.text
		case b.kind == callBlock:
			calls = append(calls, chatCall(b, b.text))
			message["tool_calls"] = calls
		case a.family == claudeFamily:
			reasoning, details = reasoning+b.text, append(details, reasoningDetail(i, object{"text": b.text, "signature": b.signature}))
			message["reasoning"], message["reasoning_details"] = reasoning, details
		case b.text != "":
			message["reasoning_content"] = b.text
		}
	}
	choice := object{"index": 0, "message": message, "finish_reason": chatFinish(a)}
	return with(chatReply(a, "chat.completion", choice), chatUsage(a))
}

func chatChunks(a *answer) (chunks []object) {
	const kind = "chat.completion.chunk"
	send := func(delta object) {
		chunks = append(chunks, chatReply(a, kind, object{"index": 0, "delta": delta, "finish_reason": nil}))
	}
	send(object{"role": "assistant", "content": ""})
	call := -1
	for i, b := range a.output {
		if b.kind == callBlock {
			call++
			send(object{"tool_calls": []object{with(chatCall(b, ""), object{"index": call})}})
		}
		for _, piece := range pieces(b.text) {
			switch {
			case b.kind == textBlock:
				send(object{"content": piece})
			case b.kind == callBlock:
				send(object{"tool_calls": []object{{"index": call, "function": object{"arguments": piece}}}})
			case a.family == claudeFamily:
				send(object{"reasoning": piece, "reasoning_details": []object{reasoningDetail(i, object{"text": piece})}})
			case piece != "":
				send(object{"reasoning_content": piece})
			}
		}
		if b.kind == thinkingBlock && b.signature != "" {
			send(object{"reasoning_details": []object{reasoningDetail(i, object{"signature": b.signature})}})
		}
	}
	chunks = append(chunks, chatReply(a, kind, object{"index": 0, "delta": object{}, "finish_reason": chatFinish(a)}))
	if !a.noUsage {
		chunks = append(chunks, with(chatReply(a, kind), chatUsage(a)))
	}
	return chunks
}
