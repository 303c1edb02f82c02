package olean

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

const sample = `def big := 18446744073709551617
private def «a.b» := "né"
/-- A comment. -/
theorem hole.{u} (α : Sort u) (x : α) : x = x := sorry
`

func compileSample(t *testing.T) []byte {
	sandboxtest.Need(t, "lean")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "A.lean"), []byte(sample), 0o600); err != nil {
		t.Fatal(err)
	}
	if exit, err := sandboxtest.Box(t, dir).Run(t.Context(), sandbox.Command{Args: []string{"lean", "A.lean", "-o", "A.olean"}}); err != nil || exit.Code != 0 {
		t.Fatal(exit, err)
	}
	data, err := os.ReadFile(filepath.Join(dir, "A.olean"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRead(t *testing.T) {
	compiled := compileSample(t)
	m, err := Read(compiled)
	if err != nil {
		t.Fatal(err)
	}
	type summary struct {
		Line  int
		Kind  Kind
		Sorry bool
	}
	got := map[string]summary{}
	for _, c := range m.Constants {
		got[c.Name.Written()] = summary{c.Span.Name.Line, c.Kind, m.UsesSorry(c)}
	}
	if diff := cmp.Diff(map[string]summary{"big": {1, Definition, false}, "«a.b»": {2, Definition, false}, "hole": {4, Theorem, true}}, got); diff != "" {
		t.Error(diff)
	}

	// Every byte of a rewritten file is one that a kernel may come to read.
	file := m.Rewrite("A", [][]string{{"Init"}}, m.Constants)
	clean, err := Read(file)
	if err != nil || !bytes.Equal(clean.Rewrite("A", [][]string{{"Init"}}, clean.Constants), file) {
		t.Fatalf("a rewritten file does not read back as it was written: %v", err)
	}

	t.Run("forgeries", func(t *testing.T) { testForgeries(t, file, clean) })
	t.Run("damage never panics", func(t *testing.T) {
		for at := 0; at < len(file); at += 3 { // which reaches each place in a word
			for _, bit := range []byte{1, 8, 128} {
				damaged := slices.Clone(file)
				damaged[at] ^= bit
				if m, err := Read(damaged); err == nil {
					m.Rewrite("A", nil, m.Constants)
				}
			}
			if _, err := Read(file[:at]); !errors.Is(err, ErrMalformed) {
				t.Fatalf("cut at %d: got %v", at, err)
			}
		}
	})
}

func testForgeries(t *testing.T, file []byte, m *Module) {
	offset := func(r ref) int { return int(uint64(r) - m.parts[0].base) }
	hole := m.Constants[slices.IndexFunc(m.Constants, func(c *Constant) bool { return c.Name == "hole" })]
	statement := m.object(m.object(m.object(hole.object).field(0)).field(0)).field(2) // a ∀, with three pointers
	cache := offset(statement) + 4*word
	digits := bytes.Index(file, le.AppendUint32(le.AppendUint32([]byte{tagBigNat}, 2), 2)) + 1 + 2*word // after the count, and a pointer
	text := bytes.Index(file, []byte("né"))

	for want, forge := range map[string]func(f []byte){
		"a term with the wrong hash":         func(f []byte) { f[cache]++ },
		"a term with the wrong flags":        func(f []byte) { f[cache+5] ^= 8 },
		"a name with the wrong hash":         func(f []byte) { f[offset(hole.nameObject)+3*word]++ },
		"a free variable":                    func(f []byte) { f[offset(statement)+7] = 1 },
		"nested too deeply":                  func(f []byte) { le.PutUint64(f[offset(statement)+2*word:], uint64(statement)) },
		"a pointer out of the file":          func(f []byte) { le.PutUint64(f[offset(statement)+2*word:], 1<<20) },
		"is negative or has no digits":       func(f []byte) { le.PutUint32(f[digits-12:], 1<<32-2) },
		"in the form of a large one":         func(f []byte) { le.PutUint32(f[digits-12:], 1) },
		"a number literal that is no number": func(f []byte) { f[digits-3*word+7] = tagArray },
		"not UTF-8 of the length it claims":  func(f []byte) { f[text-word]++ },
	} {
		forged := slices.Clone(file)
		forge(forged)
		if _, err := Read(forged); !errors.Is(err, ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}
