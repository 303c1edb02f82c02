package liaisontest

import "math"

// This file holds the allowlist of each API. A key that is not here is refused.

func (t *transcript) messagesPayload(payload node) {
	cached := shape{"cache_control?": shape{"type": oneOf("ephemeral")}.check}
	block := cached.with(shape{"type": anything})
	text := block.with(shape{"type": oneOf("text"), "text": aString})
	userBlock := func(n node) {
		if n.get("type").oneOf("text", "tool_result") == "text" {
			text.check(n)
			return
		}
		block.with(shape{"tool_use_id": aString, "content": aString, "is_error?": aBool}).check(n)
		t.result(n.get("tool_use_id"))
	}
	assistantBlock := func(n node) {
		switch n.get("type").oneOf("text", "tool_use", "thinking", "redacted_thinking") {
		case "text":
			text.check(n)
		case "tool_use":
			block.with(shape{"id": aString, "name": aString, "input": anObject}).check(n)
			t.call(n.get("id"), n.get("name"))
		case "thinking":
			block.with(shape{"thinking": aString, "signature": aString}).check(n)
		case "redacted_thinking":
			block.with(shape{"data": aString}).check(n)
		}
	}
	shape{
		"messages": turns(func(n node) {
			blocks := userBlock
			if n.get("role").oneOf("user", "assistant") == "assistant" {
				blocks = assistantBlock
			}
			shape{"role": anything, "content": stringOr(each(blocks))}.check(n)
		}),
		"system?":      stringOr(each(text.check)),
		"thinking?":    shape{"type": oneOf("enabled", "adaptive", "disabled"), "budget_tokens?": tokenLimit}.check,
		"tools?":       each(cached.with(shape{"name": t.declare, "description?": aString, "input_schema": aSchema}).check),
		"max_tokens?":  tokenLimit,
		"temperature?": anything, "top_p?": anything, "stop_sequences?": anything,
	}.check(payload)
}

func outputFormat(n node) {
	shape{
		"type": oneOf("text", "json_object", "json_schema"), "name?": aString, "description?": aString,
		"schema?": aSchema, "strict?": aBool,
		"json_schema?": shape{"name": aString, "schema": aSchema, "description?": aString, "strict?": aBool}.check,
	}.check(n)
}

func (t *transcript) chatPayload(payload node) {
	call := func(n node) {
		shape{"id": aString, "type": oneOf("function"), "function": shape{"name": aString, "arguments": argumentsText}.check}.check(n)
		t.call(n.get("id"), n.get("function").get("name"))
	}
	message := shape{"role": anything, "content": aString, "reasoning_content?": aString}
	assistant := message.with(shape{"tool_calls?": each(call), "content": func(n node) {
		n.must(n.null() || is[string](n), "is neither a string nor null")
	}})
	shape{
		"messages": turns(func(n node) {
			switch n.get("role").oneOf("system", "user", "assistant", "tool") {
			case "assistant":
				assistant.check(n)
			case "tool":
				shape{"role": anything, "tool_call_id": aString, "content": aString}.check(n)
				t.result(n.get("tool_call_id"))
			default:
				message.check(n)
			}
		}),
		"tools?":           each(shape{"type": oneOf("function"), "function": t.function().check}.check),
		"response_format?": outputFormat,
		"max_tokens?":      tokenLimit, "max_completion_tokens?": tokenLimit,
		"temperature?": anything, "top_p?": anything, "stop?": anything, "reasoning_effort?": anything,
	}.check(payload)
}

func (t *transcript) responsesPayload(payload node) {
	shape{
		"input":              stringOr(turns(t.responsesItem)),
		"instructions?":      aString,
		"max_output_tokens?": tokenLimit,
		"reasoning?":         shape{"effort?": aString, "summary?": aString}.check,
		"text?":              shape{"format?": outputFormat, "verbosity?": aString}.check,
		"tools?":             each(t.function().with(shape{"type": oneOf("function")}).check),
		"store?":             onlyFalse,
		"include?": func(n node) {
			n.must(len(n.items()) == 1, "does not have exactly one item")
			each(oneOf("reasoning.encrypted_content"))(n)
		},
		"temperature?": anything, "top_p?": anything,
	}.check(payload)
}

