package pi_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/pi"
)

func ExampleNew() {
	model, err := pi.New("auto", pi.Options{Key: policy.NewSecret("your key"), Reasoning: "high", MaxTokens: 32_000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", model.Info())
	// Output: {API:pi Name:auto MaxTokens:32000 ContextWindow:128000}
}
