package gemini_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/gemini"
)

func ExampleNew() {
	model, err := gemini.New("gemini-4-argon", gemini.Options{Key: policy.NewSecret("your key"), Reasoning: "high", MaxTokens: 32_000})
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Println(info.API, info.Name, info.MaxTokens, info.ContextWindow)
	// Output: gemini gemini-4-argon 32000 1048576
}
