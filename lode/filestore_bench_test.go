package lode

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode/internal/journal"
)

// fileCompare runs subject and baseline in turn, and reports the ratio of their times.
func fileCompare(b *testing.B, unit string, subject, baseline func()) {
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
		f := fileOpen(b, b.TempDir())
		for n := range sessions {
			f.put(f.sessionPath(fileID(n), fileJournalName),
				string(journal.Encode(journal.Header{ID: fileID(n)}, fileCommit(fileStep(0)))))
		}
		f.must(os.Remove(f.path(fileIndexName)))
		f.equal(len(f.listed(nil)), sessions)
		// The worst case: one busy session has filled the index, to just short of a compaction.
		for range max(fileIndexSlack, sessions/4) {
			f.must(f.markRecent(b.Context(), Identity{ID: fileID(0)}, false))
		}
		return func() {
			heads := 0
			for _, err := range fileOpen(b, f.dir).List(b.Context(), nil) {
				f.must(err)
				if heads++; heads == 50 {
					break
				}
			}
		}
	}
	fileCompare(b, "x-100-sessions", firstPage(10_000), firstPage(100))
}

func BenchmarkFileStoreCommit(b *testing.B) {
	f := fileOpen(b, b.TempDir())
	lease := f.start(Identity{ID: fileID(1)})
	data := fmt.Appendf(nil, "%q", strings.Repeat("x", 4096))
	plain, err := os.Create(filepath.Join(f.dir, "plain"))
	f.must(err)
	defer plain.Close()
	step := Commit{Head: []byte(`{"steps":1}`), Records: []Record{{Entry: true, Data: data}}}
	fileCompare(b, "x-write-and-sync", func() { f.must(lease.Commit(b.Context(), step)) }, func() {
		_, err := plain.Write(data)
		f.must(err)
		f.must(plain.Sync())
	})
}
