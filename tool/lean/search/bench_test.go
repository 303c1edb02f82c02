package search

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
)

// BenchmarkLargeLibrary searches the whole toolchain and a dependency of
// Mathlib's size, whose compiled modules are those of Init and Std many times over.
func BenchmarkLargeLibrary(b *testing.B) {
	const copies = 5
	p := newProject(b, map[string]string{"lakefile.toml": "[[require]]\nname = \"large\"\n", "A.lean": ""})
	p.ws = &repo.Workspace{Root: p.dir, Box: sandboxtest.Box(b, p.dir)}
	p.opts.Shared = b.TempDir()
	p.reopen()
	index := func(what string) {
		start := cpuTime(b)
		p.names("anything")
		spent, declarations, bytes := cpuTime(b)-start, 0, int64(0)
		for _, sh := range p.catalog.shelves {
			declarations += sh.Len()
		}
		for _, file := range append(p.segmentFiles(), get(filepath.Glob(p.opts.Shared+"/*/*"))(b)...) {
			bytes += statOf(file).size
		}
		fmt.Printf("indexing %s took %v of CPU; in all there are %d declarations in %d modules, and %d MB\n", what, spent, declarations, len(p.catalog.allModules()), bytes>>20)
	}
	index("the toolchain")

	libDir := strings.TrimSpace(string(get(exec.Command("lean", "--print-libdir").Output())(b)))
	must(b, fs.WalkDir(os.DirFS(libDir), ".", func(name string, _ fs.DirEntry, err error) error {
		stem, ok := strings.CutSuffix(name, ".olean")
		for i := 0; ok && i < copies && (strings.HasPrefix(name, "Init") || strings.HasPrefix(name, "Std")); i++ {
			source := fmt.Sprintf(".lake/packages/large/Copy%d/%s.lean", i, stem)
			compiled := fmt.Sprintf("%s/.lake/packages/large/.lake/build/lib/lean/Copy%d/%s", p.dir, i, name)
			p.write(map[string]string{source: ""})
			must(b, os.Chtimes(filepath.Join(p.dir, source), time.Time{}, time.Unix(1, 0)))
			must(b, os.MkdirAll(filepath.Dir(compiled), 0o700))
			must(b, os.Symlink(filepath.Join(libDir, name), compiled))
			must(b, os.Symlink(filepath.Join(libDir, name+".server"), compiled+".server"))
			must(b, os.WriteFile(strings.TrimSuffix(compiled, ".olean")+".trace", nil, 0o600))
		}
		return err
	}))
	p.write(map[string]string{".lake/packages/large/lakefile.toml": "Copy0 Copy1 Copy2 Copy3 Copy4"})
	time.Sleep(settleTime)
	index("the library")

	for _, c := range []struct {
		name, query string
		before      func()
	}{
		{"name", "eq_of_pairwise", func() {}},
		{"constants", "List.map, List.length", func() {}},
		{"shape", "List.length (_ ++ _) = _", func() {}},
		{"common shape", "?a + ?b = ?b + ?a", func() {}},
		{"words", "remove duplicates from a list", func() {}},
		{"goal", "xs ys : List Nat\n⊢ (xs ++ ys).reverse.length = ys.length + xs.length", func() {}},
		{"name in a new process", "eq_of_pairwise", p.reopen},
		{"name after an edit", "eq_of_pairwise", func() { p.write(map[string]string{"A.lean": "-- " + time.Now().String()}) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			start := cpuTime(b)
			for b.Loop() {
				if c.before(); len(p.names(c.query)) == 0 {
					b.Fatal("nothing was found")
				}
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

func cpuTime(b testing.TB) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
