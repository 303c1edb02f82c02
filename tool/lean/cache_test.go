package lean

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// builtPackage returns a directory with that many build traces.
func builtPackage(t *testing.T, traces int) *os.Root {
	dir := t.TempDir()
	for i := range traces {
		writeFiles(t, dir, map[string]string{fmt.Sprintf("%d.trace", i): "trace"})
	}
	pkg := must(os.OpenRoot(dir))
	t.Cleanup(func() { pkg.Close() })
	return pkg
}

func put(t *testing.T, c cache, name string, pkg *os.Root) {
	if err := c.store(t.Context(), name+keySuffix, pkg, must(measure(t.Context(), pkg))); err != nil {
		t.Error(err)
	}
}

// traces counts those in an entry; -1 means that there is no such entry.
func traces(t *testing.T, c cache, name string) int {
	n := -1
	err := c.lend(t.Context(), name+keySuffix, func(pkg *os.Root) error {
		have, err := measure(t.Context(), pkg)
		n = have.Traces
		return err
	})
	if err != nil && (n >= 0 || !errors.Is(err, fs.ErrNotExist)) {
		t.Error(err)
	}
	return n
}

func TestTheCacheKeepsTheFullerBuildWhileSessionsRace(t *testing.T) {
	c := Options{Cache: t.TempDir()}.cache()
	put(t, c, "a", builtPackage(t, 10))
	var wg sync.WaitGroup
	for _, n := range []int{20, 40, 30} {
		pkg := builtPackage(t, n)
		wg.Go(func() { put(t, c, "a", pkg) })
		wg.Go(func() {
			for range 20 {
				if got := traces(t, c, "a"); got <= 0 || got%10 != 0 {
					t.Errorf("a reader saw %d traces", got)
				}
			}
		})
	}
	wg.Wait()
	put(t, c, "a", builtPackage(t, 5))
	if got := traces(t, c, "a"); got != 40 {
		t.Errorf("kept %d traces", got)
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	pkg := builtPackage(t, 3)
	c := cache{dir: t.TempDir(), limit: 2 * must(measure(t.Context(), pkg)).Bytes}
	for i, name := range []string{"used", "idle"} {
		put(t, c, name, pkg)
		noError(t, os.Chtimes(filepath.Join(c.dir, name+keySuffix, contentsFile), time.Time{}, time.Unix(int64(i+1), 0)))
	}
	traces(t, c, "used")
	put(t, c, "new", pkg)
	put(t, c, "huge", builtPackage(t, 9))

	var got []string
	for _, entry := range must(os.ReadDir(c.dir)) {
		got = append(got, strings.TrimSuffix(entry.Name(), keySuffix))
	}
	if diff := cmp.Diff([]string{"new", "used"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheCacheSurvivesAKilledWriter(t *testing.T) {
	const size, dirVariable = 30, "LODE_TEST_CACHE_WRITER"
	if dir := os.Getenv(dirVariable); dir != "" {
		pkg := must(os.OpenRoot(filepath.Join(dir, "..", "source")))
		for i := range 10_000 {
			put(t, cache{dir: dir, limit: 3 * size * blockBytes}, fmt.Sprint(i%3), pkg)
			fmt.Println("stored")
		}
		return
	}

	base := t.TempDir()
	pkg := builtPackage(t, size)
	noError(t, os.CopyFS(filepath.Join(base, "source"), pkg.FS()))
	c := Options{Cache: filepath.Join(base, "cache")}.cache()
	for round := range 8 {
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), dirVariable+"="+c.dir)
		out := bufio.NewReader(must(writer.StdoutPipe()))
		noError(t, writer.Start())
		if line, err := out.ReadString('\n'); line != "stored\n" {
			t.Fatalf("the writer said %q, %v", line, err)
		}
		time.Sleep(time.Duration(round) * time.Millisecond) // varies the moment; any will do
		noError(t, writer.Process.Kill())
		_ = writer.Wait()
		for i := range 3 {
			if got := traces(t, c, fmt.Sprint(i)); got != size && got != -1 {
				t.Errorf("round %d left an entry of %d traces", round, got)
			}
		}
	}
	put(t, c, "next", pkg)
	if got := traces(t, c, "next"); got != size || exists(c.dir, stagingDir) {
		t.Errorf("the next writer stored %d traces; staging left: %t", got, exists(c.dir, stagingDir))
	}
}
