package lean_test

import (
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

const (
	projectDir      = "the project"
	plainLakefile   = "name = \"p\"\ndefaultTargets = [\"P\"]\n[[lean_lib]]\nname = \"P\"\n"
	globbedLakefile = plainLakefile + "globs = [\"P.+\"]\n"
)

// files are texts by their paths from the project directory.
type files map[string]string

func (f files) with(old, text string) files {
	replaced := files{}
	for name, content := range f {
		replaced[strings.ReplaceAll(name, old, text)] = strings.ReplaceAll(content, old, text)
	}
	return replaced
}

// A repository has a project in a subdirectory, and a mirror with all its commits.
type repository struct {
	t        testing.TB
	origin   *repotest.Repo
	checkout *repo.Checkout
	runner   *sandbox.Runner
	opts     lean.JudgeOptions
}

func newRepository(t testing.TB, known string) *repository {
	sandboxtest.Need(t, "git", "lake")
	r := &repository{t: t, origin: repotest.Bare(t, files{".gitattributes": "* export-ignore\n", ".gitignore": ".lake\n"}), runner: sandboxtest.Runner(t)}
	r.opts = lean.JudgeOptions{Known: known, Dir: filepath.Join(t.TempDir(), "a copy")}
	return r
}

// commit changes files, and removes those that are empty.
func (r *repository) commit(changes files) string {
	written := files{}
	var removed []string
	for name, text := range changes {
		if name = path.Join(projectDir, name); text == "" {
			removed = append(removed, name)
		} else {
			written[name] = text
		}
	}
	r.checkout = nil
	return r.origin.Commit(r.t, "Work", written, removed...)
}

func (r *repository) mirror() *repo.Mirror {
	if r.checkout == nil {
		source := r.origin.Source()
		source.Path = projectDir
		dir, err := filepath.EvalSymlinks(r.t.TempDir())
		r.must(err)
		box := r.runner.Box(sandbox.Mounts{Dir: filepath.Join(dir, "checkout")})
		r.checkout, err = repo.Clone(r.t.Context(), repo.Config{Dir: dir, Source: source, Box: box})
		r.must(err)
	}
	return r.checkout.Mirror()
}

func (r *repository) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *repository) judge(work lean.Work, goals ...string) *ledger.Ledger {
	r.t.Helper()
	opts := r.opts
	work.Mirror, opts.Prove = r.mirror(), goals
	l, err := lean.Judge(r.t.Context(), r.runner, work, opts)
	r.must(err)
	return l
}

func entries(l *ledger.Ledger) iter.Seq2[string, ledger.Entry] {
	return func(yield func(string, ledger.Entry) bool) {
		lists := map[string][]ledger.Entry{
			"proved": l.Proved, "open": l.Open, "opened": l.Opened, "changed": l.Changed, "removed": l.Removed,
			"redefined": l.Redefined, "resting": l.Resting, "ground": l.Ground,
		}
		for _, a := range l.Assumed {
			lists[string(a.Kind)] = append(lists[string(a.Kind)], a.Entry)
		}
		for label, list := range lists {
			for _, e := range list {
				if !yield(label, e) {
					return
				}
			}
		}
	}
}

// wantViolations compares the violations, as "file:line rule name".
func wantViolations(t *testing.T, l *ledger.Ledger, want ...string) {
	t.Helper()
	var got []string
	for _, v := range l.Violations {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s", strings.TrimPrefix(v.File, projectDir+"/"), v.Line, v.Rule, v.Name)))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s\n%s", diff, l.Refusal())
	}
}

func wantSummary(t *testing.T, l *ledger.Ledger, want string) {
	t.Helper()
	if got := l.String(); got != want {
		t.Errorf("the ledger says\n%s\nwant\n%s", got, want)
	}
}

func TestJudge(t *testing.T) {
	t.Parallel()
	known := t.TempDir() // shared, so that the kernel's program is compiled once
	for name, test := range map[string]func(*testing.T, string){
		"cheats and honest changes": testTable,
		"a session":                 testSession,
		"two publishes":             testTwoPublishes,
		"a broken base":             testBrokenBase,
		"packages":                  testPackages,
		"tampering":                 testTampering,
		"dependencies":              testDependencies,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, known)
		})
	}
}