func (t *transcript) responsesItem(n node) {
	kind := "message"
	if n.get("type").present {
		kind = n.get("type").oneOf("message", "reasoning", "function_call", "function_call_output")
	}
	item := shape{"type?": anything, "id?": anything, "status?": anything}
	switch kind {
	case "message":
		part := shape{"type": oneOf("input_text", "output_text"), "text": aString, "annotations?": noItems, "logprobs?": noItems}
		item.with(shape{"role": oneOf("user", "assistant", "system", "developer"), "content": stringOr(each(part.check))}).check(n)
	case "reasoning":
		item.with(shape{"encrypted_content": aString, "summary": each(shape{"type": oneOf("summary_text"), "text": aString}.check)}).check(n)
	case "function_call":
		item.with(shape{"call_id": aString, "name": aString, "arguments": argumentsText}).check(n)
		t.call(n.get("call_id"), n.get("name"))
	case "function_call_output":
		shape{"type": anything, "call_id": aString, "output": aString}.check(n)
		t.result(n.get("call_id"))
	}
}

func (t *transcript) geminiPayload(payload node) {
	shape{
		"contents":           turns(t.geminiContent),
		"systemInstruction?": shape{"parts": each(shape{"text": aString}.check)}.check,
		"generationConfig?": shape{
			"maxOutputTokens?": tokenLimit, "temperature?": anything, "topP?": anything, "topK?": anything,
			"thinkingConfig?": shape{"includeThoughts?": aBool, "thinkingBudget?": between(-1, 128_000), "thinkingLevel?": aString}.check,
		}.check,
		"safetySettings?": each(shape{"category": aString, "threshold": aString}.check),
		"tools?":          each(shape{"functionDeclarations": each(t.function().check)}.check),
	}.check(payload)
}

func (t *transcript) geminiContent(content node) {
	role := content.get("role").oneOf("user", "model")
	part := shape{"thought?": aBool, "thoughtSignature?": aString}
	shape{"role": anything, "parts": each(func(n node) {
		switch call, response := n.get("functionCall"), n.get("functionResponse"); {
		case call.present && role == "model":
			part.with(shape{"functionCall": shape{"name": aString, "args": anObject, "id?": aString}.check}).check(n)
			t.call(call.get("id"), call.get("name"))
		case response.present && role == "user":
			part.with(shape{"functionResponse": shape{"name": aString, "response": anObject, "id?": aString}.check}).check(n)
			t.namedResult(response.get("id"), response.get("name"))
		default:
			part.with(shape{"text": aString}).check(n)
		}
	})}.check(content)
}

func aCount(n node) { n.integer(0, math.MaxInt64) }

func (t *transcript) piPayload(payload node, model, session string) {
	counters := func(r rule) shape { return shape{"input": r, "output": r, "cacheRead": r, "cacheWrite": r} }
	cost := counters(aNumber).with(shape{"total": aNumber})
	message := shape{"role": anything, "timestamp": aCount}
	assistant := message.with(shape{
		"api": oneOf("pi-messages"), "provider": oneOf("radius"), "model": oneOf(model),
		"stopReason": oneOf("stop", "length", "toolUse"),
		"usage":      counters(aCount).with(shape{"totalTokens": aCount, "cost": cost.check}).check,
		"content":    each(t.piBlock),
	})
	result := message.with(shape{
		"toolCallId": aString, "toolName": aString, "isError": aBool,
		"content": each(shape{"type": oneOf("text"), "text": aString}.check),
	})
	shape{
		"options": shape{"maxTokens": tokenLimit, "sessionId": oneOf(session)}.check,
		"context": shape{"messages": turns(func(n node) {
			switch n.get("role").oneOf("system", "user", "assistant", "toolResult") {
			case "system":
				message.with(shape{"content": aString, "toolsAdded": each(t.function().check)}).check(n)
			case "user":
				message.with(shape{"content": aString}).check(n)
			case "assistant":
				assistant.check(n)
			case "toolResult":
				result.check(n)
				t.namedResult(n.get("toolCallId"), n.get("toolName"))
			}
		})}.check,
	}.check(payload)
}

func (t *transcript) piBlock(n node) {
	switch n.get("type").oneOf("text", "thinking", "toolCall") {
	case "text":
		shape{"type": anything, "text": aString, "textSignature?": aString}.check(n)
	case "thinking":
		shape{"type": anything, "thinking": aString, "thinkingSignature?": aString, "redacted?": aBool}.check(n)
	case "toolCall":
		piCall(n)
		t.call(n.get("id"), n.get("name"))
	}
}

func piCall(n node) {
	shape{"type": oneOf("toolCall"), "id": aString, "name": aString, "arguments": anObject, "thoughtSignature?": aString}.check(n)
}
