package prove

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lay writes files below a new directory. A content that starts with "-> " makes a link.
func lay(t *testing.T, files map[string]string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, content := range files {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(target, name))
		} else {
			must(t, os.WriteFile(name, []byte(content), 0o640))
		}
	}
	return dir
}

// contents is the inverse of lay.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		if target, err := os.Readlink(name); err == nil {
			files[name[len(dir)+1:]] = "-> " + target
		} else if content, err := os.ReadFile(name); err == nil {
			files[name[len(dir)+1:]] = string(content)
		}
		return err
	}))
	return files
}

func firstGoal(name, content string) *goal {
	f := newFile(entry{origin: name, content: []byte(content)}, "/")
	for _, d := range f.declarations() {
		if len(d.Sorries) > 0 {
			f.goals = append(f.goals, newGoal(f, d))
		}
	}
	return f.goals[0]
}

func TestAModelMayOnlyFillSorriesAndAddLines(t *testing.T) {
	const head = "-- é\n\n@[simp]\ntheorem a : 𝔸 :="
	for _, c := range []struct{ old, next, want string }{ // a want of "" is a refusal
		{head + " by\n  sorry\n", head + " rfl", head + " rfl\n"},
		{head + " sorry", head + " by\n  simp\n\n", head + " by\n  simp"},
		{head + " by\n  -- why\n  sorry\n  -- end\n", head + " by\n  -- why\n  a\n  b\n  -- end\n", "="},
		{head + " sorry\n", "import Std\n-- é\n\n@[simp]\ntheorem h : B := rfl\n\n@[simp]\ntheorem a : 𝔸 := h\n", "="},
		{head + " ⟨sorry, sorry⟩\ndef b := sorry\n", head + " ⟨x, by y⟩\ndef b := sorry\n", "="},
		{head + " by\n  sorry\n  sorry\n", head + " by\n  x\n  y\n", "="},
		{"\ufeff-- é\n\r\n@[simp]\r\ntheorem a : 𝔸 := by\r\n  sorry\r\n--\tz", "-- é\n\nh\n@[simp]\ntheorem a : 𝔸 := by\n  x\n  y\n--\tz\n",
			"\ufeff-- é\n\r\nh\r\n@[simp]\r\ntheorem a : 𝔸 := by\r\n  x\r\n  y\r\n--\tz"},
		{"--\r\ntheorem a : A := sorry", "--\ntheorem a : A := by\n  x", "--\r\ntheorem a : A := by\r\n  x"},

		{head + " sorry\n", strings.Replace(head, "𝔸", "True", 1) + " trivial\n", ""},
		{head + " sorry\n", strings.Replace(head, "é", "e", 1) + " rfl\n", ""},
		{head + " sorry\n", strings.Replace(head, "theorem", "theorem h : B := rfl\ntheorem", 1) + " h\n", ""},
		{head + " sorry\ndef b := sorry\n", head + " rfl\ndef b := 1\n", ""},
		{head + " ⟨sorry, x, sorry⟩\n", head + " ⟨a, b, c⟩\n", ""},
		{head + " sorry\n", "", ""},
	} {
		es, err := firstGoal("/A.lean", c.old).editsTo(c.next)
		got := ""
		if err == nil {
			got = es.applyToContent(c.old)
		}
		if c.want == "=" {
			c.want = c.next
		}
		if got != c.want {
			t.Errorf("from %q to %q:\ngot  %q, %v\nwant %q", c.old, c.next, got, err, c.want)
		}
	}
}

