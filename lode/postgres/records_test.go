package postgres_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/provider/scripted"
)

func testPages(t *testing.T, url string) {
	store := node(t, url, postgres.Options{Silence: time.Hour})
	blob := strings.Repeat("b", 64)
	piece := lode.Record{Data: fmt.Appendf(nil, `{"blob":{"id":%q,"data":%q}}`, blob, strings.Repeat("x", 600<<10))}
	pieces := lode.Commit{Records: []lode.Record{piece, piece, piece}}
	deposed, err := store.Create(t.Context(), id, pieces)
	must(t, err)
	execute(t, url, `UPDATE lode_sessions SET epoch = epoch + 1`)
	drop := lode.Commit{Drop: []string{blob}}
	if deposed.Commit(t.Context(), drop) == nil {
		t.Error("a deposed node could drop a blob")
	}
	must(t, deposed.Close())

	// With one connection, a commit amid a read shows that the reader has given it back.
	store = node(t, url+"&pool_max_conns=1", postgres.Options{})
	execute(t, url, `UPDATE lode_sessions SET held = false`)
	lease, err := store.Acquire(t.Context(), id.ID)
	must(t, err)
	read := 0
	for _, err := range store.Read(t.Context(), id.ID, 0) {
		must(t, err)
		must(t, lease.Commit(t.Context(), drop))
		read++
	}
	if read != 2 {
		t.Errorf("read %d records, want the 2 of the first page, after which they were dropped", read)
	}
}

func testInlinePacks(t *testing.T, url string) {
	var script []byte
	for _, name := range []string{"1.sql", "2.sql"} {
		migration, err := os.ReadFile("migrations/" + name)
		must(t, err)
		script = append(script, migration...)
	}
	large := make([]byte, 1_700_000)
	rand.Read(large)
	work := func(pack string) string {
		return `'{"work":{"state":{"branch":"é,\\"pack\\":\\""},"tree":"t","root":"r","pack":"` + pack + `"}}'`
	}
	damaged := strings.Repeat("d", 32)
	execute(t, url, string(script)+`CREATE TABLE lode_migrations (version integer PRIMARY KEY); INSERT INTO lode_migrations VALUES (1), (2);
		INSERT INTO lode_sessions (id, owner, key, head, node, held, records, entries) VALUES
			('`+id.ID+`', '', '', '{"format":1,"id":""}', '', false, 3, 1), ('`+damaged+`', '', '', '{"format":1,"id":""}', '', false, 1, 0);
		INSERT INTO lode_records VALUES
			('`+id.ID+`', 0, 0, false, `+work(base64.StdEncoding.EncodeToString(large))+`),
			('`+id.ID+`', 0, 1, true, '{}'),
			('`+id.ID+`', 1, 2, false, `+work("c21hbGw=")+`),
			('`+damaged+`', 0, 0, false, `+work("!!!!")+`)`)

	store := node(t, url, postgres.Options{})
	lease, err := store.Acquire(t.Context(), id.ID)
	must(t, err)
	must(t, lease.Commit(t.Context(), lode.Commit{Records: entry.Records}))
	journal := bundles.Journal{Store: store, ID: id.ID, Lease: lease}
	chain, err := journal.Open(t.Context())
	must(t, err)
	var packs [][]byte
	for _, b := range chain {
		var pack bytes.Buffer
		must(t, journal.Read(t.Context(), b, &pack))
		if packs = append(packs, pack.Bytes()); b.Pack != nil || b.State.Branch != `é,"pack":"` {
			t.Errorf("a bundle has the branch %q, and %d bytes inline", b.State.Branch, len(b.Pack))
		}
	}
	if !cmp.Equal(packs, [][]byte{large, []byte("small")}, cmp.Comparer(bytes.Equal)) {
		t.Error("the packs have changed")
	}
	if head, err := store.Head(t.Context(), id.ID); err != nil || string(head.Data) != `{"format":2,"id":""}` || head.Entries != 2 {
		t.Errorf("the head is %s, with %d entries: %v", head.Data, head.Entries, err)
	}
	if _, err := (bundles.Journal{Store: store, ID: damaged}).Open(t.Context()); !errors.Is(err, bundles.ErrDamaged) {
		t.Errorf("Open of a damaged session = %v", err)
	}
}

func testAbandonedDraft(t *testing.T, url string) {
	store := node(t, url, postgres.Options{})
	lease, err := store.Create(t.Context(), id, lode.Commit{Head: []byte(`{"format":2,"draft":true}`)})
	must(t, err)
	must(t, lease.Close())
	engine, err := lode.Open(t.Context(), lode.Config{Dir: t.TempDir(), Store: store, Roaming: true, Model: scripted.New()})
	must(t, err)
	defer engine.Close()

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	served := make(chan error)
	go func() { served <- store.Serve(ctx, engine, "") }()
	if err := store.Wait(ctx, id.ID, 1); !errors.Is(err, lode.ErrNotFound) {
		t.Errorf("Wait = %v, want the draft deleted", err)
	}
	stop()
	must(t, <-served)
}
