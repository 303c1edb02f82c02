package postgres_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/lode/lodetest"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/lode/postgres/postgrestest"
	"github.com/lode-agent/lode/provider/scripted"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func node(t testing.TB, url string, opts postgres.Options) *postgres.Store {
	t.Helper()
	store, err := postgres.Open(t.Context(), url, opts)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func execute(t *testing.T, url, statement string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), statement)
	must(t, err)
}

var (
	id    = lode.Identity{ID: strings.Repeat("a", 32), Key: "k"}
	entry = lode.Commit{Records: []lode.Record{{Entry: true, Data: []byte(`{}`)}}, Head: []byte(`{}`)}
)

func TestStore(t *testing.T) {
	server := postgrestest.Start(t)
	t.Run("keeps the contract", func(t *testing.T) {
		url := server.Database(t) // one for all, since making the tables takes longer than the cases
		lodetest.TestStore(t, func(t *testing.T) lode.Store {
			store := node(t, url, postgres.Options{})
			execute(t, url, `DELETE FROM lode_sessions; DELETE FROM lode_grants`)
			return store
		})
	})

	t.Run("fences a deposed node", func(t *testing.T) {
		url := server.Database(t)
		a, b := node(t, url, postgres.Options{Silence: time.Hour}), node(t, url, postgres.Options{})
		old, err := a.Create(t.Context(), id, entry)
		must(t, err)
		if _, err := b.Acquire(t.Context(), id.ID); !errors.Is(err, lode.ErrBusy) {
			t.Fatalf("Acquire beside a living holder = %v", err)
		}
		_, err = b.Create(t.Context(), lode.Identity{ID: strings.Repeat("b", 32), Key: "k"}, entry)
		if taken, ok := errors.AsType[*lode.KeyTakenError](err); !ok || taken.ID != id.ID {
			t.Errorf("Create with another node's key = %v", err)
		}

		execute(t, url, `UPDATE lode_nodes SET expires = now() WHERE expires > now() + interval '1 minute'`)
		current, err := b.Acquire(t.Context(), id.ID)
		must(t, err)
		if old.Delete(t.Context()) == nil || old.Commit(t.Context(), entry) == nil {
			t.Error("the deposed node could write")
		}
		<-old.Lost()
		must(t, old.Close())
		must(t, current.Commit(t.Context(), entry))

		execute(t, url, `UPDATE lode_sessions SET node = 'another', epoch = epoch + 1`)
		<-current.Lost() // by its heartbeat, with no commit to fail
	})

	t.Run("gives turns in order", func(t *testing.T) { testTurns(t, server.Database(t)) })
	t.Run("has publishes of two nodes take turns, as a shared directory does", func(t *testing.T) {
		url, dir := server.Database(t), t.TempDir()
		roaming := func() lode.Config {
			return lode.Config{Dir: t.TempDir(), Store: node(t, url, postgres.Options{}), Roaming: true}
		}
		testPublishes(t, roaming(), roaming())
		testPublishes(t, lode.Config{Dir: dir}, lode.Config{Dir: dir})
	})

	t.Run("outlasts a restart", func(t *testing.T) {
		store := node(t, server.Database(t), postgres.Options{})
		lease, err := store.Create(t.Context(), id, entry)
		must(t, err)
		server.Restart(t)
		must(t, lease.Commit(t.Context(), entry))
		if head, err := store.Head(t.Context(), id.ID); err != nil || head.Entries != 2 {
			t.Errorf("Head = %+v, %v, want 2 entries", head, err)
		}
	})

	t.Run("deposes nobody for an outage that all have shared", func(t *testing.T) {
		url := server.Database(t)
		a, b := node(t, url, postgres.Options{Silence: time.Hour}), node(t, url, postgres.Options{Silence: time.Hour})
		_, err := a.Create(t.Context(), id, entry)
		must(t, err)
		execute(t, url, `UPDATE lode_nodes SET expires = now(), steady_until = now()`)
		for _, when := range []string{"before", "just after"} {
			if _, err := b.Acquire(t.Context(), id.ID); !errors.Is(err, lode.ErrBusy) {
				t.Errorf("Acquire %s the first heartbeat = %v", when, err)
			}
			must(t, b.Beat(t.Context()))
		}
		execute(t, url, `UPDATE lode_nodes SET steady_from = now()`)
		_, err = b.Acquire(t.Context(), id.ID)
		must(t, err)
	})

	t.Run("lets go when it is cut off", func(t *testing.T) {
		url := server.Database(t)
		lease, err := node(t, url, postgres.Options{Silence: 2 * time.Second, Outage: 2 * time.Second}).Create(t.Context(), id, entry)
		must(t, err)
		execute(t, url, `ALTER TABLE lode_nodes RENAME TO out_of_reach`)
		<-lease.Lost()
		execute(t, url, `ALTER TABLE out_of_reach RENAME TO lode_nodes`)
	})

	t.Run("lets go after a refused commit", func(t *testing.T) {
		url := server.Database(t)
		lease, err := node(t, url, postgres.Options{}).Create(t.Context(), id, entry)
		must(t, err)
		execute(t, url, `ALTER TABLE lode_records ADD CHECK (false) NOT VALID`)
		if lease.Commit(t.Context(), entry) == nil {
			t.Fatal("the commit was not refused")
		}
		<-lease.Lost()
	})

	t.Run("forwards a request once", func(t *testing.T) {
		url := server.Database(t)
		dead, successor := node(t, url, postgres.Options{Silence: time.Hour}), node(t, url, postgres.Options{})
		_, err := dead.Create(t.Context(), id, entry)
		must(t, err)
		var arrivals atomic.Int32
		api := successor.Forward(http.NotFoundHandler())
		address := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if arrivals.Add(1) < 10 {
				api.ServeHTTP(w, r)
			}
		}))
		defer address.Close()
		execute(t, url, `UPDATE lode_nodes SET url = '`+address.URL+`'`)
		answer, err := address.Client().Post(address.URL+"/v0/sessions/"+id.ID+"/abort", "", nil)
		must(t, err)
		defer answer.Body.Close()
		if answer.StatusCode != http.StatusServiceUnavailable || arrivals.Load() != 2 {
			t.Errorf("got %s after %d arrivals, want 503 after 2", answer.Status, arrivals.Load())
		}
	})

	t.Run("asks for a retry if the session moves during a request", func(t *testing.T) {
		url := server.Database(t)
		a, b := node(t, url, postgres.Options{}), node(t, url, postgres.Options{Silence: time.Hour})
		execute(t, url, `UPDATE lode_nodes SET url = 'http://127.0.0.1:0'`)
		lease, err := a.Create(t.Context(), id, entry)
		must(t, err)
		must(t, lease.Close())
		for _, want := range []int{http.StatusConflict, http.StatusServiceUnavailable} {
			answer := httptest.NewRecorder()
			a.Forward(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if want != http.StatusConflict {
					_, err := b.Acquire(r.Context(), id.ID)
					must(t, err)
				}
				http.Error(w, "refused", http.StatusConflict)
			})).ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/v0/sessions/"+id.ID+"/abort", nil))
			if answer.Code != want || strings.Contains(answer.Body.String(), "refused") != (want == http.StatusConflict) {
				t.Errorf("got %d %s, want %d", answer.Code, answer.Body, want)
			}
		}
	})

	t.Run("upgrades tables of version 1", func(t *testing.T) {
		url := server.Database(t)
		released, err := os.ReadFile("migrations/1.sql")
		must(t, err)
		execute(t, url, string(released)+`CREATE TABLE lode_migrations (version integer PRIMARY KEY); INSERT INTO lode_migrations VALUES (1);
			INSERT INTO lode_sessions (id, owner, key, head, node, held) VALUES ('`+id.ID+`', '', '', '{}', '', false)`)
		a, b := node(t, url, postgres.Options{}), node(t, url, postgres.Options{})
		_, err = a.Head(t.Context(), id.ID)
		must(t, err)
		must(t, a.PutGrant(t.Context(), "", id.ID, []byte(`{}`)))
		if grants, err := b.Grants(t.Context(), ""); err != nil || len(grants) != 1 {
			t.Errorf("another node's Grants = %s, %v", grants, err)
		}
	})

	t.Run("moves inline packs to blobs", func(t *testing.T) { testInlinePacks(t, server.Database(t)) })
	t.Run("deletes an abandoned draft", func(t *testing.T) { testAbandonedDraft(t, server.Database(t)) })
	t.Run("reads a page at a time", func(t *testing.T) { testPages(t, server.Database(t)) })

	t.Run("refuses newer tables", func(t *testing.T) {
		url := server.Database(t)
		node(t, url, postgres.Options{})
		execute(t, url, `INSERT INTO lode_migrations VALUES (99)`)
		if _, err := postgres.Open(t.Context(), url, postgres.Options{}); err == nil || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("Open = %v", err)
		}
	})
}