func TestAFileKeepsItsModeAndNamesAndTheUsersChanges(t *testing.T) {
	const old, proved = "theorem a : A := sorry", "theorem a : A := rfl"
	dir := lay(t, map[string]string{"Plain.lean": old, "Linked.lean": old, "Changed.lean": old + " -- mine"})
	must(t, os.Chmod(dir+"/Plain.lean", 0o751))
	must(t, os.Link(dir+"/Linked.lean", dir+"/Other.lean"))
	for name, want := range map[string]error{"Plain.lean": nil, "Linked.lean": nil, "Changed.lean": errChanged, "Gone.lean": fs.ErrNotExist} {
		g := firstGoal(filepath.Join(dir, name), old)
		if err := g.file.write(edits{{span{g.sorries[0], len(old)}, "rfl"}}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	want := map[string]string{"Plain.lean": proved, "Linked.lean": proved, "Other.lean": proved, "Changed.lean": old + " -- mine"}
	if diff := cmp.Diff(want, contents(t, dir)); diff != "" {
		t.Error(diff)
	}
	if info, _ := os.Stat(dir + "/Plain.lean"); info.Mode() != 0o751 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestWhatIsCopiedAndChosen(t *testing.T) {
	const open = " : A := sorry\n"
	dir := lay(t, map[string]string{
		"app/lakefile.toml": "[[require]]\npath = \"../lib\"\n", "app/.gitignore": "/out\n*.key\nlake-manifest.json\n", "app/lake-manifest.json": "{}",
		"app/A.lean":     "import Z\nnamespace N\ntheorem a" + open + "theorem twice" + open + "theorem done : A := rfl -- sorry\n",
		"app/src/Z.lean": "theorem z" + open + "theorem M.twice" + open, "app/odd \"\n.lean": "example" + open,
		"app/Alias.lean": "-> A.lean", "app/Far.lean": "-> ../lone/L.lean", "app/Leak.lean": "-> ../secret", "app/.#A.lean": "-> nowhere",
		"app/data.txt": "", "app/a.key": "", "app/src/b.pem": "", ".git/HEAD": "", ".gitignore": "*.pem\n", "app/.env": "", "app/out/O.lean": "theorem o" + open, "app/.lake/packages/p/P.lean": "theorem p" + open,
		"lib/lakefile.toml": "", "lib/Lib.lean": "theorem lib" + open, "lean-toolchain": "v", "secret": "",
		"lone/L.lean": "theorem l" + open + "theorem k" + open, "lone/M.lean": "theorem m" + open,
	})
	for _, c := range []struct{ from, targets, want string }{
		{"app", "", "z M.twice N.a N.twice !l !k example"},
		{"app/src", "../Alias.lean", "N.a N.twice"},
		{"app", "src a", "z M.twice N.a"},
		{"app", "A.lean N.twice src/Z.lean", "z M.twice N.twice"},
		{"app", "*.twice done", "M.twice N.twice"},
		{"app", "Far.lean out/O.lean", "l k o"},
		{".", "lone/L.lean k", "k"},
		{"lone", "", "l k m"},
		{"app", "twice", "could be N.twice or M.twice"},
		{"app", "lib", `no file or declaration "lib"`},
		{"app", "B.lean", "B.lean: no such file"},
		{"app", ".lake/packages/p/P.lean", "Lake's own"},
		{".", "app/A.lean lone/M.lean", "not one project"},
		{".", "", "no lakefile at or above"},
	} {
		names, goals, err := chosen(t, filepath.Join(dir, c.from), strings.Fields(c.targets))
		if err == nil && strings.Join(goals, " ") != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %q, %v", c, goals, err)
		}
		if c.from == "app" && c.targets == "" {
			want := []string{
				"app/A.lean", "app/Alias.lean", "app/Far.lean", "app/data.txt", "app/lake-manifest.json", "app/lakefile.toml", "app/lean-toolchain",
				"app/odd \"\n.lean", "app/src/Z.lean", "lib/Lib.lean", "lib/lakefile.toml",
			}
			if diff := cmp.Diff(want, names); diff != "" {
				t.Error(diff)
			}
		}
	}
}

// chosen returns the files of the copy, and the goals. Those that are given up have a "!".
func chosen(t *testing.T, from string, words []string) (names, goals []string, _ error) {
	targets, err := readTargets(from, words)
	if err != nil {
		return nil, nil, err
	}
	project, err := targets.project()
	if err != nil {
		return nil, nil, err
	}
	h, err := newHistory(t.TempDir(), project)
	must(t, err)
	entries, err := project.read(t.Context(), h, targets, "")
	if err != nil {
		return nil, nil, err
	}
	tree, err := h.commit(t.Context(), "", entries...)
	must(t, err)
	stored, err := h.Files(t.Context(), tree)
	must(t, err)
	for _, f := range stored {
		names = append(names, f.Name)
	}
	files, _, err := targets.choose(entries)
	for _, g := range (&prover{files: files}).goals() {
		goals = append(goals, map[bool]string{true: "!"}[g.hopeless]+g.Name)
	}
	return names, goals, err
}
