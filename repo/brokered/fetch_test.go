package brokered_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/repo"
)

func TestACheckoutHasTheBranchsExactTree(t *testing.T) {
	for _, provider := range []string{"github", "gitlab"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			content := files{`"naïve" dir/a b`: "\ufeffx\r\n", "logo": "\x00\xff", "empty": "", "copy": "\x00\xff", "long": string(make([]byte, 500))}
			w := newWorld(t, content, liaisontest.Grant{Provider: provider}, 0)
			w.source.Branch = ""
			must(t, w.clone())
			state := w.checkout.State()
			equal(t, "head", state.Branch+state.RemoteHead, "main"+w.origin.Git(t, "rev-parse", "main"))
			equal(t, "tree", w.origin.Git(t, "-C", w.path(""), "rev-parse", "HEAD^{tree}"), w.origin.Git(t, "rev-parse", "main^{tree}"))
			equal(t, "files read", w.count("file"), len(content)-1)
		})
	}
}

func TestFilesAreReadInParallelWithinTheBound(t *testing.T) {
	t.Parallel()
	w := newWorld(t, numbered(9), liaisontest.Grant{}, 0)
	w.opts.Parallel = 3
	var arrived sync.WaitGroup
	arrived.Add(3)
	w.Inject(liaisontest.Fault{View: "file", Times: 3, Before: func() { arrived.Done(); arrived.Wait() }})
	must(t, w.clone())
	equal(t, "calls at once", w.Peak(), 3)
}

func TestEachReadTakesTheCurrentWarrantAndOutlastsAHiccup(t *testing.T) {
	t.Parallel()
	w := newWorld(t, numbered(3), liaisontest.Grant{}, 0)
	w.Inject(liaisontest.Fault{View: "branch", Status: 503})
	w.Inject(liaisontest.Fault{View: "tree", Status: 429})
	w.Inject(liaisontest.Fault{View: "file", LoseReply: true})
	w.Inject(liaisontest.Fault{View: "branch", Before: func() { w.Advance(200 * time.Second); w.grant(liaisontest.Grant{}) }})
	w.Inject(liaisontest.Fault{View: "tree", Before: func() { w.Advance(200 * time.Second) }})
	must(t, w.clone())
}

func TestTheCacheIsVerifiedBoundedAndPrivateToAnOrganization(t *testing.T) {
	t.Parallel()
	w := newWorld(t, numbered(3), liaisontest.Grant{}, 0)
	w.opts.Cache, w.opts.CacheBytes = t.TempDir(), 4*4096
	reads := func() int {
		before := w.count("file")
		must(t, w.clone())
		return w.count("file") - before
	}
	cached := func() []string {
		paths, err := filepath.Glob(filepath.Join(w.opts.Cache, "*", "*", "*"))
		must(t, err)
		return paths
	}
	equal(t, "cold", reads(), 3)
	equal(t, "warm", reads(), 0)
	must(t, os.WriteFile(cached()[0], []byte("damaged"), 0o600))
	equal(t, "after damage", reads(), 1)
	w.grant(liaisontest.Grant{Org: "00000000-0000-4000-8000-000000000009", Account: "other/conn"})
	equal(t, "another organization", reads(), 3)
	equal(t, "blobs kept", len(cached()), 4)
}

func TestAFailedCheckoutNamesItsCause(t *testing.T) {
	for want, spoil := range map[string]func(*world){
		"does not match its id": func(w *world) {
			w.Inject(liaisontest.Fault{View: "file", Status: 200, Body: `{"encoding":"base64","content":"eA=="}`})
		},
		"fresh credentials":  func(w *world) { w.Inject(liaisontest.Fault{View: "tree", Before: func() { w.Advance(time.Hour) }}) },
		"more than 15 bytes": func(w *world) { w.opts.FetchBytes = 15 },
		"only ASCII letters": func(w *world) { w.source.Branch = "a+b" },
		`no such branch "x"`: func(w *world) { w.source.Branch = "x" },
		"a symbolic link":    func(w *world) { w.origin.Commit(w.t, "Odd name", files{"100%": ""}) },
		"exceeds 64 KiB": func(w *world) {
			w.source.URL, w.opts.Parallel = "https://github.com/acme/books", 1
			w.grant(liaisontest.Grant{})
			w.origin.Commit(w.t, "Grow", numbered(600))
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, numbered(2), liaisontest.Grant{Provider: "gitlab"}, 0)
			spoil(w)
			err := w.clone()
			says(t, err, want)
			equal(t, "is ErrNoBranch", errors.Is(err, repo.ErrNoBranch), w.source.Branch == "x")
		})
	}
}

// BenchmarkCheckout clones 200 files through a double that takes 20 ms a call.
func BenchmarkCheckout(b *testing.B) {
	w := newWorld(b, numbered(200), liaisontest.Grant{}, 20*time.Millisecond)
	timed := func(parallel int) time.Duration {
		w.opts.Parallel = parallel
		start := time.Now()
		must(b, w.clone())
		return time.Since(start)
	}
	var serial, parallel time.Duration
	for b.Loop() {
		parallel += timed(0)
		serial += timed(1)
	}
	b.ReportMetric(serial.Seconds()/float64(b.N), "serial-s")
	b.ReportMetric(parallel.Seconds()/float64(b.N), "parallel-s")
	b.ReportMetric(float64(serial)/float64(parallel), "x-faster")
}