func TestOpenRefusesBadSettings(t *testing.T) {
	for want, c := range map[string]struct {
		url  string
		opts postgres.Options
	}{
		"malformed": {url: "postgres://lode:hunter2@:port/"},
		"negative":  {"host=" + t.TempDir(), postgres.Options{Silence: -time.Second}},
	} {
		_, err := postgres.Open(t.Context(), c.url, c.opts)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("Open = %v, want %q and no password", err, want)
		}
	}
}

// BenchmarkStep compares a step with one effectful call of 4 kB on both stores.
func BenchmarkStep(b *testing.B) {
	const steps = 100
	var script []scripted.Reply
	for range steps {
		script = append(script, scripted.Use("act", nil))
	}
	act := lode.NewTool("act", "Act.", func(context.Context, struct{}) (string, error) { return strings.Repeat("x", 4096), nil })
	stores := map[string]lode.Store{"file": nil, "postgres": node(b, postgrestest.Start(b).Database(b), postgres.Options{})}
	took := make(map[string]time.Duration)
	for b.Loop() {
		for name, store := range stores {
			engine, err := lode.Open(b.Context(), lode.Config{Dir: b.TempDir(), Store: store, Model: scripted.New(script...), Tools: []lode.Tool{act}})
			must(b, err)
			session, err := engine.Create(b.Context(), lode.Spec{})
			must(b, err)
			start := time.Now()
			_, err = session.Run(b.Context(), "go")
			took[name] += time.Since(start)
			must(b, errors.Join(err, engine.Close()))
		}
	}
	for name, total := range took {
		b.ReportMetric(total.Seconds()*1000/steps/float64(b.N), name+"-ms/step")
	}
	b.ReportMetric(float64(took["postgres"])/float64(took["file"]), "postgres/file")
}

