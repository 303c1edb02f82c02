package lode_test

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
)

// scriptedSession returns a session whose model plays the replies, and that
// has the tools "refund" and, which only reads, "order".
func scriptedSession(spec lode.Spec, replies ...scripted.Reply) (*lode.Session, func()) {
	type args struct {
		Order int `json:"order"`
	}
	engine, err := lode.Open(context.Background(), lode.Config{Model: scripted.New(replies...), Tools: []lode.Tool{
		lode.NewTool("order", "Look up an order.", func(_ context.Context, a args) (string, error) {
			return fmt.Sprint("order ", a.Order, " is late"), nil
		}).ReadOnly(),
		lode.NewTool("refund", "Refund an order.", func(_ context.Context, a args) (string, error) {
			fmt.Println("refunded order", a.Order)
			return "refunded", nil
		}),
	}})
	check(err)
	session, err := engine.Create(context.Background(), spec)
	check(err)
	return session, func() { check(engine.Close()) }
}

func Example_approval() {
	ctx := context.Background()
	session, done := scriptedSession(lode.Spec{Approve: []string{"refund"}}, scripted.Use("refund", `{"order": 7}`))
	defer done()

	result, err := session.Run(ctx, "Refund the late order.")
	check(err)
	fmt.Println(result.Question.Call.Name, result.Question.Call.Arguments)
	check(session.Answer(ctx, result.Question.ID, "yes"))
	_, err = session.Wait(ctx)
	check(err)
	// Output:
	// refund {"order": 7}
	// refunded order 7
}

func ExampleBudget() {
	session, done := scriptedSession(lode.Spec{Budget: lode.Budget{Tokens: 500_000, Seconds: 1e-9}})
	defer done()

	result, _ := session.Run(context.Background(), "A nanosecond is over before this reaches the model.")
	fmt.Println(result.Reason, result.Steps)
	// Output: out_of_budget 0
}

// Calls of read-only tools in one reply run at once, and answer in order.
func Example_parallelCalls() {
	first, second := scripted.Use("order", `{"order": 1}`), scripted.Use("order", `{"order": 2}`)
	session, done := scriptedSession(lode.Spec{}, scripted.Reply{Calls: append(first.Calls, second.Calls...)})
	defer done()

	result, err := session.Run(context.Background(), "Which orders are late?")
	check(err)
	for _, r := range result.Entries[3].Results {
		fmt.Println(r.Content)
	}
	// Output:
	// order 1 is late
	// order 2 is late
}

// With the tool "task" a model hands work to a sub-agent, here with one tool.
func Example_subagent() {
	session, done := scriptedSession(lode.Spec{},
		scripted.Use("task", `{"prompt": "Is order 7 late?", "tools": ["order"]}`),
		scripted.Use("refund", `{"order": 7}`), // the sub-agent oversteps
		scripted.Say("I may only look."))
	defer done()

	result, err := session.Run(context.Background(), "Check order 7.")
	check(err)
	for _, e := range result.Entries {
		for _, r := range e.Results {
			fmt.Printf("%s: %s\n", r.Name, r.Content)
		}
	}
	// Output:
	// refund: tool 'refund' is denied by the session tool policy
	// task: I may only look.
}

func ExampleSession_Fork() {
	ctx := context.Background()
	session, done := scriptedSession(lode.Spec{}, scripted.Say("A plan."), scripted.Say("Carried out."))
	defer done()

	planned, err := session.Run(ctx, "Make a plan.")
	check(err)
	_, err = session.Run(ctx, "Do it one way.")
	check(err)

	fork, err := session.Fork(ctx, len(planned.Entries)-1)
	check(err)
	_, err = fork.Run(ctx, "Do it another way.")
	check(err)
	page, err := fork.Log(ctx, lode.LogQuery{})
	check(err)
	for _, e := range page.Entries {
		if e.Type == lode.EntryUser {
			fmt.Println(e.Text)
		}
	}
	// Output:
	// Make a plan.
	// Do it another way.
}

func ExampleRunFor() {
	type triage struct {
		Priority string `json:"priority" validate:"oneof=low high"`
	}
	session, done := scriptedSession(lode.Spec{}, scripted.Say(`{"priority": "urgent"}`), scripted.Say(`{"priority": "high"}`))
	defer done()

	answer, result, err := lode.RunFor[triage](context.Background(), session, "Triage the complaint.")
	check(err)
	fmt.Println(answer.Priority, "after", result.Steps, "replies")
	// Output: high after 2 replies
}
