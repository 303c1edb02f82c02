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
	info := model.Info()
	fmt.Println(info.API, info.Name, info.MaxTokens, info.ContextWindow)
	// Output: pi auto 32000 128000
}
