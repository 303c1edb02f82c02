package providertest

import (
	"regexp"
	"strings"
)

// This file has what Chat Completions and Responses share.

const openAIKeys = `model stream stream_options tools tool_choice parallel_tool_calls temperature top_p top_logprobs store user
	metadata moderation safety_identifier service_tier prompt_cache_key prompt_cache_retention prompt_cache_options `

var (
	openAIWrongKey   = Refusal{Status: 401, Code: "invalid_api_key", Message: "Incorrect API key provided."}
	openAIUnknownKey = Refusal{Code: "unknown_parameter", Message: "Unknown parameter: '{name}'."}

	openAIReasoner = regexp.MustCompile(`^(o\d|gpt-[5-9])`)
)

// checkOpenAI refuses the parameters that one of OpenAI's own models does not take.
func (r *request) checkOpenAI(effortKey string) {
	reasons := openAIReasoner.MatchString(r.Model)
	switch {
	case r.Model == "":
		r.refuse("you must provide a model parameter")
	case reasons && r.Effort != "none" && r.Temperature != nil && *r.Temperature != 1:
		r.unsupported("temperature", "")
	case r.isEarlyGPT() && r.Effort != "":
		r.unsupported(effortKey, "")
	}
}

func (r *request) unsupported(key, advice string) {
	if r.refusal == nil {
		r.refuse("Unsupported parameter: '%s' is not supported with this model.%s", key, advice)
		r.refusal.Code = "unsupported_parameter"
	}
}

// isEarlyGPT reports whether the model is one of OpenAI's that cannot reason.
func (r *request) isEarlyGPT() bool {
	return strings.HasPrefix(r.Model, "gpt-4") || strings.HasPrefix(r.Model, "gpt-3")
}

// chargesWrites reports whether the model reports what it writes to its automatic cache.
func (r *request) chargesWrites() bool {
	return strings.HasPrefix(r.Model, "gpt-") && r.version() >= 56
}

func openAIError(r *request) any {
	e := object{"message": r.refusal.Message, "type": "invalid_request_error", "param": nil, "code": nil}
	if r.refusal.Code != "" {
		e["code"] = r.refusal.Code
	}
	return object{"error": e}
}

// openAIUsage takes the format's names for input and output.
func openAIUsage(a *answer, input, output string) object {
	return object{
		input: a.promptTokens(), output: a.usage.Output, "total_tokens": a.usage.Total(),
		input + "_details":  object{"cached_tokens": a.usage.CacheRead, "cache_write_tokens": a.usage.CacheWrite},
		output + "_details": object{"reasoning_tokens": a.thinkingTokens},
	}
}
