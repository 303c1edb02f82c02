package responses_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/responses"
)

func ExampleNew() {
	model, err := responses.New("gpt-6.1-sol", responses.Options{Key: policy.NewSecret("your key"), Reasoning: "high", MaxTokens: 32_000})
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Println(info.API, info.Name, info.MaxTokens, info.ContextWindow)
	// Output: responses gpt-6.1-sol 32000 1050000
}