// BenchmarkSize compares 100,000 stored sessions with 100, and reports the
// database's bytes for each session and for each step of 4 kB.
func BenchmarkSize(b *testing.B) {
	url := postgrestest.Start(b).Database(b)
	store := node(b, url, postgres.Options{})
	conn, err := pgx.Connect(b.Context(), url)
	must(b, err)
	defer conn.Close(b.Context())
	size := func(table string) (bytes float64) {
		must(b, conn.QueryRow(b.Context(), `SELECT pg_total_relation_size($1::text)`, table).Scan(&bytes))
		return bytes
	}
	read := func(from, to int) time.Duration {
		_, err := conn.Exec(b.Context(), `INSERT INTO lode_sessions (id, owner, key, head, node, held)
			SELECT md5(n::text), '', '', repeat('x', 1000)::bytea, '', false FROM generate_series($1::int, $2::int) n`, from, to)
		must(b, err)
		start := time.Now()
		for range 200 {
			for head, err := range store.List(b.Context(), nil) {
				must(b, err)
				_, err = store.Head(b.Context(), head.ID)
				must(b, err)
				break
			}
		}
		return time.Since(start)
	}
	few, many := read(1, 100), read(101, 100_000)

	lease, err := store.Create(b.Context(), id, entry)
	must(b, err)
	noise := make([]byte, 2048) // as hex, which does not compress
	for b.Loop() {
		for range 200 {
			rand.Read(noise)
			must(b, lease.Commit(b.Context(), lode.Commit{Records: []lode.Record{{Entry: true, Data: fmt.Appendf(nil, `"%x"`, noise)}}}))
		}
	}
	b.ReportMetric(float64(many)/float64(few), "page-100k/page-100")
	b.ReportMetric(size("lode_sessions")/100_000, "B/session")
	b.ReportMetric(size("lode_records")/200/float64(b.N), "B/step")
}

// One node of several behind a load balancer.
func Example() {
	ctx := context.Background()
	store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"), postgres.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer store.Close()
	engine, err := lode.Open(ctx, lode.Config{Dir: "/var/lib/lode", Store: store, Roaming: true})
	if err != nil {
		log.Print(err)
		return
	}
	defer engine.Close()

	go func() { log.Print(store.Serve(ctx, engine, "http://10.0.0.5:8080")) }()
	api := httpapi.New(engine, httpapi.Options{Authorize: httpapi.Token(lode.NewSecret(os.Getenv("TOKEN")))})
	log.Print(http.ListenAndServe(":8080", store.Forward(api)))
}
