// Typedtool lets a model call a Go function. It needs ANTHROPIC_API_KEY.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/anthropic"
)

type rateArgs struct {
	Currency string `json:"currency" validate:"oneof=EUR GBP" jsonschema_description:"Currency to price."`
}

func main() {
	ctx := context.Background()
	rate := lode.NewTool("rate", "Price a currency in USD.", func(_ context.Context, in rateArgs) (float64, error) {
		return map[string]float64{"EUR": 1.08, "GBP": 1.27}[in.Currency], nil
	})
	model := must(anthropic.New("claude-sonnet-5-5", anthropic.Options{
		Key: lode.NewSecret(os.Getenv("ANTHROPIC_API_KEY")), BaseURL: os.Getenv("LODE_MODEL_BASE_URL"),
	}))
	engine := must(lode.Open(ctx, lode.Config{Model: model, Tools: []lode.Tool{rate}}))
	defer engine.Close()

	session := must(engine.Create(ctx, lode.Spec{Allow: lode.Allow("rate")}))
	fmt.Println(must(session.Run(ctx, "What are 20 euros in dollars?")).Text)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
