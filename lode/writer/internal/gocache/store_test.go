package gocache

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheStoreIsBounded(t *testing.T) {
	s := store{t.TempDir()}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	add := func(key string, age time.Duration) {
		must(os.MkdirAll(filepath.Join(s.entries(), fmt.Sprintf("%s-%d", key, time.Now().Add(-age).Unix())), 0o700))
	}
	keeps := func(want int) {
		t.Helper()
		if must(s.trim()); len(s.list()) != want {
			t.Fatalf("%d entries are left, want %d", len(s.list()), want)
		}
	}
	must(s.use())
	must(os.Mkdir(s.work(), 0o700))

	add("old", maxAge+time.Hour)
	add("new", 0)
	keeps(1)
	for i := range maxEntries {
		add(fmt.Sprint(i), time.Hour)
	}
	if keeps(maxEntries); s.latest("new").isStale() {
		t.Error("the newest entry is gone")
	}

	sparse := filepath.Join(s.home(), "sparse")
	must(os.WriteFile(sparse, nil, 0o600))
	must(os.Truncate(sparse, maxBytes+1))
	if keeps(0); exceeds(s.dir, maxBytes) {
		t.Error("the store is still too large")
	}
}
