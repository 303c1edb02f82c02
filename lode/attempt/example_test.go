package attempt_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/attempt"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool"
)

// Two models look for a factor of 91. The verifier is a division.
func Example() {
	ctx := context.Background()
	type proposal struct {
		Factor int `json:"factor" validate:"min=2,max=90"`
	}
	var proposed sync.Map // by session
	propose := lode.NewTool("propose", "Propose a factor.", func(ctx context.Context, p proposal) (string, error) {
		proposed.Store(tool.OriginOf(ctx).Session, p.Factor)
		return "noted", nil
	})
	divides := func(_ context.Context, env *lode.Env) ([]string, error) {
		if factor, ok := proposed.Load(env.ID); !ok || 91%factor.(int) != 0 {
			return []string{"No factor of 91 was proposed."}, nil
		}
		return nil, nil
	}

	runner, err := attempt.New(lode.Budget{Tokens: 100_000, Seconds: 60})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := lode.Open(ctx, lode.Config{
		Models: map[string]provider.Model{
			"hasty":   scripted.New(scripted.Use("propose", proposal{3}), scripted.Say("It is 3.")),
			"careful": scripted.New(scripted.Use("propose", proposal{7}), scripted.Say("It is 7.")),
		},
		Tools: []lode.Tool{propose}, Toolkits: []lode.Toolkit{runner.Toolkit()},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	result, err := runner.First(ctx, engine, attempt.Task{
		Specs: []lode.Spec{{Model: "hasty"}, {Model: "careful"}}, Message: "Find a factor of 91.", Verify: divides,
	})
	fmt.Println(err)
	for _, a := range result.Attempts {
		if a.Err == nil {
			fmt.Println(a.Text)
		}
	}
	// Output:
	// <nil>
	// It is 7.
}
