package anthropic_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/anthropic"
)

func ExampleNew() {
	model, err := anthropic.New("claude-sonnet-4-5", anthropic.Options{Key: policy.NewSecret("your key")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", model.Info())
	// Output: {API:anthropic Name:claude-sonnet-4-5 MaxTokens:8192 ContextWindow:200000}
}
