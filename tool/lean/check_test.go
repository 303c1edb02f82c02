package lean

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/tooltest"
)

const lakefile = "name = \"p\"\ndefaultTargets = [\"P\"]\n[[lean_lib]]\nname = \"P\"\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		noError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		noError(t, os.WriteFile(name, []byte(text), 0o644))
	}
}

// newWorkspace puts files in a project directory below the root, in the real sandbox.
func newWorkspace(t *testing.T, files map[string]string) *repo.Workspace {
	t.Helper()
	root := must(filepath.EvalSymlinks(t.TempDir()))
	ws := &repo.Workspace{Root: root, Project: "my proj", Box: sandboxtest.Box(t, root)}
	writeFiles(t, ws.ProjectDir(), files)
	return ws
}

func wantResult(t *testing.T, got tool.Result, isError bool, parts ...string) {
	t.Helper()
	if got.IsError != isError {
		t.Errorf("IsError = %t for:\n%s", got.IsError, got.Content)
	}
	for _, part := range parts {
		if !strings.Contains(got.Content, part) {
			t.Errorf("no %q in:\n%s", part, got.Content)
		}
	}
}

func TestCheckFollowsARepair(t *testing.T) {
	sandboxtest.Need(t, "lake")
	ws := newWorkspace(t, map[string]string{"lakefile.toml": lakefile, "P.lean": "def n : Nat := \"one\"\n"})
	check := Check(ws, Options{})
	wantResult(t, tooltest.Call(t, check, `{}`), true, "The build failed: 1 error(s), 0 warning(s).", "P.lean:1:15: error: Type mismatch")

	writeFiles(t, ws.ProjectDir(), map[string]string{"P.lean": "def n : Nat := sorry\n"})
	wantResult(t, tooltest.Call(t, check, `{}`), false, "Build succeeded with 1 warning(s):", "P.lean:1:4: warning: declaration uses `sorry`")
	if cached := must(Build(t.Context(), ws, Options{})); cached.Sorries != 1 || cached.Clean() {
		t.Errorf("a cached rebuild lost the sorry: %+v", cached)
	}

	writeFiles(t, ws.ProjectDir(), map[string]string{"P.lean": "def n : Nat := 1\n"})
	if diff := cmp.Diff(tool.Result{Content: "Build succeeded, no warnings."}, tooltest.Call(t, check, `{}`)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	wantResult(t, tooltest.Call(t, check, `{"targets":["Nope"]}`), true, "The build failed", "The end of the log:", "unknown target")
}

func TestCheckNamesChangedModulesThatNoTargetReaches(t *testing.T) {
	sandboxtest.Need(t, "lake")
	ws := newWorkspace(t, map[string]string{
		"lakefile.toml": lakefile, "P.lean": "", "P/New.lean": "def n := nope\n", "README.md": "", "../Outside.lean": "",
	})
	changed := []string{"my proj/P.lean", "my proj/P/New.lean", "my proj/P/Deleted.lean", "my proj/README.md", "Outside.lean"}
	opts := Options{Changed: func(context.Context) ([]string, error) { return changed, nil }}
	check := Check(ws, opts)

	const advice = `{"targets":["P/New.lean"]}`
	got := tooltest.Call(t, check, `{}`)
	wantResult(t, got, true, "do not reach 1 changed file(s)", "- P/New.lean\n", advice)
	if strings.Contains(got.Content, "succeeded") {
		t.Errorf("reads as a success:\n%s", got.Content)
	}
	wantResult(t, tooltest.Call(t, check, advice), true, "P/New.lean:1:9: error: Unknown identifier")

	// Once built by name, the module is up to date, but still no part of the project.
	writeFiles(t, ws.ProjectDir(), map[string]string{"P/New.lean": "def n := 1\n"})
	if report := must(Build(t.Context(), ws, opts, "P", "P/New.lean")); !report.Clean() {
		t.Errorf("built by name:\n%s", report)
	}
	want := &Report{Outcome: Incomplete, Unbuilt: []string{"P/New.lean"}}
	if diff := cmp.Diff(want, must(Build(t.Context(), ws, opts))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEachFileIsCheckedByItsOwnPackage(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "lake")
	ws := newWorkspace(t, map[string]string{
		"lakefile.toml": lakefile, "P.lean": "def n : Nat := sorry\n",
		"extra/lakefile.toml": "name = \"extra\"\ndefaultTargets = [\"E\"]\n[[lean_lib]]\nname = \"E\"\n[[require]]\nname = \"p\"\npath = \"..\"\n",
		"extra/E.lean":        "import P\ndef m : Nat := n + sorry\n", "extra/E/Gödel's.lean": "def g := nope\n",
	})
	changed := []string{"my proj/extra/E.lean"}
	opts := Options{Changed: func(context.Context) ([]string, error) { return changed, nil }}
	const want = "Build succeeded with 2 warning(s):\n\nP.lean:1:4: warning: declaration uses `sorry`\n\nextra/E.lean:2:4: warning: declaration uses `sorry`"
	if diff := cmp.Diff(want, must(Build(t.Context(), ws, opts)).String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	changed = append(changed, "my proj/extra/E/Gödel's.lean")
	const advice = `{"targets":["extra/E/Gödel's.lean"]}`
	wantResult(t, tooltest.Call(t, Check(ws, opts), `{}`), true, "do not reach 1 changed file(s)", advice)
	wantResult(t, tooltest.Call(t, Check(ws, opts), advice), true, "\nextra/E/Gödel's.lean:1:9: error: Unknown identifier", "package in extra,")
}

func TestAFilesPackageHasTheNearestLakefile(t *testing.T) {
	ws := newWorkspace(t, map[string]string{
		"lakefile.toml": "", "extra/lakefile.lean": "", "extra/.lake/packages/dep/lakefile.toml": "", "../beside/lakefile.toml": "",
	})
	for file, want := range map[string]string{
		"my proj/A/B.lean": "my proj", "my proj/extra/A/B.lean": "my proj/extra", "my proj/extra/.lake/packages/dep/D.lean": "my proj/extra",
		"beside/A.lean": "beside", "Stray.lean": "my proj", "../A.lean": "my proj",
	} {
		if got := PackageOf(ws, file).Project; got != want {
			t.Errorf("%s belongs to %q", file, got)
		}
	}
}

func TestASorryOutOfLakesArtifactCacheIsShown(t *testing.T) {
	sandboxtest.Need(t, "lake")
	ws := newWorkspace(t, map[string]string{"lakefile.toml": "enableArtifactCache = true\n" + lakefile})
	opts := Options{Changed: func(context.Context) ([]string, error) { return []string{"my proj/P.lean"}, nil }}
	const sorry = "Build succeeded with 1 warning(s):\n\nP.lean:1:4: warning: declaration uses `sorry`"
	for i, step := range []struct{ value, want string }{{"sorry", sorry}, {"1", "Build succeeded, no warnings."}, {"sorry", sorry}} {
		writeFiles(t, ws.ProjectDir(), map[string]string{"P.lean": "def n : Nat := " + step.value + "\n"})
		if diff := cmp.Diff(step.want, must(Build(t.Context(), ws, opts)).String()); diff != "" {
			t.Errorf("build %d (-want +got):\n%s", i, diff)
		}
	}
}

func TestCheckNamesWhatLeanDoesNotWarnOf(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "lake")
	ws := newWorkspace(t, map[string]string{
		"lakefile.toml": "enableArtifactCache = true\n" + lakefile,
		"P/Module.lean": "module\nset_option warn.sorry false\npublic theorem hidden : False := sorry\n",
		"P.lean": `import P.Module
axiom cheat : False
theorem fast : 10 * 10 = 100 := by native_decide
def loud : Fin 2 := ⟨1, by sorry⟩
set_option warn.sorry false
private def quiet (n : Nat) : Nat := go n where
  go (_ : Nat) : Nat := sorry
`,
	})
	want := []string{
		"P.lean:4:4: warning: declaration uses `sorry`",
		"P.lean:6:12: warning: declaration uses `sorry`: `quiet`",
		"P/Module.lean:3:15: warning: declaration uses `sorry`: `hidden`",
		"P.lean:2:6: warning: `cheat` is an axiom",
		"P.lean:3:8: warning: `fast` rests on an axiom that trusts compiled code, as native_decide and bv_decide do",
	}
	check := func(when string) {
		report := must(Build(t.Context(), ws, Options{}))
		if diff := cmp.Diff("Build succeeded with 5 warning(s):\n\n"+strings.Join(want, "\n\n"), report.String()); diff != "" || report.Axioms != 2 {
			t.Errorf("%s, %d axioms (-want +got):\n%s", when, report.Axioms, diff)
		}
	}
	check("built")
	check("up to date")

	noError(t, os.RemoveAll(filepath.Join(ws.ProjectDir(), ".lake/build")))
	must(ws.Box.Run(t.Context(), sandbox.Command{Args: []string{"lake", "build"}, Dir: ws.ProjectDir()}))
	want[0] += ": `loud`" // the cache has not kept Lean's own warning
	check("restored by a command")
	check("restored earlier")
}

func TestAStoppedBuildIsNoSuccess(t *testing.T) {
	sandboxtest.Need(t, "lake")
	ws := newWorkspace(t, map[string]string{
		"lakefile.toml": lakefile,
		"P.lean":        "#eval do IO.FS.writeFile \"started\" \"\"; IO.sleep 3600000\n",
	})
	ctx, abort := context.WithTimeout(t.Context(), 5*time.Minute)
	defer abort()
	go func() {
		defer abort()
		for ctx.Err() == nil && !exists(ws.ProjectDir(), "started") {
			time.Sleep(20 * time.Millisecond)
		}
	}()
	wantResult(t, tooltest.CallContext(ctx, t, Check(ws, Options{}), `{}`), true, "An abort stopped the build")

	for _, timeout := range []time.Duration{time.Nanosecond, time.Second} {
		wantResult(t, tooltest.Call(t, Check(ws, Options{Timeout: timeout}), `{}`), true, "A timeout stopped the build")
	}
}

func exists(elem ...string) bool {
	_, err := os.Lstat(filepath.Join(elem...))
	return err == nil
}

func TestCheckSaysInOneLineWhyItCannotBuild(t *testing.T) {
	noLake := newWorkspace(t, map[string]string{"lakefile.toml": lakefile})
	noLake.Box = must(sandbox.New(sandbox.None(), sandbox.Options{Environ: []string{"PATH=" + t.TempDir()}})).
		Box(sandbox.Mounts{Dir: noLake.Root, Scratch: t.TempDir()})
	noLakefile := newWorkspace(t, map[string]string{"P.lean": ""})

	for want, got := range map[string]tool.Result{
		"lake is not on the PATH":           tooltest.Call(t, Check(noLake, Options{}), `{}`),
		"no lakefile.toml or lakefile.lean": tooltest.Call(t, Check(noLakefile, Options{}), `{}`),
	} {
		wantResult(t, got, true, want)
		if strings.Contains(got.Content, "\n") {
			t.Errorf("more than one line:\n%s", got.Content)
		}
	}
}

func TestBuildRefusesToGuessWhatChanged(t *testing.T) {
	sandboxtest.Need(t, "lake")
	broken := errors.New("no index")
	opts := Options{Changed: func(context.Context) ([]string, error) { return nil, broken }}
	if _, err := Build(t.Context(), newWorkspace(t, map[string]string{"lakefile.toml": lakefile}), opts); !errors.Is(err, broken) {
		t.Errorf("err = %v", err)
	}
}

func TestTargetsAreNeverOptions(t *testing.T) {
	for _, target := range []string{"", "--wfail", " a", "a\x00", "a\n", strings.Repeat("a", 257)} {
		if _, err := Build(t.Context(), nil, Options{}, "P", target); err == nil || !strings.Contains(err.Error(), "is not a target") {
			t.Errorf("%q: err = %v", target, err)
		}
	}
}

func TestCheckNeedsASandbox(t *testing.T) {
	for _, ws := range []*repo.Workspace{nil, {Root: t.TempDir()}} {
		if check := Check(ws, Options{}); check.Err() == nil || check.IsReadOnly() {
			t.Errorf("Err = %v, IsReadOnly = %t", check.Err(), check.IsReadOnly())
		}
	}
}

func TestProgressLeavesOutWhatIsOnlyVerbose(t *testing.T) {
	var shown strings.Builder
	p := newLogParser(nil)
	p.progress = &shown
	_, _ = p.Write([]byte("✔ [0/3] Ran job computation\nℹ [1/3] Replayed A\ntrace: .> lean A.lean\nℹ [2/3] Built B (1s)\n✖ [3/3] Building C\nerror: C.lean:1:0: no\n"))
	if want := "ℹ [2/3] Built B (1s)\n✖ [3/3] Building C\nerror: C.lean:1:0: no\n"; shown.String() != want {
		t.Errorf("shown %q, want %q", shown.String(), want)
	}
}
