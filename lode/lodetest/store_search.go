package lodetest

import (
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
)

func feedTellsOfEachChangeOfAHead(t storeTest) {
	store, ok := t.store.(lode.FeedStore)
	if !ok {
		t.Log("the store has no feed, which it need not")
		return
	}
	first := t.create(lode.Identity{ID: sessionID(1)})
	feed, err := store.Feed(t.ctx)
	t.must(err)
	defer func() { t.must(feed.Close()) }()
	tells := func(what string, n int) {
		t.Helper()
		ids, err := feed.Changed(t.ctx)
		if t.must(err); !slices.Contains(ids, sessionID(n)) {
			t.Errorf("after %s the feed tells of %q, and not of session %d", what, ids, n)
		}
		ids, err = feed.Changed(t.ctx)
		t.must(err)
		t.equal("changes since the last call", len(ids), 0)
	}
	second := t.create(lode.Identity{ID: sessionID(2), Owner: "ann"})
	tells("a creation", 2)
	t.must(first.Commit(t.ctx, lode.Commit{Head: numbered(1), Lazy: true}))
	tells("a new head", 1)
	t.must(second.Delete(t.ctx))
	tells("a deletion", 2)
}

// searchSeesWhatOtherEnginesDo holds for any store, with a feed or without.
func searchSeesWhatOtherEnginesDo(t storeTest) {
	open := func() *lode.Engine {
		engine, err := lode.Open(t.ctx, lode.Config{Store: t.store, Model: scripted.New(scripted.Use("ask_user", `{"text": "Which?"}`), scripted.Say("Done."))})
		t.must(err)
		t.Cleanup(func() { t.must(engine.Close()) })
		return engine
	}
	writer, reader := open(), open()
	finds := func(q lode.Query, needing int, want ...*lode.Session) {
		t.Helper()
		found, err := reader.Search(t.ctx, q)
		t.must(err)
		var got, ids []string
		for _, status := range found.Sessions {
			got = append(got, status.ID)
		}
		for _, s := range want {
			ids = append(ids, s.ID())
		}
		t.equal("sessions found", got, ids)
		t.equal("sessions that need a person", found.Needing, needing)
	}
	asking := func(task string) (*lode.Session, string) {
		s, err := writer.Create(t.ctx, lode.Spec{Message: task})
		t.must(err)
		result, err := s.Wait(t.ctx)
		t.must(err)
		return s, result.Question.ID
	}
	early, _ := asking(strings.Repeat("Take 100% off. ", 50) + "Größe")
	finds(lode.Query{}, 1, early)
	late, question := asking("Take 1000 off.")
	finds(lode.Query{Words: "off TAKE"}, 2, late, early)
	finds(lode.Query{Words: "GRÖSSE 100%"}, 2, early)

	t.must(late.Answer(t.ctx, question, "That."))
	_, err := late.Wait(t.ctx)
	t.must(err)
	finds(lode.Query{States: []string{"idle"}}, 1, late)
	finds(lode.Query{}, 1, early, late)
	t.must(early.Delete(t.ctx))
	finds(lode.Query{States: []string{"idle"}}, 0, late)
}
