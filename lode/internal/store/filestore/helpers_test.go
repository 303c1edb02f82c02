package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A fixture is a Store under test.
type fixture struct {
	testing.TB
	*Store
}

func openStore(t testing.TB, dir string) fixture {
	t.Helper()
	store, err := New(dir)
	if err != nil {
		t.Fatal(err)
	}
	return fixture{t, store}
}

func idOf(n int) string { return fmt.Sprintf("%032x", n) }

// stepCommit returns a commit with the head {"h":n}, the entry {"e":n} and a private record.
func stepCommit(n int) store.Commit {
	return store.Commit{
		Head:    fmt.Appendf(nil, `{"h":%d}`, n),
		Records: []store.Record{{Entry: true, Data: fmt.Appendf(nil, `{"e":%d}`, n)}, {Data: []byte("0")}},
	}
}

func restCommit(n int) store.Commit {
	c := stepCommit(n)
	c.AtRest = true
	return c
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("(-want +got):\n%s", diff)
	}
}

func (f fixture) hold(lease store.Lease, err error) store.Lease {
	f.Helper()
	f.must(err)
	f.Cleanup(func() { _ = lease.Close() })
	return lease
}

func (f fixture) start(id store.Identity) store.Lease {
	f.Helper()
	return f.hold(f.Create(f.Context(), id, stepCommit(0)))
}

func (f fixture) resume(id string) store.Lease {
	f.Helper()
	return f.hold(f.Acquire(f.Context(), id))
}

// keyHolder returns the session that Create says has the key.
func (f fixture) keyHolder(owner, key string) string {
	f.Helper()
	_, err := f.Create(f.Context(), store.Identity{ID: idOf(999), Owner: owner, Key: key}, stepCommit(0))
	taken, ok := errors.AsType[*store.KeyTakenError](err)
	if !ok {
		f.Fatalf("got %v, want the key to be taken", err)
	}
	return taken.ID
}

func (f fixture) entries(id string) (entries []string) {
	f.Helper()
	for r, err := range f.Read(f.Context(), id, 0) {
		f.must(err)
		if r.Entry {
			entries = append(entries, string(r.Data))
		}
	}
	return entries
}

func (f fixture) listed(owner *string) (ids []string) {
	for head, err := range f.List(f.Context(), owner) {
		if err != nil {
			head.ID += " damaged"
		}
		ids = append(ids, head.ID)
	}
	return ids
}

func (f fixture) text(path string) string {
	f.Helper()
	data, err := os.ReadFile(path)
	f.must(err)
	return string(data)
}

func (f fixture) put(path, text string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(text), 0o600))
}

func (f fixture) names(dir string) (names []string) {
	f.Helper()
	entries, err := os.ReadDir(dir)
	f.must(err)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// childEnv holds the store's directory, in a test that runs as a child of itself.
const childEnv = "LODE_TEST_STORE_CHILD"

func runChild(t *testing.T, dir string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), childEnv+"="+dir, "GORACE=atexit_sleep_ms=0"), env...)
	return cmd
}
