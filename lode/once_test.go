package lode_test

import (
	"context"
	"testing"

	"github.com/lode-agent/lode/lode"
)

func TestAQueuedMessageCanBeWithdrawnUntilItIsRead(t *testing.T) {
	g := newGate()
	cfg := lode.Config{Dir: t.TempDir(), Model: plays(g.before(uses("slow"))), Tools: []lode.Tool{g.tool()}}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Message: "go", Approve: []string{"slow"}})
	<-g.reached
	send(t, s, "one")
	for _, text := range []string{"two", "three"} {
		ok(t, errOf(s.Send(t.Context(), lode.Message{Text: text, Key: text})))
	}
	ok(t, s.Withdraw(t.Context(), "two"))
	queue := status(t, s).Queue
	same(t, queue, []lode.QueuedMessage{{ID: queue[0].ID, Text: "one"}, {ID: "three", Text: "three"}})
	same(t, status(t, resume(t, cfg, s)).Queue, queue) // as another process sees it
	g.open()
	question := await(t, s, lode.EventQuestion).Question
	ok(t, e.Close())

	s = resume(t, cfg, s)
	ok(t, s.Withdraw(t.Context(), "two"))
	ok(t, errOf(s.Send(t.Context(), lode.Message{Text: "two", Key: "two"})))
	ok(t, s.Answer(t.Context(), question.ID, "yes"))
	await(t, s, lode.EventFinished)
	has(t, outline(t, s), "tool_results 'one' 'three' assistant")
	is(t, s.Withdraw(t.Context(), queue[0].ID), lode.ErrConflict)
	is(t, s.Withdraw(t.Context(), "three"), lode.ErrConflict)
	is(t, s.Withdraw(t.Context(), "four"), lode.ErrNoMessage)
	log := logOf(t, s)
	same(t, log[len(log)-3].Key, "three")
}

func TestARepeatUnderAKeyDoesNothingEvenAfterARestart(t *testing.T) {
	ctx, g := t.Context(), newGate()
	cfg := lode.Config{Dir: t.TempDir(), Model: plays(uses(`ask_user {"text":"Which?"}`), uses("slow"), uses("slow")), Tools: []lode.Tool{g.tool()}}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{})
	id := run(t, s, "go").Question.ID
	ok(t, s.Once("k").Answer(ctx, id, "that"))
	<-g.reached
	ok(t, s.Once("k").Abort(ctx))
	await(t, s, lode.EventAborted)
	ok(t, s.Once("k").Update(ctx, lode.Change{Budget: lode.Budget{Tokens: 1000}}))
	ok(t, s.Update(ctx, lode.Change{Budget: lode.Budget{Tokens: 2000}}))
	fork, err := s.Once("k").Fork(ctx, 1)
	ok(t, err)
	ok(t, e.Close())

	e = open(t, cfg)
	s, err = e.Session(ctx, s.ID())
	ok(t, err)
	ok(t, errOf(s.Send(ctx, lode.Message{Text: "again", Key: "k"})))
	<-g.reached
	before := outline(t, s)
	ok(t, s.Once("k").Answer(ctx, id, "that"))
	ok(t, s.Once("k").Abort(ctx))
	ok(t, s.Once("k").Update(ctx, lode.Change{Budget: lode.Budget{Tokens: 1000}}))
	again, err := s.Once("k").Fork(ctx, 1)
	ok(t, err)
	same(t, again.ID(), fork.ID())
	same(t, len(listed(t, e.List(ctx))), 2)
	same(t, status(t, s).Budget.Tokens, 2000)

	is(t, s.Once("k").Answer(ctx, id, "the other"), lode.ErrConflict)
	is(t, s.Once("late").Answer(ctx, id, "that"), lode.ErrConflict)
	is(t, errOf(s.Once("k").Fork(ctx, 0)), lode.ErrConflict)
	is(t, s.Once("a b").Abort(ctx), lode.ErrInvalid)
	same(t, outline(t, s), before)
	g.open()
	await(t, s, lode.EventFinished)
}

func TestTheLogSaysWhatWasApprovedAndWhatCameOfIt(t *testing.T) {
	var tr trace
	e := open(t, lode.Config{Model: plays(uses("a", "b", "c")), Tools: []lode.Tool{tr.tool("a"), tr.tool("b"), tr.tool("c")}})
	s := create(t, e, lode.Spec{Approve: []string{"a", "b", "c"}})
	q := run(t, s, "go").Question
	for _, name := range []string{"a", "b"} {
		ok(t, s.Answer(t.Context(), q.ID, "yes"))
		result := await(t, s, lode.EventQuestion)
		same(t, result.Entries[1].About, &lode.About{Question: q.ID, Call: q.Call.ID, Tool: name, Arguments: "{}"})
		shown := result.Entries[2].Ended
		same(t, len(shown), 1)
		same(t, shown[0].Content, name+" ran")
		q = result.Question
	}
}

func TestFeedbackIsNotTheUsersAndHasItsPlaces(t *testing.T) {
	feedback := "Failed at 10:30: see below.\n\n- My Lib/A.lean:3: [sorry] new\n- [builds] b.go:12:5: undefined: x\n  error: c/d.rs:7:1: no\n- E.lean: not compiled"
	s := newSession(t, lode.Config{Model: plays(), Hooks: lode.Hooks{Finish: func(context.Context) (text string, _ error) {
		text, feedback = feedback, ""
		return text, nil
	}}})
	run(t, s, "see a.go:1: this")
	log := logOf(t, s)
	same(t, []string{log[1].Origin, log[3].Origin}, []string{"", lode.OriginEngine})
	same(t, log[3].Problems, []lode.Problem{
		{File: "My Lib/A.lean", Line: 3, Text: "[sorry] new"}, {File: "b.go", Line: 12, Text: "undefined: x"}, {File: "c/d.rs", Line: 7, Text: "no"},
	})
}
