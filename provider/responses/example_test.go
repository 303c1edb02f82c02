package responses_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/responses"
)

func ExampleNew() {
	model, err := responses.New("gpt-5", responses.Options{Key: policy.NewSecret("your key"), Reasoning: "high", MaxTokens: 32_000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", model.Info())
	// Output: {API:responses Name:gpt-5 MaxTokens:32000 ContextWindow:128000}
}
