package lode

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A fileFixture is a FileStore under test.
type fileFixture struct {
	testing.TB
	*FileStore
}

func fileOpen(t testing.TB, dir string) fileFixture {
	t.Helper()
	store, err := NewFileStore(dir)
	if err != nil {
		t.Fatal(err)
	}
	return fileFixture{t, store}
}

func fileID(n int) string { return fmt.Sprintf("%032x", n) }

// fileStep returns a commit with the head {"h":n}, the entry {"e":n} and a private record.
func fileStep(n int) Commit {
	return Commit{
		Head:    fmt.Appendf(nil, `{"h":%d}`, n),
		Records: []Record{{Entry: true, Data: fmt.Appendf(nil, `{"e":%d}`, n)}, {Data: []byte("0")}},
	}
}

func fileRest(n int) Commit {
	c := fileStep(n)
	c.AtRest = true
	return c
}

func (f fileFixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fileFixture) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("(-want +got):\n%s", diff)
	}
}

func (f fileFixture) hold(lease Lease, err error) Lease {
	f.Helper()
	f.must(err)
	f.Cleanup(func() { _ = lease.Close() })
	return lease
}

func (f fileFixture) start(id Identity) Lease {
	f.Helper()
	return f.hold(f.Create(f.Context(), id, fileStep(0)))
}

func (f fileFixture) resume(id string) Lease {
	f.Helper()
	return f.hold(f.Acquire(f.Context(), id))
}

// keyHolder returns the session that Create says has the key.
func (f fileFixture) keyHolder(owner, key string) string {
	f.Helper()
	_, err := f.Create(f.Context(), Identity{ID: fileID(999), Owner: owner, Key: key}, fileStep(0))
	taken, ok := errors.AsType[*KeyTakenError](err)
	if !ok {
		f.Fatalf("got %v, want the key to be taken", err)
	}
	return taken.ID
}

func (f fileFixture) entries(id string) (entries []string) {
	f.Helper()
	for r, err := range f.Read(f.Context(), id, 0) {
		f.must(err)
		if r.Entry {
			entries = append(entries, string(r.Data))
		}
	}
	return entries
}

func (f fileFixture) listed(owner *string) (ids []string) {
	for head, err := range f.List(f.Context(), owner) {
		if err != nil {
			head.ID += " damaged"
		}
		ids = append(ids, head.ID)
	}
	return ids
}

func (f fileFixture) text(path string) string {
	f.Helper()
	data, err := os.ReadFile(path)
	f.must(err)
	return string(data)
}

func (f fileFixture) put(path, text string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(text), 0o600))
}

func (f fileFixture) names(dir string) (names []string) {
	f.Helper()
	entries, err := os.ReadDir(dir)
	f.must(err)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// fileChildEnv holds the store's directory, in a test that runs as a child of itself.
const fileChildEnv = "LODE_TEST_STORE_CHILD"

func fileChild(t *testing.T, dir string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), fileChildEnv+"="+dir, "GORACE=atexit_sleep_ms=0"), env...)
	return cmd
}
