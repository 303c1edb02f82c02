package catalog_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
)

func Example() {
	route, err := catalog.Lookup("xai", "grok-4.5")
	if err != nil {
		log.Fatal(err)
	}
	model, err := catalog.New(route.API, "grok-4.5", provider.Options{BaseURL: route.BaseURL, Key: policy.NewSecret("your key")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().API, route.BaseURL, route.KeyVariable)
	// Output: responses https://api.x.ai/v1 XAI_API_KEY
}

func TestEveryProviderIsRouted(t *testing.T) {
	providers := map[string]bool{}
	for api, names := range map[string]string{
		"anthropic": `anthropic minimax minimax-cn kimi-coding github-copilot/claude-x
			opencode/claude-x opencode/qwen3.8-max-x opencode-go/claude-x opencode-go/qwen3.8-max opencode-go/minimax-x`,
		"gemini": `gemini opencode/gemini-x`,
		"pi":     `radius`,
		"responses": `meta xai openai/gpt-5 openai/gpt-5.1-codex openai/gpt-10 openai/o3-mini github-copilot/gpt-5.1
			opencode/o4 opencode/grok-x opencode/muse-spark-x opencode-go/gpt-5-mini opencode-go/grok-x opencode-go/muse-spark-x`,
		"openai": `openai/gpt-4.1 openai/gpt-4o openai/gpt-5o openai/gpt-oss-120b openai/GPT-5 github-copilot/gpt-5-mini github-copilot/o3
			opencode/qwen3.8-max opencode/minimax-x opencode-go/gemini-x opencode-go/jev-x openrouter/gpt-5
			mistral openai-compatible ant-ling baseten cerebras deepseek fireworks groq huggingface moonshotai moonshotai-cn nvidia
			qwen-token-plan qwen-token-plan-cn qwen-token-plan-individual scaleway together vercel-ai-gateway
			xiaomi xiaomi-token-plan-ams xiaomi-token-plan-cn xiaomi-token-plan-sgp zai zai-coding-cn`,
	} {
		for name := range strings.FieldsSeq(names) {
			provider, model, _ := strings.Cut(name, "/")
			providers[provider] = true
			route, err := catalog.Lookup(provider, model)
			if err != nil || route.API != api || !route.Brokered || route.KeyVariable != "" && route.BaseURL == "" {
				t.Errorf("%s: got %+v, %v; want %s", name, route, err, api)
			}
		}
	}
	if len(providers) != 37 {
		t.Errorf("checked %d providers", len(providers))
	}
	for _, provider := range []string{"", "typesafe", "OpenAI", "github", "opencode"} {
		if route, err := catalog.Lookup(provider, "jev-1"); err == nil {
			t.Errorf("%q: got %+v", provider, route)
		}
	}
}

func TestDefaultsAreThoseOfTheModels(t *testing.T) {
	for _, api := range catalog.APIs() {
		baseURL, window := catalog.Defaults(api)
		m, err := catalog.New(api, "m", provider.Options{Key: policy.NewSecret("key")})
		if want := (provider.Info{API: api, Name: "m", MaxTokens: 8192, OutputLimit: 32_000, ContextWindow: window, Images: true}); err != nil || m.Info() != want || window == 0 {
			t.Errorf("%s: got %v, %v", api, m, err)
		}
		for want, opts := range map[string]provider.Options{"no API key": {BaseURL: baseURL}, "level of reasoning": {Reasoning: "most"}} {
			if m, err := catalog.New(api, "m", opts); m != nil || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, %v; want %s", api, m, err, want)
			}
		}
	}
	if _, err := catalog.New("chat", "m", provider.Options{}); err == nil || !strings.Contains(err.Error(), "responses") {
		t.Errorf("got %v, want the APIs listed", err)
	}
}
