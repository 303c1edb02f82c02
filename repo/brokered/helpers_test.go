package brokered_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/brokered"
	"github.com/lode-agent/lode/repo/repotest"
)

type files = map[string]string

// A world is a real repository behind the broker's double.
type world struct {
	*liaisontest.Broker
	t      testing.TB
	origin *repotest.Repo
	source repo.Source
	opts   brokered.Options
	creds  atomic.Pointer[liaison.Credentials]

	config   repo.Config // of the last clone
	checkout *repo.Checkout
}

func newWorld(t testing.TB, content files, grant liaisontest.Grant, delay time.Duration) *world {
	w := &world{Broker: liaisontest.New(t, liaisontest.Options{Delay: delay}), t: t, origin: repotest.Bare(t, content)}
	w.AddRepository("acme", "books", w.origin.Dir)
	w.source = repo.Source{URL: "https://" + cmp.Or(grant.Provider, "github") + ".com/acme/books", Branch: "main"}
	w.opts.Retry.Wait = time.Millisecond
	w.grant(grant)
	return w
}

// cloned returns a world whose project directory is lean.
func cloned(t *testing.T, grant liaisontest.Grant) *world {
	t.Parallel()
	grant.PublishRoot = []string{"lean"}
	w := newWorld(t, files{"README": "books\n", "lean/a": "a\n", "lean/b": "b\n", "lean/dir/c": "c\n"}, grant, 0)
	w.source.Path = "lean"
	must(t, w.clone())
	return w
}

func (w *world) grant(g liaisontest.Grant) {
	creds := new(liaison.Credentials)
	if err := json.Unmarshal(w.Credentials(g), creds); err != nil {
		w.t.Error(err)
	}
	w.creds.Store(creds)
}

func (w *world) clone() (err error) {
	client, err := liaison.NewClient(w.URL, liaison.Options{})
	must(w.t, err)
	route := client.Route(func(context.Context) (liaison.Credentials, error) { return *w.creds.Load(), nil })
	dir := w.t.TempDir()
	box := sandboxtest.Runner(w.t).Box(sandbox.Mounts{Dir: filepath.Join(dir, "checkout"), Scratch: w.t.TempDir()})
	w.config = repo.Config{Dir: dir, Source: w.source, Remote: brokered.New(route, w.opts), Box: box}
	w.checkout, err = repo.Clone(w.t.Context(), w.config)
	return err
}

func (w *world) path(name string) string {
	return filepath.Join(w.checkout.Workspace().ProjectDir(), name)
}

func (w *world) write(name, content string) {
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) read(name string) string {
	content, err := os.ReadFile(w.path(name))
	must(w.t, err)
	return string(content)
}

func (w *world) remove(name string) { must(w.t, os.RemoveAll(w.path(name))) }

func (w *world) publish() (repo.Publication, error) { return w.checkout.Publish(w.t.Context(), "Ours") }

// history returns the subjects of the branch's commits, newest first.
func (w *world) history() string {
	return strings.ReplaceAll(w.origin.Git(w.t, "log", "--format=%s", "main"), "\n", ", ")
}

func (w *world) count(view string) (n int) {
	for _, call := range w.Calls() {
		if call.View == view {
			n++
		}
	}
	return n
}

func numbered(n int) files {
	content := files{}
	for i := range n {
		content[fmt.Sprintf("F%d.lean", i)] = fmt.Sprintf("def f := %d\n", i)
	}
	return content
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("want an error with %q, got %v", want, err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
