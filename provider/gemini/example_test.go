package gemini_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/gemini"
)

func ExampleNew() {
	model, err := gemini.New("gemini-2.5-pro", gemini.Options{Key: policy.NewSecret("your key"), Reasoning: "high", MaxTokens: 32_000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", model.Info())
	// Output: {API:gemini Name:gemini-2.5-pro MaxTokens:32000 ContextWindow:128000}
}
