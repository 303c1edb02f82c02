package providertest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
)

var geminiPath = regexp.MustCompile(`/models/([^/]+):(generateContent|streamGenerateContent)$`)

var geminiFormat = format{
	path: geminiPath, keyHeader: "X-Goog-Api-Key", words: geminiWords,
	parse: parseGemini, image: geminiImage, errorBody: geminiError, whole: wholeCandidate, events: geminiChunks,
}

const geminiKeys = "contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent serviceTier"

var geminiWords = wording{
	wrongKey:   {Message: "API key not valid. Please pass a valid API key."},
	unknownKey: {Message: `Invalid JSON payload received. Unknown name "{name}": Cannot find field.`},
	noMessages: {Message: "* GenerateContentRequest.contents: contents is not specified"},
	callWithoutResult: {Message: "Please ensure that the number of function response parts is equal to " +
		"the number of function call parts of the function call turn."},
	resultWithoutCall: {Message: "Please ensure that function response turn comes immediately after a function call turn."},
	inputTooLong:      {Message: "The input token count ({got}) exceeds the maximum number of tokens allowed ({limit})."},
	limitTooHigh: {Message: "Unable to submit request because it has a maxOutputTokens value of {got} " +
		"but the supported range is from 1 to {limit}."},
	badSignature: {Message: "Corrupted thought signature."},
	missingSignature: {Message: "Function call is missing a thought_signature in functionCall parts. " +
		"Additional data, function call `default_api:{name}`, position {message}."},
}

type geminiContent struct {
	Role  string
	Parts []json.RawMessage
}

func parseGemini(r *request, from *http.Request, data []byte) {
	var body struct {
		GenerationConfig struct {
			MaxOutputTokens int
			Temperature     *float64
			ThinkingConfig  struct {
				IncludeThoughts bool
				ThinkingBudget  *int
				ThinkingLevel   string
			}
		}
		ToolConfig struct {
			FunctionCallingConfig struct {
				Mode                 string
				AllowedFunctionNames []string
			}
		}
		Tools             []struct{ FunctionDeclarations []json.RawMessage }
		SystemInstruction geminiContent
		Contents          []geminiContent
	}
	r.allow(data, geminiKeys)
	r.decode(data, &body)
	path := geminiPath.FindStringSubmatch(from.URL.Path)
	config, choice := body.GenerationConfig, body.ToolConfig.FunctionCallingConfig
	thinking := config.ThinkingConfig
	r.Conversation = Conversation{
		Model: path[1], Stream: path[2] != "generateContent", MaxTokens: config.MaxOutputTokens, Temperature: config.Temperature,
		Effort: strings.ToLower(thinking.ThinkingLevel), Budget: max(*cmp.Or(thinking.ThinkingBudget, new(0)), 0),
		ToolChoice: strings.Replace(strings.ToLower(choice.Mode), "any", "required", 1),
	}
	if r.ToolChoice == "required" && len(choice.AllowedFunctionNames) == 1 {
		r.ToolChoice = choice.AllowedFunctionNames[0]
	}
	r.family, r.shows = geminiFamily, thinking.IncludeThoughts
	r.thinks = thinking.ThinkingBudget == nil || *thinking.ThinkingBudget != 0
	switch {
	case r.Stream && from.URL.Query().Get("alt") != "sse":
		r.refuse("This double streams only with alt=sse.")
	case r.Effort != "" && thinking.ThinkingBudget != nil:
		r.refuse("You can only set only one of thinking budget and thinking level.")
	case r.Effort != "" && r.version() < 30:
		r.refuse("Thinking level is not supported for this model.")
	}
	for _, t := range body.Tools {
		r.addTools(t.FunctionDeclarations)
	}
	for _, p := range body.SystemInstruction.Parts {
		r.add(r.geminiBlock(p, block{role: system}))
	}
	r.addContents(body.Contents)
}

func (r *request) addContents(contents []geminiContent) {
	calls := 0 // in the previous content
	for i, c := range contents {
		at := block{role: user, message: i}
		if c.Role == "model" {
			at.role = assistant
		}
		if len(c.Parts) == 0 {
			r.refuse("* GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.", i)
		}
		count := map[kind]int{}
		for j, p := range c.Parts {
			at.index = j
			b := r.geminiBlock(p, at)
			count[b.kind]++
			r.add(b)
		}
		if count[resultBlock] < calls { // the results may not be spread over several contents
			r.breaks(callWithoutResult, at)
		}
		calls = count[callBlock]
	}
}

