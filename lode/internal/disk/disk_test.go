package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode/internal/store/memstore"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func open(t *testing.T, path string) *Dir {
	d, err := Open(path, InPlace, memstore.New(), nil)
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

const megabyte = 1 << 20

func write(t *testing.T, path string, bytes int) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, make([]byte, bytes), 0o600))
}

func TestACacheGoesOnlyWhenNobodyHasUsedIt(t *testing.T) {
	d := open(t, t.TempDir())
	old := time.Now().Add(-72 * time.Hour)
	for _, name := range []string{"stale/a", "read/a", "read/x/new-1/a"} {
		write(t, filepath.Join(d.Cache("ann"), name), 1)
		must(t, os.Chtimes(filepath.Join(d.Cache("ann"), name), old, old))
	}
	must(t, os.Chtimes(filepath.Join(d.Cache("ann"), "read/a"), time.Now(), old))
	freed := func(before time.Time) (names []string) {
		items, err := d.Prune(t.Context(), Options{Before: before})
		must(t, err)
		for _, item := range items {
			names = append(names, fmt.Sprint(item.Kind, " ", filepath.Base(item.Path)))
		}
		return names
	}
	release := open(t, d.path).UseCache("ann")
	same(t, nil, freed(time.Now().Add(time.Hour)))
	release()
	same(t, []string{"leftover new-1", "cache stale"}, freed(time.Now().Add(-time.Hour)))
	same(t, []string{"cache read"}, freed(time.Now().Add(time.Hour)))
	same(t, nil, namesIn(d.Cache("ann")))
}

func TestSharedHistoryCountsWithItsLastSession(t *testing.T) {
	d := open(t, t.TempDir())
	pack := filepath.Join(d.Clones(""), "source", "pack")
	write(t, pack, megabyte)
	for _, id := range []string{"a", "b"} {
		must(t, os.MkdirAll(d.Session(id)+mirrorPack, 0o700))
		must(t, os.Link(pack, d.Session(id)+mirrorPack+"/pack"))
	}
	var m meter
	first, _ := m.add(t.Context(), d.Session("a"))
	last, _ := m.add(t.Context(), d.Session("b"))
	charged, err := Charged(d.Session("b"))
	must(t, err)
	same(t, []int64{0, 1, 0}, []int64{first / megabyte, last / megabyte, charged / megabyte})
}

func TestALargeSessionIsMeasuredInTheBackground(t *testing.T) {
	d := open(t, t.TempDir())
	file := filepath.Join(d.Scratch("a"), "last")
	write(t, file, megabyte)
	for i := range quickEntries {
		must(t, os.Link(file, fmt.Sprint(file, i)))
	}
	d.Measure("a")
	d.background.Wait()
	size, _ := d.Size("a")
	same(t, 1, size/megabyte)
}
