package filestore

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode/internal/store"
)

func TestAFeedOutlastsOneCompactionAndOwnsUpToTwo(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	reader, err := New(dir)
	check(err)
	writer, err := New(dir)
	check(err)
	create := func(digit string) string {
		id := strings.Repeat(digit, store.IDLength)
		lease, err := writer.Create(t.Context(), store.Identity{ID: id}, store.Commit{Head: []byte("{}")})
		check(err)
		check(lease.Close())
		return id
	}
	create("1")
	feed, err := reader.Feed(t.Context())
	check(err)
	defer feed.Close()

	before := create("2")
	check(writer.repairIndex(t.Context()))
	after := create("3")
	ids, err := feed.Changed(t.Context())
	check(err)
	if diff := cmp.Diff([]string{before, after}, slices.Compact(ids)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	check(writer.repairIndex(t.Context()))
	create("4")
	check(writer.repairIndex(t.Context()))
	if _, err := feed.Changed(t.Context()); !errors.Is(err, store.ErrFeedLost) {
		t.Errorf("after two compactions the error is %v", err)
	}
}
