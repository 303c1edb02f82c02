// Package routing says which API a provider serves a model in. The broker
// decides by the same rules, so the two must agree exactly.
package routing

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The APIs.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
	Responses = "responses"
	Gemini    = "gemini"
	Pi        = "pi"
)

// A Vendor is the maker of an API.
type Vendor struct {
	BaseURL       string
	ContextWindow int // that is usual for its models
}

// VendorOf returns the maker of api, or zero if there is no such API.
func VendorOf(api string) Vendor {
	switch api {
	case Anthropic:
		return Vendor{"https://api.anthropic.com/v1", 200_000}
	case OpenAI, Responses:
		return Vendor{"https://api.openai.com/v1", 128_000}
	case Gemini:
		return Vendor{"https://generativelanguage.googleapis.com/v1beta", 128_000}
	case Pi:
		return Vendor{"https://radius.pi.dev/v1", 128_000}
	default:
		return Vendor{}
	}
}

var reasoningModel = regexp.MustCompile(`^(o[134]|gpt-0*([5-9]|[1-9][0-9]+)($|[.-]))`)

// Reasons reports whether model is one of OpenAI's reasoning models: the o
// series, and GPT from 5 on.
func Reasons(model string) bool { return reasoningModel.MatchString(model) }

// API returns the API in which provider serves model.
func API(provider, model string) (string, error) {
	switch provider {
	case "anthropic", "minimax", "minimax-cn", "kimi-coding":
		return Anthropic, nil
	case "gemini":
		return Gemini, nil
	case "radius":
		return Pi, nil
	case "meta", "xai":
		return Responses, nil
	case "openai":
		if Reasons(model) {
			return Responses, nil
		}
		return OpenAI, nil
	case "github-copilot":
		return copilot(model), nil
	case "opencode":
		return opencode(model)
	case "opencode-go":
		if startsWith(model, "minimax-") {
			return Anthropic, nil
		}
		return gateway(model), nil
	case "mistral", "openai-compatible", "ant-ling", "baseten", "cerebras", "deepseek", "fireworks", "groq",
		"huggingface", "moonshotai", "moonshotai-cn", "nvidia", "openrouter",
		"qwen-token-plan", "qwen-token-plan-cn", "qwen-token-plan-individual", "scaleway", "together", "vercel-ai-gateway",
		"xiaomi", "xiaomi-token-plan-ams", "xiaomi-token-plan-cn", "xiaomi-token-plan-sgp", "zai", "zai-coding-cn":
		return OpenAI, nil
	default:
		return "", fmt.Errorf("unknown model provider %.64q: name one such as anthropic, openai, gemini or openai-compatible", provider)
	}
}

func copilot(model string) string {
	switch {
	case startsWith(model, "claude-"):
		return Anthropic
	case startsWith(model, "gpt-") && Reasons(model) && !startsWith(model, "gpt-5-mini"):
		return Responses
	default:
		return OpenAI
	}
}

func opencode(model string) (string, error) {
	switch {
	case startsWith(model, "jev-"):
		return "", fmt.Errorf("opencode's %.64q is a classifier: name a chat model", model)
	case model == "qwen3.8-max":
		return OpenAI, nil
	case startsWith(model, "gemini-"):
		return Gemini, nil
	default:
		return gateway(model), nil
	}
}

// gateway holds the rules that opencode's two gateways share.
func gateway(model string) string {
	switch {
	case startsWith(model, "claude-", "qwen"):
		return Anthropic
	case Reasons(model) || startsWith(model, "grok-", "muse-spark-"):
		return Responses
	default:
		return OpenAI
	}
}

func startsWith(model string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(model, prefix) })
}