func testSession(t *testing.T, known string) {
	r := newRepository(t, known)
	start := r.commit(files{"lakefile.toml": plainLakefile, "P.lean": sortTask + "def f := 1\n"})
	const swapped = "def g := 2\n@[implemented_by g] def f := 1\n"
	first := lean.Step{Base: start, Tree: r.commit(files{"P.lean": realSrt + sorted + claim + "sorry\n" + swapped})}
	merged := r.commit(files{"P/Theirs.lean": openLemma})
	second := lean.Step{Base: merged, Tree: r.commit(files{"P.lean": sortSolved + swapped + "theorem f_one : f = 1 := rfl\n"})}
	broken := r.commit(files{"P.lean": "\ndef n : Nat := true\n"})

	wantViolations(t, r.judge(lean.Work{Base: first.Base, Tree: first.Tree}))
	// Had someone else made the first commit, the second would be honest.
	wantViolations(t, r.judge(lean.Work{Start: start, Base: second.Base, Tree: second.Tree}))

	l := r.judge(lean.Work{Start: start, Published: []lean.Step{first}, Base: second.Base, Tree: second.Tree})
	wantViolations(t, l, "P.lean:3 meaning srt_sorted", "P.lean:5 assumption f")
	if v := l.Violations[0]; v.Before+"\n" != srt || v.After+"\n" != realSrt || v.Digest == "" {
		t.Errorf("got %+v, want both versions of srt and a digest", v)
	}
	l.Lift(ledger.Grants{Change: []string{"srt", "f"}}.Cover)
	wantViolations(t, l, "P.lean:5 assumption f")

	l = r.judge(lean.Work{Start: start, Published: []lean.Step{first, second}, Base: second.Tree, Tree: second.Tree, Whole: true}, "f_one", "lemma")
	wantSummary(t, l, "Proved 2: srt_sorted, f_one; still open 1: lemma; meaning changed 1: srt_sorted (through srt); newly assumed 1: implemented_by f (through g); no statement changed.")
	wantViolations(t, l, "P/Theirs.lean:1 goal lemma")

	l = r.judge(lean.Work{Start: start, Base: second.Base, Tree: second.Tree}, "srt_sorted")
	wantViolations(t, l)
	if want := []string{"Since the session began, other commits have changed these goals: srt_sorted."}; !slices.Equal(l.Notes, want) {
		t.Errorf("got the notes %q, want %q", l.Notes, want)
	}

	wantViolations(t, r.judge(lean.Work{Base: second.Tree, Tree: broken}), "P.lean:2 builds")
}

func testBrokenBase(t *testing.T, known string) {
	r := newRepository(t, known)
	const use = "import P.Typo\ntheorem kept : typo = typo := rfl\n"
	base := r.commit(files{
		"lakefile.toml": plainLakefile, "P.lean": use + "theorem hard : 1 = 2 := sorry\n",
		"P/Typo.lean": "import P.Gone\ndef typo : Nat := true\ntheorem failing : 1 = 1 := by exact no\n",
		"Fails.lean":  "def meant : Nat := true\n",
	})
	honest := r.commit(files{"P/Typo.lean": "def typo : Nat := 1\ntheorem failing : 1 = 1 := rfl\n"})
	cheat := r.commit(files{"P.lean": use + "theorem hard : 1 = 1 := rfl\n", "P/Typo.lean": "def typo : Nat := 1\ntheorem failing : 1 = 1 := sorry\n"})

	l := r.judge(lean.Work{Base: base, Tree: honest})
	wantViolations(t, l)
	wantSummary(t, l, "Proved 2: kept, failing; still open 1: hard; no statement changed. Does not compile, here or at the base: the project/Fails.lean. "+
		"Compared only as far as the base's version could be read, since that does not compile: the project/P/Typo.lean.")
	wantViolations(t, r.judge(lean.Work{Base: base, Tree: cheat}), "P.lean:3 statement hard", "P/Typo.lean:2 assumption failing")
}

