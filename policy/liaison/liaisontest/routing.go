package liaisontest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An api is a model's wire format.
type api string

const (
	messagesAPI  api = "Messages"
	chatAPI      api = "Chat Completions"
	responsesAPI api = "Responses"
	geminiAPI    api = "Gemini"
	piAPI        api = "pi"
)

// apiFor returns the API in which a provider serves a model, or "" if it does not.
func apiFor(provider, model string) api {
	switch provider {
	case "anthropic", "minimax", "minimax-cn", "kimi-coding":
		return messagesAPI
	case "gemini":
		return geminiAPI
	case "radius":
		return piAPI
	case "meta", "xai":
		return responsesAPI
	case "openai":
		return responsesIf(reasons(model))
	case "github-copilot":
		if startsWith(model, "claude-") {
			return messagesAPI
		}
		return responsesIf(startsWith(model, "gpt-") && reasons(model) && !startsWith(model, "gpt-5-mini"))
	case "opencode":
		return opencodeAPI(model)
	case "opencode-go":
		if startsWith(model, "claude-", "qwen", "minimax-") {
			return messagesAPI
		}
		return responsesIf(reasons(model) || startsWith(model, "grok-", "muse-spark-"))
	case "mistral", "openai-compatible", "ant-ling", "baseten", "cerebras", "deepseek", "fireworks", "groq",
		"huggingface", "moonshotai", "moonshotai-cn", "nvidia", "openrouter", "qwen-token-plan", "qwen-token-plan-cn",
		"qwen-token-plan-individual", "scaleway", "together", "vercel-ai-gateway", "xiaomi", "xiaomi-token-plan-ams",
		"xiaomi-token-plan-cn", "xiaomi-token-plan-sgp", "zai", "zai-coding-cn":
		return chatAPI
	}
	return ""
}

func opencodeAPI(model string) api {
	switch {
	case startsWith(model, "jev-"):
		return ""
	case model == "qwen3.8-max":
		return chatAPI
	case startsWith(model, "claude-", "qwen"):
		return messagesAPI
	case startsWith(model, "gemini-"):
		return geminiAPI
	}
	return responsesIf(reasons(model) || startsWith(model, "grok-", "muse-spark-"))
}

func responsesIf(responses bool) api {
	if responses {
		return responsesAPI
	}
	return chatAPI
}

var gptPattern = regexp.MustCompile(`^gpt-([0-9]+)(?:[.-]|$)`)

// reasons reports whether the id is that of one of OpenAI's reasoning models.
func reasons(model string) bool {
	if m := gptPattern.FindStringSubmatch(model); m != nil {
		generation, _ := strconv.Atoi(m[1]) // saturates if too large
		return generation >= 5
	}
	return startsWith(model, "o1", "o3", "o4")
}

func startsWith(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// namesModel reports whether the selector has the form of one of the provider's model ids.
func namesModel(provider string, selector []string) bool {
	switch len(selector) {
	case 1:
		return true
	case 2:
		return slices.Contains([]string{"huggingface", "openrouter", "fireworks", "together", "openai-compatible"}, provider)
	case 4:
		return provider == "fireworks" && selector[0] == "accounts" && selector[2] == "models"
	}
	return false
}
