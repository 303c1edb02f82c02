package claims

import "testing"

func TestTextIsHeldOnlyWhenBuildCodeCanWrite(t *testing.T) {
	const eval, write = "#eval f 1", `def save := IO.FS.writeFile "a" ""`
	for _, c := range []struct {
		name, a, b  string
		imports, ok bool
	}{
		{name: "reading", a: eval, b: "def load := IO.FS.readFile", imports: true, ok: true},
		{name: "writing that no #eval imports", a: eval, b: write, ok: true},
		{name: "writing that an #eval imports", a: eval, b: write, imports: true},
		{name: "an opened namespace", a: eval, b: "open IO.FS", imports: true},
		{name: "writing beside an #eval", b: write + "\n#eval save"},
		{name: "writing, and an elaborator anywhere", a: `elab "go" : command => run`, b: write},
	} {
		before, after := NewSnapshot(), NewSnapshot()
		before.Files["A"] = &File{Path: "A", Blob: "1", Code: newSource(c.a).findCode()}
		after.Files["A"] = &File{Path: "A", Blob: "2", Code: newSource(c.a).findCode(), Unexplained: []int{1}}
		after.Files["B"] = &File{Path: "B", Blob: "3", Code: newSource(c.b).findCode()}
		if c.imports {
			after.Files["A"].Imports = []string{"B"}
		}
		if l := Judge(Case{Change: Change{before, after}}); l.Passed() != c.ok {
			t.Errorf("%s: got the violations %+v, want to pass: %v", c.name, l.Violations, c.ok)
		}
	}
}
