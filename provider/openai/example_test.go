package openai_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/openai"
)

func ExampleNew() {
	model, err := openai.New("gpt-6-luna", openai.Options{Key: policy.NewSecret("your key")})
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Println(info.API, info.Name, info.MaxTokens, info.ContextWindow)
	// Output: openai gpt-6-luna 32000 1050000
}

// A server of your own, such as llama.cpp or Ollama, needs no key.
func ExampleNew_local() {
	model, err := openai.New("qwen3", openai.Options{BaseURL: "http://localhost:11434/v1", ContextWindow: 32_768})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Info().ContextWindow)
	// Output: 32768
}