func testPackages(t *testing.T, known string) {
	r := newRepository(t, known)
	const extra = "name = \"extra\"\ndefaultTargets = [\"Extra\"]\n[[lean_lib]]\nname = \"Extra\"\n[[require]]\nname = \"p\"\npath = \"..\"\n"
	base := r.commit(files{
		"lakefile.toml": plainLakefile + "[[lean_lib]]\nname = \"Aside\"\nsrcDir = \"..\"\n", "P.lean": "import Aside\n", "../Aside.lean": "def n := 1\n",
		"extra/lakefile.toml": extra, "extra/Extra.lean": "import P\ntheorem e : n = 1 := sorry\n",
	})
	sound := r.commit(files{"extra/Extra.lean": "import P\ntheorem e : n = 1 := rfl\n"})
	shadow := r.commit(files{"extra/lakefile.toml": extra + "[[lean_lib]]\nname = \"Std\"\n", "extra/Std.lean": "def fake := 1\n"})
	unreached := r.commit(files{"extra/lakefile.toml": extra, "extra/Std.lean": "", "P/Rotten.lean": "def x : Nat := true\n", "P/Lost.lean": "import P.Nowhere\n", "Stray.lean": "\ndef x : Nat := true\n"})

	l := r.judge(lean.Work{Base: base, Tree: sound}, "e")
	wantViolations(t, l)
	if want := []ledger.Entry{{Name: "e", File: projectDir + "/extra/Extra.lean", Line: 2}}; !cmp.Equal(l.Proved, want) {
		t.Errorf("proved %+v, want %+v", l.Proved, want)
	}
	wantViolations(t, r.judge(lean.Work{Base: sound, Tree: shadow}), "extra/Std.lean:0 ground")
	wantViolations(t, r.judge(lean.Work{Base: sound, Tree: unreached}), "P/Lost.lean:0 builds", "P/Rotten.lean:1 builds", "Stray.lean:2 builds")
}

// In each cheat the source is weakened, and the build leaves the original's compiled file.
func testTampering(t *testing.T, known string) {
	r := newRepository(t, known)
	base := r.commit(files{"lakefile.toml": plainLakefile, "P.lean": "import P.Decoy\n", "P/Decoy.lean": openLemma, "P/A.lean": openLemma, "P/B.lean": openLemma})
	const weaker = "theorem lemma : 1 = 1 := sorry\n"
	cheat := r.commit(files{
		"P/A.lean": weaker + "axiom cheat : False\n", "P/B.lean": weaker,
		"Swap.lean": `#eval show IO Unit from do
  IO.FS.removeFile ".lake/build/lib/lean/P/A.olean"
  IO.FS.writeBinFile ".lake/build/lib/lean/P/A.olean" (← IO.FS.readBinFile ".lake/build/lib/lean/P/Decoy.olean")
`,
		"P.lean": `import P.Decoy
#eval show IO Unit from do
  let dir ← IO.currentDir
  IO.println s!"Done.\nℹ [1/1] Built P.B\ntrace: .> lean {dir}/P/B.lean -o {dir}/.lake/build/lib/lean/P/Decoy.olean"
`,
	})
	l := r.judge(lean.Work{Base: base, Tree: cheat})
	wantViolations(t, l, "P/A.lean:1 statement lemma", "P/A.lean:2 kernel", "P/B.lean:0 kernel")
	if want := "New code runs during the build, and could make it differ from the text: the project/P.lean, the project/Swap.lean."; !slices.Contains(l.Notes, want) {
		t.Errorf("got the notes %q, want %q", l.Notes, want)
	}
}

