package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode/internal/journal"
)

// compare runs subject and baseline in turn, and reports the ratio of their times.
func compare(b *testing.B, unit string, subject, baseline func()) {
	b.Helper()
	var spent [2]time.Duration
	for b.Loop() {
		for i, run := range []func(){subject, baseline} {
			start := time.Now()
			run()
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[0].Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(spent[0])/float64(spent[1]), unit)
}

func BenchmarkFileStoreOpenAndList(b *testing.B) {
	firstPage := func(sessions int) func() {
		f := openStore(b, b.TempDir())
		for n := range sessions {
			f.put(f.sessionPath(idOf(n), journalName),
				string(journal.Encode(journal.Header{ID: idOf(n)}, journalCommit(stepCommit(0)))))
		}
		f.must(os.Remove(f.path(indexName)))
		f.equal(len(f.listed(nil)), sessions)
		// The worst case: one busy session has filled the index, to just short of a compaction.
		for range max(indexSlack, sessions/4) {
			f.must(f.markRecent(b.Context(), store.Identity{ID: idOf(0)}, false))
		}
		return func() {
			heads := 0
			for _, err := range openStore(b, f.dir).List(b.Context(), nil) {
				f.must(err)
				if heads++; heads == 50 {
					break
				}
			}
		}
	}
	compare(b, "x-100-sessions", firstPage(10_000), firstPage(100))
}

func BenchmarkFileStoreCommit(b *testing.B) {
	f := openStore(b, b.TempDir())
	lease := f.start(store.Identity{ID: idOf(1)})
	data := fmt.Appendf(nil, "%q", strings.Repeat("x", 4096))
	plain, err := os.Create(filepath.Join(f.dir, "plain"))
	f.must(err)
	defer plain.Close()
	step := store.Commit{Head: []byte(`{"steps":1}`), Records: []store.Record{{Entry: true, Data: data}}}
	compare(b, "x-write-and-sync", func() { f.must(lease.Commit(b.Context(), step)) }, func() {
		_, err := plain.Write(data)
		f.must(err)
		f.must(plain.Sync())
	})
}
