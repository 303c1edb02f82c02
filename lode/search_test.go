package lode_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// inbox gives each session that a search finds as its title, and its need if it has one.
func inbox(t *testing.T, search func(context.Context, lode.Query) (lode.Found, error), q lode.Query) (rows []string) {
	t.Helper()
	found, err := search(t.Context(), q)
	ok(t, err)
	for _, s := range found.Sessions {
		rows = append(rows, strings.TrimSuffix(s.Title+":"+string(s.Needs), ":"))
	}
	return rows
}

func TestWhatNeedsAPersonComesFirstUntilItIsMet(t *testing.T) {
	var tr trace
	costly := replies(provider.Reply{Calls: []provider.Call{{ID: "c", Name: "free", Arguments: "{}"}}, Usage: provider.Usage{Output: 20}})
	e := open(t, lode.Config{Tools: []lode.Tool{tr.tool("free"), tr.tool("guarded")}, Models: map[string]provider.Model{
		"asks": plays(uses(`ask_user {"text":"Which?"}`)), "calls": plays(uses("guarded")), "spends": plays(costly),
		"fails": plays(fails(errors.New("no"))), "done": plays(),
	}})
	sessions := map[string]*lode.Session{}
	for _, name := range []string{"asks", "calls", "spends", "fails", "done"} {
		sessions[name] = create(t, e, lode.Spec{Model: name, Message: name, Owner: name[:1], Approve: []string{"guarded"}, Budget: lode.Budget{Tokens: 10}})
		_, _ = sessions[name].Wait(t.Context())
	}
	same(t, inbox(t, e.Search, lode.Query{}), []string{"fails:failure", "spends:budget", "calls:approval", "asks:question", "done"})
	same(t, inbox(t, e.Search, lode.Query{States: []string{"waiting", "budget"}, Words: "LS"}), []string{"calls:approval"})
	same(t, inbox(t, e.Search, lode.Query{Owner: "d"}), []string{"done"})
	same(t, inbox(t, e.Tenant("a").Search, lode.Query{}), []string{"asks:question"})
	same(t, inbox(t, e.Tenant("a").Search, lode.Query{Owner: "d"}), nil)
	same(t, inbox(t, e.Tenant("").Search, lode.Query{}), nil)

	spender := sessions["spends"]
	ok(t, spender.Update(t.Context(), lode.Change{Budget: lode.Budget{Tokens: 15}}))
	same(t, status(t, spender).Needs, lode.NeedBudget)
	ok(t, spender.Update(t.Context(), lode.Change{Budget: lode.Budget{Tokens: 100}}))
	same(t, status(t, spender).Error, "")
	ok(t, sessions["asks"].Abort(t.Context()))
	same(t, inbox(t, e.Search, lode.Query{}), []string{"fails:failure", "calls:approval", "asks", "done", "spends"})

	for _, bad := range []lode.Query{{States: []string{"asleep"}}, {Cursor: "x"}, {Words: strings.Repeat("a", 1025)}, {Words: "\xff"}} {
		is(t, errOf(e.Search(t.Context(), bad)), lode.ErrInvalid)
	}
}

func TestADismissalHoldsForOneEnding(t *testing.T) {
	cfg := lode.Config{Store: lode.NewMemoryStore(), Model: plays(fails(errors.New("no")))}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{})
	_, _ = s.Run(t.Context(), "task")
	ok(t, s.Once("k").Dismiss(t.Context()))
	same(t, inbox(t, e.Search, lode.Query{}), []string{"task"})
	ok(t, e.Close())

	s = resume(t, cfg, s)
	same(t, status(t, s).Needs, "")
	_, _ = s.Run(t.Context(), "again")
	ok(t, s.Once("k").Dismiss(t.Context()))
	same(t, status(t, s).Needs, lode.NeedRepair)

	asking := newSession(t, lode.Config{Model: plays(uses(`ask_user {"text":"Which?"}`))})
	run(t, asking, "ask")
	is(t, asking.Dismiss(t.Context()), lode.ErrConflict)
}

func TestPreparingASearchChangesNoSession(t *testing.T) {
	g, shared := newGate(), lode.NewMemoryStore()
	dying := &spyStore{Store: shared}
	first := open(t, lode.Config{Store: dying, Model: plays(g.before(says("")))})
	s := create(t, first, lode.Spec{Message: "task"})
	<-g.reached
	dying.crash(t, first)
	before, err := shared.Head(t.Context(), s.ID())
	ok(t, err)

	next := open(t, lode.Config{Store: shared})
	ok(t, next.PrepareSearch(t.Context()))
	after, err := shared.Head(t.Context(), s.ID())
	ok(t, err)
	same(t, after.Version, before.Version)
	same(t, inbox(t, next.Search, lode.Query{}), []string{"task:interrupted"})
}

func TestASearchNoticesThatAnotherProcessHasDied(t *testing.T) {
	g, shared := newGate(), lode.NewMemoryStore()
	dying := &spyStore{Store: shared}
	first, watcher := open(t, lode.Config{Store: dying, Model: plays(g.before(says("")))}), open(t, lode.Config{Store: shared})
	create(t, first, lode.Spec{Message: " two\r\n lines"})
	<-g.reached
	interrupted := lode.Query{States: []string{"interrupted"}}
	same(t, inbox(t, watcher.Search, interrupted), nil)
	dying.crash(t, first)
	same(t, inbox(t, watcher.Search, interrupted), []string{"two lines:interrupted"})
}

func TestOnlyASearchByWordsWaitsForTheTasks(t *testing.T) {
	shared := lode.NewMemoryStore()
	first := open(t, lode.Config{Store: shared, Model: plays()})
	for i := range 20 {
		run(t, create(t, first, lode.Spec{}), fmt.Sprintf("Mend\n\n<p>%s (%d)", strings.Repeat("this ", 50), i))
	}
	ok(t, first.Close())

	counted := &outlineCounter{SelectiveStore: shared, Store: shared}
	next := open(t, lode.Config{Store: counted})
	same(t, len(inbox(t, next.Search, lode.Query{States: []string{"idle"}})), 20)
	same(t, counted.reads.Load(), 0)
	same(t, len(inbox(t, next.Search, lode.Query{Words: "(19) <P>"})), 1)
	ok(t, next.PrepareSearch(t.Context()))
	same(t, counted.reads.Load(), 20)
}

type outlineCounter struct {
	lode.Store
	lode.SelectiveStore
	reads atomic.Int64
}

func (c *outlineCounter) ReadOutline(ctx context.Context, id string, skip int) iter.Seq2[lode.Record, error] {
	c.reads.Add(1)
	return c.SelectiveStore.ReadOutline(ctx, id, skip)
}

func TestATitleIsTheStartOfTheTask(t *testing.T) {
	s := newSession(t, lode.Config{Model: plays()})
	run(t, s, strings.Repeat("é", 300))
	run(t, s, "More.")
	fork, err := s.Fork(t.Context(), 2)
	ok(t, err)
	for _, s := range []*lode.Session{s, fork} {
		same(t, status(t, s).Title, strings.Repeat("é", 199)+"…")
	}
}