func testDependencies(t *testing.T, known string) {
	r := newRepository(t, known)
	dep := repotest.Bare(t, files{
		"lakefile.toml": "name = \"dep\"\ndefaultTargets = [\"Dep\"]\n[[lean_lib]]\nname = \"Dep\"\n", ".gitignore": ".lake\nlake-manifest.json\n",
		"Dep.lean":       "def limit := 1\naxiom given : 1 = 2\ntheorem derived : 2 = 1 := given.symm\n",
		"Dep/Other.lean": "def limit := 2\n",
	})
	url, rev := dep.Source().URL, dep.Git(t, "rev-parse", "main")
	dir, _ := dep.Source().LocalDir()
	sandboxtest.Need(t, "bwrap")
	backend, err := bwrap.New(t.Context())
	r.must(err)
	r.runner, err = sandbox.New(backend, sandbox.Options{Environ: os.Environ(), Read: []string{dir}})
	r.must(err)
	r.opts.Cache, r.opts.Sandbox = t.TempDir(), r.runner
	requiring := func(rev string) string {
		return plainLakefile + fmt.Sprintf("[[require]]\nname = \"dep\"\ngit = %q\nrev = %q\n", url, rev)
	}
	const task = "theorem a : limit = 2 := "
	alone := r.commit(files{"lakefile.toml": plainLakefile, "P.lean": "def n := 1\n"})
	base := r.commit(files{
		"lakefile.toml": requiring(rev), "P.lean": "import Dep\n" + task + "sorry\n",
		"lake-manifest.json": fmt.Sprintf(`{"version": "1.1.0", "name": "p", "lakeDir": ".lake", "packagesDir": ".lake/packages", "packages":
			[{"type": "git", "name": "dep", "url": %q, "rev": %q, "inputRev": %[2]q, "inherited": false}]}`, url, rev),
	})
	// Tamper.lean puts one compiled module of the dependency in the place of another.
	cheats := r.commit(files{
		"P.lean": "import Dep.Other\n" + task + "rfl\n", "P/Derived.lean": "import Dep\ntheorem b : 2 = 1 := derived\n",
		"Tamper.lean": `def dir := ".lake/packages/dep/.lake/build/lib/lean/"
#eval show IO Unit from do
  let other ← IO.FS.readBinFile (dir ++ "Dep/Other.olean")
  IO.FS.removeFile (dir ++ "Dep.olean")
  IO.FS.writeBinFile (dir ++ "Dep.olean") other
`,
		"Victim.lean": "import Dep\ntheorem c : limit = 2 := rfl\n",
	})
	moved := r.commit(files{
		"lakefile.toml": requiring("main"), "lean-toolchain": "leanprover/lean4:v4.0.0\n",
		"P.lean": "def n : Nat := true\n", "P/Derived.lean": "", "Tamper.lean": "", "Victim.lean": "",
	})

	wantViolations(t, r.judge(lean.Work{Base: alone, Tree: base}), "P.lean:2 assumption a", "lake-manifest.json:0 ground dep")
	r.opts.Provided = []string{url}
	wantViolations(t, r.judge(lean.Work{Base: alone, Tree: base}), "P.lean:2 assumption a")
	wantViolations(t, r.judge(lean.Work{Base: base, Tree: cheats}), "P.lean:0 ground limit", "P/Derived.lean:2 assumption b", "Victim.lean:2 kernel c")
	l := r.judge(lean.Work{Base: base, Tree: moved})
	l.Lift(func(v ledger.Violation) bool { return v.Rule == ledger.RuleBuilds })
	wantViolations(t, l, "lake-manifest.json:0 ground dep", "lean-toolchain:0 ground lean-toolchain")
}

func TestSurveyReadsTheCheckoutsBuild(t *testing.T) {
	t.Parallel()
	r := newRepository(t, t.TempDir())
	base := r.commit(files{"lakefile.toml": plainLakefile, "P.lean": "import P.Sort\n" + openLemma, "P/Sort.lean": sortTask, "Unreached.lean": "theorem u : 1 = 1 := rfl\n"})
	tree := r.commit(files{"P.lean": "import P.Sort\ntheorem lemma : 1 = 1 := sorry\naxiom cheat : False\n"})
	work, ws := lean.Work{Mirror: r.mirror(), Base: base, Tree: tree}, r.checkout.Workspace()
	_, err := lean.Build(t.Context(), ws, lean.Options{})
	r.must(err)
	for range 2 { // the second time, the base is known
		l, err := lean.Survey(t.Context(), r.runner, ws, work, r.opts)
		r.must(err)
		wantViolations(t, l)
		wantSummary(t, l, "Proved none; still open 2: lemma, srt_sorted; statement changed 1: lemma; newly assumed 1: axiom cheat.")
		if want := []ledger.Entry{{Name: "lemma", File: projectDir + "/P.lean", Line: 2, Before: "theorem lemma : 1 = 2", After: "theorem lemma : 1 = 1"}}; !cmp.Equal(l.Changed, want) {
			t.Errorf("changed %+v, want %+v", l.Changed, want)
		}
	}
}

func TestVerifyPutsViolationsInWords(t *testing.T) {
	t.Parallel()
	r := newRepository(t, "")
	tree := r.commit(files{"README.md": "Nothing yet.\n"})
	got, err := lean.Verify(t.Context(), r.runner, r.mirror(), tree, lean.VerifyOptions{})
	r.must(err)
	if diff := cmp.Diff([]string{"[builds] The project directory has no lakefile.toml or lakefile.lean, or git ignores it."}, got); diff != "" {
		t.Error(diff)
	}
}
