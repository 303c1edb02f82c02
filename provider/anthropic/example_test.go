package anthropic_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/anthropic"
)

func ExampleNew() {
	model, err := anthropic.New("claude-sonnet-5-5", anthropic.Options{Key: policy.NewSecret("your key")})
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Println(info.API, info.Name, info.MaxTokens, info.ContextWindow)
	// Output: anthropic claude-sonnet-5-5 32000 1000000
}