// geminiBlock returns b filled with a part. A call without an id is known by its name.
func (r *request) geminiBlock(data []byte, b block) block {
	var p struct {
		Text                           *string
		Thought                        bool
		ThoughtSignature               string
		FunctionCall, FunctionResponse *struct {
			ID, Name       string
			Args, Response json.RawMessage
			Parts          []json.RawMessage
		}
		InlineData struct{ MIMEType string }
	}
	r.decode(data, &p)
	b.signature = p.ThoughtSignature
	switch call, result := p.FunctionCall, p.FunctionResponse; {
	case call != nil:
		b.kind, b.id, b.name, b.text = callBlock, cmp.Or(call.ID, call.Name), call.Name, cmp.Or(string(call.Args), "{}")
	case result != nil:
		// The response is any object. These are the usual keys of its text.
		var usual struct {
			Content, Output, Error *string
			IsError                bool
		}
		_ = json.Unmarshal(result.Response, &usual)
		b.kind, b.role, b.id = resultBlock, tool, cmp.Or(result.ID, result.Name)
		b.text = *cmp.Or(usual.Content, usual.Output, usual.Error, new(canonical(result.Response)))
		b.isError = usual.IsError || usual.Error != nil
		if b.rawImages = result.Parts; len(result.Parts) > 0 && r.version() < 30 {
			r.refuse("Multimodal function responses are not supported for this model.")
		}
	case strings.HasPrefix(p.InlineData.MIMEType, "image/"):
		b.kind, b.rawImages = mediaBlock, []json.RawMessage{data}
	case p.Text == nil && b.signature == "":
		b.kind, b.text = mediaBlock, canonical(data)
	default:
		if b.text = *cmp.Or(p.Text, new("")); b.text == "" && b.signature == "" {
			r.refuse("Unable to submit request because it must have a text parameter.")
		}
		if p.Thought {
			b.kind = thinkingBlock
		}
	}
	return b
}

// isPlaceholder reports whether a signature is one that Google gives for calls
// that Gemini did not make. Its SDKs send the bytes in base64.
func isPlaceholder(signature string) bool {
	for _, p := range []string{"skip_thought_signature_validator", "context_engineering_is_the_way_to_go"} {
		if signature == p || signature == base64.StdEncoding.EncodeToString([]byte(p)) {
			return true
		}
	}
	return false
}

// checkCurrentTurn demands a signature on the first call of each step since
// the latest user message that holds no result.
func (r *request) checkCurrentTurn() {
	var unsigned []block
	lastCall, lastResult := -1, -1 // the messages that have them
	for _, b := range r.blocks {
		switch {
		case b.kind == resultBlock:
			lastResult = b.message
		case b.role == user && b.message != lastResult:
			unsigned = nil
		case b.kind == callBlock && b.message != lastCall:
			if lastCall = b.message; b.signature == "" {
				unsigned = append(unsigned, b)
			}
		}
	}
	if len(unsigned) > 0 && r.thinks && r.version() >= 30 {
		r.breaks(missingSignature, unsigned[0])
	}
}

func geminiError(r *request) any {
	return object{"error": object{"code": r.refusal.Status, "message": r.refusal.Message, "status": "INVALID_ARGUMENT"}}
}

func geminiPart(b block) object {
	p := object{"text": b.text}
	switch b.kind {
	case thinkingBlock:
		p["thought"] = true
	case callBlock:
		p = object{"functionCall": object{"id": b.id, "name": b.name, "args": arguments(b)}}
	}
	if b.signature != "" {
		p["thoughtSignature"] = b.signature
	}
	return p
}

func geminiReply(a *answer, parts []object, last bool) object {
	content := object{"role": "model"}
	if len(parts) > 0 {
		content["parts"] = parts
	}
	candidate, usage := object{"index": 0, "content": content}, object{"promptTokenCount": a.promptTokens()}
	if last {
		candidate["finishReason"] = [...]string{"STOP", "STOP", "MAX_TOKENS", "MAX_TOKENS"}[a.stop]
		usage = with(usage, object{
			"cachedContentTokenCount": a.usage.CacheRead, "totalTokenCount": a.usage.Total(),
			"thoughtsTokenCount": a.thinkingTokens, "candidatesTokenCount": a.usage.Output - a.thinkingTokens,
		})
	}
	return object{"candidates": []object{candidate}, "usageMetadata": usage, "modelVersion": a.Model, "responseId": a.id}
}

func wholeCandidate(a *answer) object {
	var parts []object
	for _, b := range a.output {
		if b.text != "" {
			parts = append(parts, geminiPart(b))
		}
	}
	return geminiReply(a, parts, true)
}

// geminiChunks sends calls whole, and the signature of text in an empty part at the end.
func geminiChunks(a *answer) (chunks []object) {
	var last []object
	for _, b := range a.output {
		if b.kind == callBlock {
			last = append(last, geminiPart(b))
			continue
		}
		for _, piece := range pieces(b.text) {
			if piece != "" {
				chunks = append(chunks, geminiReply(a, []object{geminiPart(block{kind: b.kind, text: piece})}, false))
			}
		}
		if b.signature != "" {
			last = append(last, geminiPart(block{signature: b.signature}))
		}
	}
	return append(chunks, geminiReply(a, last, true))
}
