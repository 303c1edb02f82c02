package providertest

import (
	"slices"
	"strings"
)

// This file has Claude's own rules, which hold in each format that reaches it.

var claudeWords = wording{
	wrongKey:   {Status: 401, Code: "authentication_error", Message: "invalid x-api-key"},
	unknownKey: {Message: "{name}: Extra inputs are not permitted"},
	noMessages: {Message: "messages: at least one message is required"},
	callWithoutResult: {Message: "messages.{message}: `tool_use` ids were found without `tool_result` blocks immediately after: {id}. " +
		"Each `tool_use` block must have a corresponding `tool_result` block in the next message."},
	resultWithoutCall: {Message: "messages.{message}.content.{index}: unexpected `tool_use_id` found in `tool_result` blocks: {id}. " +
		"Each `tool_result` block must have a corresponding `tool_use` block in the previous message."},
	inputTooLong: {Message: "prompt is too long: {got} tokens > {limit} maximum"},
	limitTooHigh: {Message: "max_tokens: {got} > {limit}, which is the maximum allowed number of output tokens for {name}"},
	badSignature: {Message: "messages.{message}.content.{index}: Invalid `signature` in `thinking` block"},
	staleSignature: {Message: "messages.{message}.content.{index}: Invalid `signature` in `thinking` block. " +
		"The block is bound to a different conversation. " +
		"Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\"."},
}

const maxBreakpoints = 4

func (r *request) modelHas(word string) bool { return strings.Contains(r.Model, word) }

// writesNotes reports whether the model's text before a call comes as a thinking block.
func (r *request) writesNotes() bool {
	return r.family == claudeFamily && r.thinks && (r.modelHas("fable") || r.version() > 50 && !r.modelHas("haiku"))
}

// claudeBehindGateway applies Claude's rules to a request that a gateway has
// translated. The gateway asks for summaries of the thinking.
func (r *request) claudeBehindGateway() {
	r.thinks = r.version() >= 50 || r.Budget > 0 || r.Effort != "" && r.Effort != "none"
	r.shows, r.showsNotes = true, true
	r.checkClaude()
}

// checkClaude needs the request's blocks, and to know whether the model thinks.
func (r *request) checkClaude() {
	r.family = claudeFamily
	version, manual := r.version(), r.thinks && r.version() < 46
	if r.Temperature != nil && *r.Temperature != 1 {
		if version >= 47 {
			r.refuse("`temperature` is deprecated for this model.")
		} else if r.thinks {
			r.refuse("`temperature` may only be set to 1 when thinking is enabled.")
		}
	}
	if r.forcesTool() {
		if version > 50 && !r.modelHas("haiku") {
			r.refuse(`tool_choice: type "tool" and "any" are not supported for this model.`)
		} else if manual || r.Budget > 0 {
			r.refuse("Thinking may not be enabled when tool_choice forces tool use.")
		}
		r.thinks = false
	}
	if n := len(r.blocks); n > 0 && r.blocks[n-1].role == assistant && (version >= 46 || r.thinks) {
		r.refuse("This model does not support assistant message prefill. The conversation must end with a user message.")
	}
	breakpoints := 0
	for _, b := range r.blocks {
		if b.kind == textBlock && strings.TrimSpace(b.text) == "" {
			r.refuse("messages: text content blocks must contain non-whitespace text")
		}
		if b.breakpoint {
			breakpoints++
		}
	}
	if breakpoints > maxBreakpoints {
		r.refuse("A maximum of %d blocks with cache_control may be provided. Found %d.", maxBreakpoints, breakpoints)
	}
}

// cacheAll puts a breakpoint on the last block.
func (r *request) cacheAll() {
	if len(r.blocks) > 0 {
		r.blocks[len(r.blocks)-1].breakpoint = true
	}
}

// checkLatestThinking demands all of the latest assistant message's thinking, or none.
func (s *Server) checkLatestThinking(r *request) {
	var thinking []block
	latest := -1
	for _, b := range slices.Backward(r.blocks) {
		if b.role == assistant && latest < 0 {
			latest = b.message
		}
		if b.kind == thinkingBlock && b.message == latest {
			thinking = append(thinking, b)
		}
	}
	for _, b := range thinking {
		if s.signatures[b.signature].together > len(thinking) {
			r.refuse("messages.%d.content.%d: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "+
				"These blocks must remain as they were in the original response.", b.message, b.index)
		}
	}
}
