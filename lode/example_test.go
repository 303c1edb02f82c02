package lode_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool"
)

// The examples use a scripted model, which needs no key.
func Example() {
	type rateArgs struct {
		Currency string `json:"currency" validate:"iso4217"`
	}
	rate := lode.NewTool("rate", "Look up an exchange rate.", func(_ context.Context, in rateArgs) (float64, error) {
		fmt.Println("looking up", in.Currency)
		return 1.1, nil
	})
	model := scripted.New(scripted.Use("rate", rateArgs{"EUR"}), scripted.Say("22 dollars."))

	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Model: model, Tools: []lode.Tool{rate}})
	check(err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{Allow: lode.Allow("rate")})
	check(err)

	result, err := session.Run(ctx, "What are 20 euros in dollars?")
	check(err)
	fmt.Println(result.Text)
	// Output:
	// looking up EUR
	// 22 dollars.
}

func ExampleSession_Follow() {
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Model: scripted.New(scripted.Say("Hello."))})
	check(err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{Message: "Say hello."})
	check(err)

	for entry, err := range session.Follow(ctx, 0) {
		check(err)
		if entry.Kind == lode.EventFinished {
			break
		} else if entry.Text != "" {
			fmt.Printf("%s: %s\n", entry.Type, entry.Text)
		}
	}
	// Output:
	// user: Say hello.
	// assistant: Hello.
}

func ExampleSession_Answer() {
	model := scripted.New(
		scripted.Use("ask_user", `{"text": "Which database?", "options": ["SQLite", "PostgreSQL"]}`),
		scripted.Say("SQLite it is."))
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Model: model})
	check(err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{})
	check(err)

	result, err := session.Run(ctx, "Store the orders.")
	for err == nil && result.Question != nil {
		fmt.Println(result.Question.Text)
		check(session.Answer(ctx, result.Question.ID, result.Question.Options[0]))
		result, err = session.Wait(ctx)
	}
	check(err)
	fmt.Println(result.Text)
	// Output:
	// Which database?
	// SQLite it is.
}

func ExampleSession_Update() {
	ping := lode.NewTool("ping", "Answer.", func(context.Context, struct{}) (string, error) { return "pong", nil })
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Tools: []lode.Tool{ping}})
	check(err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{})
	check(err)

	before, err := session.Call(ctx, "ping", []byte("{}"))
	check(err)
	check(session.Update(ctx, lode.Change{Allow: lode.Allow()}))
	after, err := session.Call(ctx, "ping", []byte("{}"))
	check(err)
	fmt.Println(before.Content)
	fmt.Println(after.Content)
	// Output:
	// pong
	// tool 'ping' is denied by the session tool policy
}

func ExampleHooks() {
	deploy := lode.NewTool("deploy", "Deploy.", func(context.Context, struct{}) (string, error) { return "deployed", nil })
	freeze := func(ctx context.Context, call provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
		if call.Name == "deploy" {
			return lode.ToolResult{}, &lode.Halt{Reason: "frozen", Detail: "no deployments today"}
		}
		return next(ctx), nil
	}
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{
		Model: scripted.New(scripted.Use("deploy", "{}")), Tools: []lode.Tool{deploy}, Hooks: lode.Hooks{Tool: freeze},
	})
	check(err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{})
	check(err)

	_, err = session.Run(ctx, "Ship it.")
	fmt.Println(err)
	// Output: frozen: no deployments today
}

func ExampleToolkit() {
	models := lode.Toolkit{Name: "models", Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		return &lode.Kit{Model: func(context.Context) (provider.Model, error) {
			return scripted.New(scripted.Say("I am the model of " + env.Owner + ".")), nil
		}}, nil
	}}
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Toolkits: []lode.Toolkit{models}})
	check(err)
	defer engine.Close()

	session, err := engine.Tenant("acme").Create(ctx, lode.Spec{})
	check(err)
	result, err := session.Run(ctx, "Who are you?")
	check(err)
	_, err = engine.Tenant("globex").Session(ctx, session.ID())
	fmt.Println(result.Text, errors.Is(err, lode.ErrNotFound))
	// Output: I am the model of acme. true
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleSession_Stream() {
	build := lode.NewTool("build", "Build it.", func(ctx context.Context, _ struct{}) (string, error) {
		fmt.Fprintln(tool.Output(ctx), "compiling")
		return "ok", nil
	})
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Model: scripted.New(scripted.Use("build", "{}"), scripted.Say("It builds.")), Tools: []lode.Tool{build}})
	check(err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{})
	check(err)

	for u, err := range session.Stream(ctx, lode.Message{Text: "Does it build?"}) {
		if check(err); u.Progress != nil {
			fmt.Print(u.Progress.Output)
		}
		fmt.Print(u.Delta.Text)
	}
	// Output:
	// compiling
	// It builds.
}

func ExampleHooks_approve() {
	deploy := lode.NewTool("deploy", "Deploy.", func(context.Context, struct{}) (string, error) { return "deployed", nil })
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{
		Model: scripted.New(scripted.Use("deploy", "{}"), scripted.Say("I will wait.")),
		Tools: []lode.Tool{deploy.With(tool.Publishes)},
		Hooks: lode.Hooks{Approve: func(_ context.Context, q lode.Question) (string, error) {
			fmt.Println("asked about", q.Call.Name)
			return "no: not on a Friday", nil
		}},
	})
	check(err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{Approve: []string{lode.EffectPublish}})
	check(err)

	result, err := session.Run(ctx, "Ship it.")
	check(err)
	fmt.Println(result.Text)
	// Output:
	// asked about deploy
	// I will wait.
}
