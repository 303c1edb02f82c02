package lean

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// runnerShowing returns a runner whose commands can read these directories.
func runnerShowing(t *testing.T, dirs ...string) *sandbox.Runner {
	sandboxtest.Need(t, "lake", "git", "bwrap")
	return must(sandbox.New(must(bwrap.New(t.Context())), sandbox.Options{Environ: os.Environ(), Read: dirs}))
}

func requiring(entry manifestEntry) string {
	return fmt.Sprintf("[[require]]\nname = %q\ngit = %q\n", entry.Name, entry.URL)
}

// dependent returns a project that requires the first of the packages that it locks.
func dependent(source string, entries ...manifestEntry) map[string]string {
	manifest := manifestJSON{Version: json.RawMessage(`"1.1.0"`), Name: "p", LakeDir: ".lake", PackagesDir: defaultPackagesDir, Packages: entries}
	return map[string]string{"lakefile.toml": lakefile + requiring(entries[0]), manifestFile: string(must(json.Marshal(manifest))), "P.lean": source}
}

// commitStandIn makes two repositories in the shape of Mathlib: a library with a
// dependency, and a cache tool that writes into both. The library does not build
// unless the tool has run. Each run leaves another number.
func commitStandIn(t *testing.T, origin string) (library, dep manifestEntry) {
	dep = manifestEntry{Type: "git", Name: "«my-dep»", Inherited: true, URL: filepath.Join(origin, "dep")}
	dep.Rev = commitDep(t, dep.URL)
	library = manifestEntry{Type: "git", Name: "big", URL: "file://" + filepath.Join(origin, "big")}
	writeFiles(t, filepath.Join(origin, "big"), map[string]string{
		"lakefile.toml": "name = \"big\"\ndefaultTargets = [\"Big\"]\n" + requiring(dep) +
			"[[lean_lib]]\nname = \"Big\"\n[[lean_lib]]\nname = \"Broken\"\n[[lean_exe]]\nroot = \"Cache\"\nname = \"cache\"\n",
		"Big.lean": "import Dep\ndef fetched := include_str \".lake/fetched\"\n",
		"Cache.lean": `def main (args : List String) : IO Unit := do
  let run := toString (← IO.monoNanosNow)
  if args == ["get"] then for name in ["big", "my-dep"] do
    IO.FS.createDirAll s!".lake/packages/{name}/.lake"
    IO.FS.writeFile s!".lake/packages/{name}/.lake/fetched" run
`,
	})
	library.Rev = commitAll(t, filepath.Join(origin, "big"))
	return library, dep
}

func TestDependenciesArePreparedOnceAndOutOfReach(t *testing.T) {
	t.Parallel()
	origin := must(filepath.EvalSymlinks(t.TempDir()))
	opts := Options{Cache: filepath.Join(t.TempDir(), "cache"), Sandbox: runnerShowing(t, origin)}
	library, dep := commitStandIn(t, origin)
	files := dependent("import Big\nexample : answer = 42 := rfl\n", library, dep)
	if exists(seeded(t, files, Options{Cache: opts.Cache})) || exists(opts.Cache) {
		t.Fatal("something was prepared without a sandbox for it")
	}

	// The sessions' own boxes do not show the origin.
	first, second := newWorkspace(t, files), newWorkspace(t, files)
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := Seed(t.Context(), second, opts); err != nil {
			t.Error(err)
		}
	})
	report := must(Build(t.Context(), first, opts))
	if wg.Wait(); report.String() != "Build succeeded, no warnings." {
		t.Fatal(report)
	}
	read := func(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, depDir, name)))) }
	if a, b := read(first.ProjectDir(), ".lake/fetched"), read(second.ProjectDir(), ".lake/fetched"); a != b {
		t.Errorf("the cache tool ran twice: %s, %s", a, b)
	}
	wantNoHardLinks(t, first.Root)

	const olean = ".lake/build/lib/lean/Dep.olean"
	honest := read(first.ProjectDir(), olean)
	writeFiles(t, filepath.Join(first.ProjectDir(), depDir), map[string]string{olean: "replaced", ".lake/build/More.trace": ""})
	must(Build(t.Context(), first, opts))

	operator := t.TempDir()
	for _, pin := range []pin{library.pin(), dep.pin()} {
		noError(t, os.CopyFS(filepath.Join(operator, pin.name, pin.rev), os.DirFS(filepath.Join(second.ProjectDir(), defaultPackagesDir, pin.name))))
	}
	for name, opts := range map[string]Options{"cache": {Cache: opts.Cache}, "clone": {Seed: second.ProjectDir()}, "operator": {PackageCache: operator}} {
		ws := newWorkspace(t, files)
		noError(t, Seed(t.Context(), ws, opts))
		var log strings.Builder
		exit := must(ws.Box.Run(t.Context(), sandbox.Command{Args: []string{"lake", "build", "--no-build", "Big"}, Dir: ws.ProjectDir(), Stdout: &log}))
		if exit.Code != 0 || read(ws.ProjectDir(), olean) != honest {
			t.Errorf("%s: the dependencies are not as they were built (%+v):\n%s", name, exit, &log)
		}
	}
}

