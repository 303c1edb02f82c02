package writer

import (
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestLeanFilesAreCheckedOnWritingOnlyWhereLSPIsAllowed(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "lake")
	s := &Settings{Sandbox: sandboxtest.Runner(t), Local: true}
	engine, err := lode.Open(t.Context(), lode.Config{Dir: t.TempDir(), Sandbox: s.Sandbox, Toolkits: []lode.Toolkit{projectToolkit(s), liveToolkit(s)}})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()

	type step struct{ tool, arguments, lean string }
	play := func(allow lode.Allowlist, steps ...step) {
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
	}
	const write = `{"path":"A.lean","content":"def a := 1\n"}`
	play(lode.Allow("write", "edit"), step{"write", write, ""})
	play(lode.Allow("write", "edit", "lsp"),
		step{"write", `{"path":"lakefile.toml","content":"name = \"a\"\n"}`, ""},
		step{"write", strings.Replace(write, "A.lean", "A.txt", 1), ""},
		step{"edit", `{"path":"A.lean","old":"1","new":"2"}`, ""})

	// A first start may outlast the wait, so lsp warms the server up.
	session, err := engine.Create(t.Context(), lode.Spec{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []step{
		{"write", write, "\n\nLean: "},
		{"lsp", `{"operation":"diagnostics","path":"A.lean"}`, `"result":[]`},
		{"edit", `{"path":"A.lean","old":"1","new":"nope"}`, "\n\nLean: 1 error, 0 warnings.\nA.lean:1:9: error: Unknown identifier `nope`"},
	} {
		if result, err := session.Call(t.Context(), step.tool, []byte(step.arguments)); err != nil || result.IsError || !strings.Contains(result.Content, step.lean) {
			t.Errorf("%v: got %q, %v", step, result.Content, err)
		}
	}
}
