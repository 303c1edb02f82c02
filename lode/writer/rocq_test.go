package writer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestRocqIsOfferedOnlyWhereItIsInstalled(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "coqtop")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "A.v"), []byte("Goal 1 = 1.\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	bare, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: []string{"PATH=" + t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	for want, runner := range map[string]*sandbox.Runner{"1 = 1": sandboxtest.Runner(t), "not available": bare} {
		cfg, err := Config(Settings{Sandbox: runner, Model: scripted.New()})
		if err != nil {
			t.Fatal(err)
		}
		engine, err := lode.Open(t.Context(), cfg)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = engine.Close() })
		session, err := engine.Create(t.Context(), lode.Spec{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		result, err := session.Call(t.Context(), "rocq_goals", []byte(`{"path":"A.v","line":1,"character":0}`))
		if err != nil || !strings.Contains(result.Content, want) {
			t.Errorf("got %q, %v; want %q", result.Content, err, want)
		}
	}
}

func TestRocqIsNotOfferedToAProjectInAnotherLanguage(t *testing.T) {
	for names, want := range map[string]bool{
		"go.mod main.go .cache/A.v": false, "lakefile.toml A.lean": false,
		"go.mod proofs/A.v": true, "_CoqProject build.sh": true, "README.md LICENSE .gitignore": true,
	} {
		project := fstest.MapFS{}
		for name := range strings.FieldsSeq(names) {
			project[name] = new(fstest.MapFile)
		}
		if mayUseRocq(project) != want {
			t.Errorf("%s: want %v", names, want)
		}
	}
}
