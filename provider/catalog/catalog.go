// Package catalog finds a model's wire format and server from its provider's
// name, for programs whose users choose the model. It links every format.
package catalog

import (
	"fmt"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/gemini"
	"github.com/lode-agent/lode/provider/internal/routing"
	"github.com/lode-agent/lode/provider/openai"
	"github.com/lode-agent/lode/provider/pi"
	"github.com/lode-agent/lode/provider/responses"
)

// A Route says how to reach a model.
type Route struct {
	// API is the wire format, one of [APIs].
	API string
	// BaseURL is the provider's server. If it is empty, a direct call needs
	// one from the user: an empty one would mean the API's vendor's.
	BaseURL string
	// KeyVariable is the environment variable that usually holds the key to
	// that server, or empty. This package does not read it.
	KeyVariable string
}

// Lookup returns the route to a provider's model. Names are case-sensitive.
func Lookup(provider, model string) (Route, error) {
	api, err := routing.API(provider, model)
	if err != nil {
		return Route{}, err
	}
	baseURL, keyVariable := server(provider)
	return Route{api, baseURL, keyVariable}, nil
}

func server(provider string) (baseURL, keyVariable string) {
	switch provider {
	case "anthropic":
		return routing.VendorOf(routing.Anthropic).BaseURL, "ANTHROPIC_API_KEY"
	case "openai":
		return routing.VendorOf(routing.OpenAI).BaseURL, "OPENAI_API_KEY"
	case "gemini":
		return routing.VendorOf(routing.Gemini).BaseURL, "GEMINI_API_KEY"
	case "radius":
		return routing.VendorOf(routing.Pi).BaseURL, ""
	case "mistral":
		return "https://api.mistral.ai/v1", "MISTRAL_API_KEY"
	case "xai":
		return "https://api.x.ai/v1", "XAI_API_KEY"
	case "meta":
		return "https://api.meta.ai/v1", ""
	case "scaleway":
		return "https://api.scaleway.ai/v1", ""
	case "minimax":
		return "https://api.minimax.io/anthropic/v1", "MINIMAX_API_KEY"
	case "minimax-cn":
		return "https://api.minimaxi.com/anthropic/v1", ""
	case "kimi-coding":
		return "https://api.kimi.com/coding/v1", ""
	default:
		return "", ""
	}
}

// APIs returns the names of the wire formats.
func APIs() []string {
	return []string{routing.Anthropic, routing.OpenAI, routing.Responses, routing.Gemini, routing.Pi}
}

// Defaults returns what empty options mean for api, or zeros if it is unknown.
func Defaults(api string) (baseURL string, contextWindow int) {
	vendor := routing.VendorOf(api)
	return vendor.BaseURL, vendor.ContextWindow
}

// New returns the model with this name, spoken to in api.
func New(api, name string, opts provider.Options) (provider.Model, error) {
	switch api {
	case routing.Anthropic:
		return model(anthropic.New(name, opts))
	case routing.OpenAI:
		return model(openai.New(name, opts))
	case routing.Responses:
		return model(responses.New(name, opts))
	case routing.Gemini:
		return model(gemini.New(name, opts))
	case routing.Pi:
		return model(pi.New(name, opts))
	default:
		return nil, fmt.Errorf("unknown model API %.64q: use one of %s", api, strings.Join(APIs(), ", "))
	}
}

// model keeps a nil pointer from becoming an interface that is not nil.
func model(m provider.Model, err error) (provider.Model, error) {
	if err != nil {
		return nil, err
	}
	return m, nil
}
