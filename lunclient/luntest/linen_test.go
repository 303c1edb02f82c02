package luntest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func needLinen(t *testing.T) *StandIn {
	t.Helper()
	sandboxtest.Need(t, "git")
	sandboxtest.Need(t, "lake")
	linen, err := Linen(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return linen
}

func TestLakeLocksTheOfficialURLAtTheStandInsCommit(t *testing.T) {
	t.Parallel()
	linen, dir := needLinen(t), t.TempDir()
	lakefile := "name = \"p\"\n[[require]]\nname = \"linen\"\ngit = \"" + linenURL + "\"\nrev = \"v1.12.0\"\n"
	if err := os.WriteFile(filepath.Join(dir, "lakefile.toml"), []byte(lakefile), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := linen.lean.run(t.Context(), dir, linen.GitEnv(), linen.lean.program("lake"), "update"); err != nil {
		t.Fatal(err)
	}
	manifest, err := os.ReadFile(filepath.Join(dir, "lake-manifest.json"))
	if err != nil || !strings.Contains(string(manifest), linenURL) || !strings.Contains(string(manifest), linen.Commit()) {
		t.Errorf("manifest = %s, %v; want %s at %s", manifest, err, linenURL, linen.Commit())
	}
	if !exists(filepath.Join(linen.PackageCache(), "linen", linen.Commit(), ".lake/build/lib/lean/Linen/Control/Reactive.olean")) {
		t.Error("the package cache is not compiled")
	}
	if again, err := commitLinen(t.Context(), linen.lean, t.TempDir()); again != linen.Commit() {
		t.Errorf("a second repository has commit %s, %v; want %s", again, err, linen.Commit())
	}
}

func TestCacheIsFilledOnceAndNeverByHalf(t *testing.T) {
	lean := &toolchain{cache: t.TempDir(), version: "one"}
	broken := errors.New("broken")
	_, err := lean.cached(t.Context(), "linen", func(dir string) error {
		return errors.Join(os.Mkdir(filepath.Join(dir, "half"), 0o755), broken)
	})
	if !errors.Is(err, broken) {
		t.Fatalf("a failed build gave %v", err)
	}

	var builds atomic.Int32
	use := func() {
		dir, err := lean.cached(t.Context(), "linen", func(dir string) error {
			builds.Add(1)
			return os.Mkdir(filepath.Join(dir, "whole"), 0o755)
		})
		if err != nil || !exists(filepath.Join(dir, "whole")) || exists(filepath.Join(dir, "half")) {
			t.Errorf("cached = %s, %v; want the whole build alone", dir, err)
		}
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(use)
	}
	wg.Wait()
	lean.version = "two"
	use()
	if got := builds.Load(); got != 2 {
		t.Errorf("built %d times, want once for each Lean version", got)
	}
}
