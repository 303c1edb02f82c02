package lodetest

import (
	"encoding/json"
	"slices"

	"github.com/lode-agent/lode/lode"
)

func grantsArePerOwner(t storeTest) {
	store, ok := t.store.(lode.GrantStore)
	if !ok {
		t.Log("the store keeps no grants, which it need not")
		return
	}
	want := func(owner string, texts ...string) {
		t.Helper()
		grants, err := store.Grants(t.ctx, owner)
		t.must(err)
		var got []string
		for _, data := range grants {
			got = append(got, string(data))
		}
		slices.Sort(got)
		t.equal("grants", got, texts)
	}
	const anyText, spaced = "../A\x00\xff", `{ "z": "\u0000", "a": 1.0 }`
	want("")
	t.must(store.DeleteGrant(t.ctx, "", sessionID(1)))
	t.must(store.PutGrant(t.ctx, "", sessionID(1), numbered(0)))
	t.must(store.PutGrant(t.ctx, "", sessionID(1), numbered(1)))
	t.must(store.PutGrant(t.ctx, "", sessionID(2), numbered(2)))
	t.must(store.PutGrant(t.ctx, anyText, sessionID(1), json.RawMessage(spaced)))
	want("", `{"n":1}`, `{"n":2}`)
	want("another")

	t.must(store.DeleteGrant(t.ctx, "", sessionID(1)))
	t.must(store.DeleteGrant(t.ctx, anyText, sessionID(2)))
	want("", `{"n":2}`)
	want(anyText, spaced)
	t.equal("sessions", len(t.list(nil)), 0)
}
