package lodetest_test

import (
	"context"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/lodetest"
)

func TestMemoryStore(t *testing.T) {
	lodetest.TestStore(t, func(*testing.T) lode.Store { return lode.NewMemoryStore() })
}

func TestFileStore(t *testing.T) {
	lodetest.TestStore(t, func(t *testing.T) lode.Store { return openFileStore(t, t.TempDir()) })
}

// Two stores on one directory share nothing but the disk, as two processes would.
func TestFileStoreReadThroughAnother(t *testing.T) {
	lodetest.TestStore(t, func(t *testing.T) lode.Store {
		dir := t.TempDir()
		return splitStore{Store: openFileStore(t, dir), writer: openFileStore(t, dir)}
	})
}

func openFileStore(t *testing.T, dir string) lode.Store {
	store, err := lode.NewFileStore(dir)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

type splitStore struct {
	lode.Store
	writer lode.Store
}

func (s splitStore) Create(ctx context.Context, id lode.Identity, first lode.Commit) (lode.Lease, error) {
	return s.writer.Create(ctx, id, first)
}

func ExampleTestStore() {
	// In a test file, this is func TestMyStore(t *testing.T).
	_ = func(t *testing.T) {
		lodetest.TestStore(t, func(*testing.T) lode.Store { return lode.NewMemoryStore() })
	}
}
