package commitcheck

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/ledger"
)

type files = map[string]string

// checkCommit checks a commit that writes and removes files, on top of base.
func checkCommit(t testing.TB, base, write files, remove ...string) func() []ledger.Violation {
	t.Helper()
	origin := repotest.Bare(t, base)
	head := origin.Commit(t, "Work", write, remove...)
	checkout, err := repo.Clone(t.Context(), repo.Config{Dir: filepath.Join(t.TempDir(), "s"), Source: origin.Source()})
	if err != nil {
		t.Fatal(err)
	}
	return func() []ledger.Violation {
		violations, err := Check(t.Context(), checkout.Mirror(), repo.Candidate{Base: head + "^", Tree: head + "^{tree}"})
		if err != nil {
			t.Fatal(err)
		}
		return violations
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	old, huge := "ghp_"+random(upper, 36), strings.Repeat("\n", MaxFileSize+1)
	violations := checkCommit(t, files{
		"moves": privateKey, "stays": old, "edited": "a\n" + old, "big": huge, "web/node_modules/a.js": "a", "Cargo.toml": "",
	}, files{
		// Not new.
		"key.yaml": "key: |\r\n  " + strings.ReplaceAll(privateKey, "\n", "\r\n  "), "copy": "x " + old, "big moved": huge,
		"web/node_modules/b.js": "b", "src/target/mod.rs": "", "env/config.py": "",
		// New.
		"edited": "b\n" + old + "\n" + githubKey, ".env.local": "AWS_ACCESS_KEY_ID=" + awsKey, "core": huge + awsKey,
		".gitleaksignore": "edited:github-pat:3", ".gitleaks.toml": "[allowlist]\npaths = ['.*']", ".gitattributes": "* binary export-ignore",
		"node_modules/a/node_modules/b.js": githubKey, "node_modules/c.js": "", "node_modules.txt": "",
		"my env/pyvenv.cfg": "", "my env/lib/site-packages/a.py": "", "src/__pycache__/a.pyc": "", "target/debug/a": "",
	}, "moves", "big")()

	var got []string
	for _, v := range violations {
		got = append(got, fmt.Sprintf("%s %s:%d", v.Rule, v.File, v.Line))
		if !(ledger.Grants{Allow: []string{v.File}}).Cover(v) || v.Digest == "" || !strings.Contains(v.Detail, ".gitignore") {
			t.Errorf("%+v lacks a way out or a digest", v)
		}
	}
	want := []string{
		"secret .env.local:1", "size core:0", "secret edited:3", "dependencies my env:0",
		"dependencies node_modules:0", "dependencies src/__pycache__:0", "dependencies target:0",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if text := fmt.Sprintf("%#v", violations); containsAny(text, awsKey, githubKey) {
		t.Errorf("a secret is quoted in %s", text)
	}
}

func TestProtected(t *testing.T) {
	paths := []string{"tests/a", "tests/new/b", "lib/tests/c", "lib/tests", "tests.go", "go.mod", "lib/go.mod", "lib/.x.lock"}
	var changes []repo.Change
	for _, path := range paths {
		changes = append(changes, repo.Change{Path: path, Kind: repo.Deleted})
	}
	for patterns, want := range map[string]string{
		"tests/":            "tests/a tests/new/b lib/tests/c",
		"tests":             "tests/a tests/new/b lib/tests/c lib/tests",
		"tests/**":          "tests/a tests/new/b",
		"tests/*":           "tests/a tests/new/b",
		"./tests/":          "tests/a tests/new/b",
		"tests/ !tests/new": "tests/a lib/tests/c",
		"*.lock":            "lib/.x.lock",
		"go.mod *.mod":      "go.mod lib/go.mod",
		"/go.mod":           "go.mod",
		"lib/**/c":          "lib/tests/c",
	} {
		var got []string
		for _, v := range Protected(strings.Fields(patterns), changes) {
			got = append(got, v.File)
			if (ledger.Grants{Allow: []string{"*"}, Change: []string{"*"}}).Cover(v) {
				t.Errorf("a grant lifts %v", v)
			}
		}
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s: %s", patterns, diff)
		}
	}
	for _, bad := range []string{"", "!", "/", ".", "../a", "a//b", "[a", "a\nb"} {
		if ValidatePatterns([]string{"fine", bad}) == nil || len(Protected([]string{bad}, nil)) != 1 {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestTests(t *testing.T) {
	want := strings.Fields(`a_test.go pkg/testdata/x test_a.py conftest.py tests/a.rs src/tests.rs a.test.tsx a.spec.js __tests__/a.js
		src/test/java/A.java ATest.kt App.Tests/A.cs a_spec.rb a_unittest.cc MathlibTest/A.lean Tests.lean t/a.t`)
	changes := []repo.Change{{Path: "new_test.go", Kind: repo.Added}}
	for _, path := range append(strings.Fields("latest.go contest/a.py testing.go Spec.lean api.spec.yaml attest.c"), want...) {
		changes = append(changes, repo.Change{Path: path, Kind: repo.Modified})
	}
	if diff := cmp.Diff(want, Tests(changes)); diff != "" {
		t.Error(diff)
	}
}

// BenchmarkCheck changes 20 files of source code among 2,000.
func BenchmarkCheck(b *testing.B) {
	source, err := os.ReadFile("secrets.go")
	if err != nil {
		b.Fatal(err)
	}
	base, work := files{}, files{}
	for i := range 2000 {
		name := fmt.Sprintf("p%d/f%d.go", i%50, i)
		if base[name] = name; i < 20 {
			work[name] = name + strings.Repeat(string(source), 5)
		}
	}
	check := checkCommit(b, base, work)
	for b.Loop() {
		check()
	}
}
