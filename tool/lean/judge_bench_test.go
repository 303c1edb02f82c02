package lean_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lean/leantest"
)

// longProjects returns a package with that many libraries, each like that of [leantest.LongProject].
func longProjects(b *testing.B, copies int) files {
	b.Helper()
	dir := b.TempDir()
	if err := leantest.LongProject(dir); err != nil {
		b.Fatal(err)
	}
	one := files{}
	names, _ := fs.Glob(os.DirFS(dir), "Bench/*.lean") // the pattern is sound
	for _, name := range append(names, "Bench.lean") {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			b.Fatal(err)
		}
		one[name] = string(text)
	}
	all, targets, libraries := files{}, "", ""
	for i := range copies {
		library := fmt.Sprint("Bench", i)
		maps.Copy(all, one.with("Bench", library))
		targets, libraries = targets+fmt.Sprintf("%q, ", library), libraries+fmt.Sprintf("[[lean_lib]]\nname = %q\n", library)
	}
	all["lakefile.toml"] = "name = \"bench\"\ndefaultTargets = [" + targets + "]\n" + libraries
	all["lake-manifest.json"] = `{"version": "1.1.0", "name": "bench", "lakeDir": ".lake", "packagesDir": ".lake/packages", "packages": []}`
	return all
}

// BenchmarkJudge edits one proof in the longest file, which has two dependents,
// on a base that is known. It times Lake's build of those three, and each level.
func BenchmarkJudge(b *testing.B) {
	for _, copies := range []int{1, 10} {
		b.Run(fmt.Sprintf("size=%dx", copies), func(b *testing.B) {
			const edited = "Bench0/Long.lean"
			project, r := longProjects(b, copies), newRepository(b, b.TempDir())
			base := r.commit(project)
			work, ws := lean.Work{Mirror: r.mirror(), Base: base, Tree: base}, r.checkout.Workspace()
			build := func() {
				if report, err := lean.Build(b.Context(), ws, lean.Options{}); err != nil || !report.Clean() {
					b.Fatal(report, err)
				}
			}
			judge := func() {
				if l := r.judge(work); !l.Passed() {
					b.Fatal(l.Refusal())
				}
			}
			timed := func(f func()) float64 {
				start := time.Now()
				f()
				return time.Since(start).Seconds()
			}
			// The checkout gets the judge's build of the base, which saves a second one.
			judge()
			outputs, _ := filepath.Glob(filepath.Join(r.opts.Known, "*-judged", "outputs")) // the pattern is sound
			r.must(os.CopyFS(ws.Root, os.DirFS(outputs[0])))
			build()

			var building, surveying, judging, n float64
			for b.Loop() {
				n++
				text := strings.Replace(project[edited], "0 = 0", fmt.Sprintf("%v = %[1]v", n), 1)
				r.must(os.WriteFile(filepath.Join(ws.ProjectDir(), edited), []byte(text), 0o600))
				var err error
				work.Tree, err = r.checkout.Snapshot(b.Context())
				r.must(err)
				building += timed(build)
				surveying += timed(func() {
					_, err := lean.Survey(b.Context(), r.runner, ws, work, r.opts)
					r.must(err)
				})
				judging += timed(judge)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(building/n, "s/build")
			b.ReportMetric((building+surveying)/building, "x-default")
			b.ReportMetric(judging/building, "x-strict")
		})
	}
}
