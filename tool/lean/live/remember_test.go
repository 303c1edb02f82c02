package live

import (
	"os"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestAVerdictIsRememberedUntilAnInputChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, sandboxtest.Runner(t), Options{Plugins: warmProject(t).opts.Plugins})
	const dependency, fetched = "[[require]]\nname = \"dep\"\npath = \".lake/packages/dep\"\n", ".lake/packages/dep/Dep.lean"
	p.write("lakefile.toml", demoLakefile+dependency)
	p.write(".lake/packages/dep/lakefile.toml", "name = \"dep\"\n[[lean_lib]]\nname = \"Dep\"\n")
	p.write(fetched, "def far := 1\n")
	p.write("Demo/Near.lean", "import Dep\ndef near := far\n")
	path := p.write("Demo/A.lean", "import Demo.Near\nexample : near = 1 := rfl\nexample : False := sorry\n")
	time.Sleep(settleTime) // before that, a change to the dependency might not show
	reopened := func() SyncResult {
		get(p.CloseFile(t.Context(), path))(t)
		return get(p.Sync(t.Context(), path))(t)
	}
	checked := reopened()
	same(t, []any{checked.Remembered, checked.Counts}, []any{false, Counts{Warnings: 1, Sorries: 1}})

	get(p.Drop(t.Context()))(t)
	again := reopened()
	checked.Remembered, checked.Version = true, again.Version
	same(t, again, checked)
	same(t, get(p.Refresh(t.Context(), path))(t).Remembered, false)

	// Opening the file shows whether it would be, with no need to wait for Lean.
	remembered := func() bool {
		get(p.CloseFile(t.Context(), path))(t)
		get(p.Update(t.Context(), path))(t)
		p.mu.Lock()
		r := p.document(p.absolute(path)).rev
		p.mu.Unlock()
		_, ok := r.remembered(t.Context())
		return ok
	}
	for _, file := range []string{path, "Demo/Near.lean", "lakefile.toml"} {
		was := string(get(os.ReadFile(p.absolute(file)))(t))
		p.write(file, was+"\n")
		changed := remembered()
		p.write(file, was)
		same(t, []any{file, changed, remembered()}, []any{file, false, true})
	}
	p.write(fetched, "def far := 2\n")
	time.Sleep(settleTime)
	same(t, remembered(), false)
}

func TestAVerdictThatRestsOnOtherFilesIsNotRemembered(t *testing.T) {
	p := warmProject(t)
	path := p.write("Demo/Reads.lean", `example : (include_str "reads.txt") = "a" := rfl`)
	for _, content := range []string{"a", "b"} {
		p.write("Demo/reads.txt", content)
		same(t, get(p.Sync(t.Context(), path))(t).Ready, content == "a")
		get(p.CloseFile(t.Context(), path))(t)
	}
	for src, want := range map[string]bool{
		`elab "x" : tactic => read`:                          true,
		"def t : Lean.Elab.Tactic.Tactic := f":               true,
		"@[tactic x] def t (s : Syntax) : TacticM Unit := f": true,
		"macro \"#data\" : command => `(#eval read)":         true,
		"-- elab\ndef main : IO Unit := f\n#eval main":       false,
	} {
		same(t, readsTheWorld(src), want)
	}
}