func TestALibraryWithoutDefaultTargetsIsBuiltOnWhatTheOperatorProvides(t *testing.T) {
	t.Parallel()
	origin, operator := must(filepath.EvalSymlinks(t.TempDir())), t.TempDir()
	opts := Options{Cache: t.TempDir(), PackageCache: operator, Sandbox: runnerShowing(t, origin)}
	dep := manifestEntry{Type: "git", Name: "«my-dep»", Inherited: true, URL: "/absent", Rev: commitDep(t, filepath.Join(operator, "my-dep", "new"))}
	noError(t, os.Rename(filepath.Join(operator, "my-dep", "new"), filepath.Join(operator, "my-dep", dep.Rev)))
	writeFiles(t, origin, map[string]string{
		"lean/lakefile.toml":       "name = \"top\"\n[[lean_lib]]\nname = \"Top\"\n[[require]]\nname = \"inner\"\npath = \"inner\"\n" + requiring(dep),
		"lean/Top.lean":            "import Dep\n",
		"lean/inner/lakefile.toml": "name = \"inner\"\n",
	})
	top := manifestEntry{Type: "git", Name: "top", URL: origin, SubDir: "lean", Rev: commitAll(t, origin)}
	inner := manifestEntry{Type: "path", Name: "inner", Inherited: true, Dir: ".lake/packages/top/lean/inner"}
	if got := seeded(t, dependent("", top, inner, dep), opts); !exists(got) || !exists(got, "../top/lean/.lake/build/lib/lean/Top.olean") {
		t.Error("the packages are not there, built")
	}
}

func TestAFailedPreparationIsReportedAndLeftToLake(t *testing.T) {
	t.Parallel()
	origin := must(filepath.EvalSymlinks(t.TempDir()))
	dep := manifestEntry{Type: "git", Name: "«my-dep»", URL: origin, Rev: commitDep(t, origin)}
	opts := Options{Cache: t.TempDir(), Sandbox: runnerShowing(t)}
	ws := newWorkspace(t, dependent("import Dep\n", dep))
	if err := Seed(t.Context(), ws, opts); err == nil || exists(ws.ProjectDir(), depDir) {
		t.Errorf("a path that the sandbox hides was fetched: %v", err)
	}
	ws.Box = ws.Box.Reading(origin)
	if report := must(Build(t.Context(), ws, opts)); !report.Clean() || !strings.Contains(report.String(), "left to Lake in this one: fetch my-dep: ") {
		t.Error(report)
	}
	wantEntries(t, opts.Cache)
}

func TestAllThatAManifestCanChangeIsInTheKey(t *testing.T) {
	sandboxtest.Need(t, "lake")
	key := func(toolchain string, entries ...manifestEntry) string {
		files := dependent("", entries...)
		files["lean-toolchain"] = toolchain
		p := must(openProject(newWorkspace(t, files)))
		defer p.close()
		m := must(readManifest(p.root, p.path()))
		return must(p.newPreparation(m, m.pins, nil)).key()
	}
	honest := manifestEntry{Type: "git", Name: "dep", URL: "/dep", Rev: strings.Repeat("a", 40)}
	want := key("v1\n", honest)
	if key("\ufeffv1\r\n", honest) != want || key("v2\n", honest) == want {
		t.Error("the key does not follow the toolchain")
	}
	for name, change := range map[string]func(*manifestEntry){
		"name":   func(e *manifestEntry) { e.Name = "other" },
		"url":    func(e *manifestEntry) { e.URL = "/other" },
		"rev":    func(e *manifestEntry) { e.Rev = strings.Repeat("b", 40) },
		"subDir": func(e *manifestEntry) { e.SubDir = "test" },
		"config": func(e *manifestEntry) { e.ConfigFile = "test/lakefile.lean" },
	} {
		other := honest
		if change(&other); key("v1\n", other) == want || key("v1\n", honest, other) == want {
			t.Errorf("another %s has the honest key, alone or beside it", name)
		}
	}
}

func TestTargetsAreReadFromALakefileInLean(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{depDir + "/lakefile.lean": "-- lean_lib No\n@[default_target] lean_lib Big where\nlean_lib «Two» {}\n/-- A tool. -/\nlean_exe cache where\n"})
	root := must(os.OpenRoot(dir))
	defer root.Close()
	want := declaredTargets{libraries: []string{"Big", "Two"}, executables: []string{"cache"}, hasDefault: true}
	if diff := cmp.Diff(want, readTargets(root, manifestEntry{Name: "«my-dep»"}), cmp.AllowUnexported(want)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
