package writer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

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
