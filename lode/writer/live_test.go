package writer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestLeanFilesAreCheckedOnWritingOnlyWhereLSPIsAllowed(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "lake")
	s := &Settings{Sandbox: sandboxtest.Runner(t), Local: true}
	engine, err := lode.Open(t.Context(), lode.Config{Dir: t.TempDir(), Sandbox: s.Sandbox, Toolkits: []lode.Toolkit{projectToolkit(s), liveToolkit(s, time.Hour)}})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()

	type step struct{ tool, arguments, lean string }
	play := func(allow lode.Allowlist, steps ...step) *lode.Session {
		session, err := engine.Create(t.Context(), lode.Spec{Dir: t.TempDir(), Allow: allow})
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range steps {
			result, err := session.Call(t.Context(), step.tool, []byte(step.arguments))
			_, lean, _ := strings.Cut(result.Content, "\n\nLean: ")
			if err != nil || !strings.HasPrefix(lean, step.lean) || (lean == "") != (step.lean == "") {
				t.Errorf("%v: got %q, %v", step, result.Content, err)
			}
		}
		return session
	}
	const write = `{"path":"A.lean","content":"def a := 1\n"}`
	play(lode.Allow("write", "edit"), step{"write", write, ""})
	session := play(lode.Allow("write", "edit", "lsp"),
		step{"write", `{"path":"lakefile.toml","content":"name = \"a\"\n"}`, ""},
		step{"write", strings.Replace(write, "A.lean", "A.txt", 1), ""},
		step{"edit", `{"path":"A.lean","old":"1","new":"2"}`, ""},
		step{"write", write, "no errors in this file."},
		step{"edit", `{"path":"A.lean","old":"1","new":"nope"}`, "1 error, 0 warnings.\nA.lean:1:9: error: Unknown identifier `nope`"})
	if result, err := session.Call(t.Context(), "lsp", []byte(`{"operation":"diagnostics","path":"A.lean"}`)); !strings.Contains(result.Content, "nope") {
		t.Errorf("got %q, %v", result.Content, err)
	}
}

func TestProbingAndSavingAreEachTheirOwnPermission(t *testing.T) {
	t.Parallel()
	cfg, err := Config(Settings{Sandbox: sandboxtest.Runner(t), Model: scripted.New()})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := lode.Open(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	for _, c := range []struct {
		spec lode.Spec
		want string
	}{
		{lode.Spec{}, "lean_probe lean_save lean_search"},
		{lode.Spec{Agent: "plan"}, ""},
		{lode.Spec{Allow: lode.Allow("write", "bash", "check", "lsp")}, ""},
		{lode.Spec{Allow: lode.Allow("lean_save")}, "lean_save"},
	} {
		c.spec.Dir = t.TempDir()
		if err := os.WriteFile(filepath.Join(c.spec.Dir, "lakefile.toml"), []byte("name = \"a\"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		session, err := engine.Create(t.Context(), c.spec)
		if err != nil {
			t.Fatal(err)
		}
		var ran []string
		for name, arguments := range map[string]string{
			"lean_probe": `{"path":"A.lean","line":0,"character":0,"text":"#eval 1"}`, "lean_save": `{"path":"A.lean"}`,
			"lean_search": `{"path":"A.lean","line":0,"character":0}`,
		} {
			if result, _ := session.Call(t.Context(), name, []byte(arguments)); strings.Contains(result.Content, "read A.lean") {
				ran = append(ran, name)
			}
		}
		if slices.Sort(ran); strings.Join(ran, " ") != c.want {
			t.Errorf("%+v: %v ran, want %q", c.spec, ran, c.want)
		}
	}
}
