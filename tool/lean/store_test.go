package lean

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func ignore(*os.Root) error { return nil }

// filling returns a preparation that writes so many blocks.
func filling(t *testing.T, blocks int) func(string) error {
	return func(entry string) error {
		writeFiles(t, entry, map[string]string{workDir + "/data": strings.Repeat("x", blocks*blockBytes)})
		return nil
	}
}

func wantEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range must(os.ReadDir(dir)) {
		got = append(got, strings.TrimSuffix(entry.Name(), keySuffix))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRacingSessionsPrepareOnceAfterAFailure(t *testing.T) {
	s, broken := Options{Cache: t.TempDir()}.store(), errors.New("broken")
	var runs, failures atomic.Int32
	prepare := func(entry string) error {
		if exists(entry, workDir) {
			t.Error("the failed preparation was kept")
		}
		if _ = filling(t, 1)(entry); runs.Add(1) == 1 {
			return broken
		}
		return nil
	}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			err := s.lend(t.Context(), "a"+keySuffix, prepare, func(work *os.Root) error {
				_, err := work.Stat("data")
				return err
			})
			if errors.Is(err, broken) {
				failures.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if runs.Load() != 2 || failures.Load() != 1 {
		t.Errorf("%d preparations, %d failures", runs.Load(), failures.Load())
	}
}

func TestAnInterruptedPreparationIsContinuedAndNotLent(t *testing.T) {
	s, key := Options{Cache: t.TempDir()}.store(), "a"+keySuffix
	ctx, abort := context.WithCancel(t.Context())
	err := s.lend(ctx, key, func(entry string) error {
		abort()
		return errors.Join(filling(t, 1)(entry), ctx.Err())
	}, ignore)
	if lent := s.lend(t.Context(), key, nil, ignore); !errors.Is(err, context.Canceled) || !errors.Is(lent, fs.ErrNotExist) {
		t.Errorf("interrupted: %v; then lent: %v", err, lent)
	}
	noError(t, s.lend(t.Context(), key, func(entry string) error {
		_, err := os.Stat(filepath.Join(entry, workDir, "data"))
		return err
	}, ignore))
}

func TestTheStoreDropsWhatWasUsedLongestAgo(t *testing.T) {
	s := store{dir: t.TempDir(), limit: 25 * blockBytes}
	for i, name := range []string{"used", "idle"} {
		noError(t, s.lend(t.Context(), name+keySuffix, filling(t, 10), ignore))
		noError(t, os.Chtimes(filepath.Join(s.dir, name+keySuffix, readyFile), time.Time{}, time.Unix(int64(i+1), 0)))
	}
	noError(t, s.lend(t.Context(), "used"+keySuffix, nil, ignore))
	noError(t, s.lend(t.Context(), "new"+keySuffix, filling(t, 10), ignore))
	noError(t, s.lend(t.Context(), "huge"+keySuffix, filling(t, 30), ignore))
	wantEntries(t, s.dir, "new", "used")

	noError(t, s.lend(t.Context(), "used"+keySuffix, nil, func(*os.Root) error { return store{dir: s.dir}.trim(t.Context()) }))
	wantEntries(t, s.dir, "used")
}

func TestWhatEarlierVersionsCachedIsDiscarded(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"0a.v1/package/Dep.olean": "", stagingDir + "/package/Dep.olean": "", "kept" + keySuffix + "/" + readyFile: ""})
	noError(t, Seed(t.Context(), newWorkspace(t, nil), Options{Cache: dir}))
	wantEntries(t, dir, "kept")
}
