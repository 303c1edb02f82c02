package writer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func openWriter(t *testing.T, settings writer.Settings) *lode.Engine {
	cfg, err := writer.Config(settings)
	must(t, err)
	engine, err := lode.Open(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { engine.Close() })
	return engine
}

func TestThePromptAndToolsFollowTheFirstFiles(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, map[string]string{"crate/Cargo.toml": "", "script/run.sh": "", "new/README.md": ""})
	tree := origin.Clone(t).Dir
	in := func(path string) lode.Source {
		source := origin.Source()
		source.Path = path
		return source
	}
	leanWord := regexp.MustCompile(`(?i)\b(lean|lake|lun|lsp|sorry)(\b|_)`)
	for name, c := range map[string]struct {
		spec        lode.Spec
		lean, check bool
		note        string
	}{
		"a crate":           {spec: lode.Spec{Source: in("crate")}, check: true, note: "`cargo test`, because of Cargo.toml"},
		"in the background": {spec: lode.Spec{Source: in("crate"), Background: true}, check: true, note: "Cargo.toml"},
		"in place":          {spec: lode.Spec{Dir: tree, Path: "crate"}, check: true, note: "Cargo.toml"},
		"no manifest":       {spec: lode.Spec{Source: in("script")}, note: "no check"},
		"empty":             {spec: lode.Spec{Source: in("new")}, lean: true, check: true},
		"tools for Lean":    {spec: lode.Spec{Source: in("crate"), Allow: lode.Allow("write", "check", "lun_build")}, lean: true, check: true},
	} {
		// What the session writes must not change its kind, even after a restart.
		model := &briefedModel{Model: scripted.New(scripted.Use("write", `{"path": "lakefile.toml", "content": ""}`), scripted.Say("One."), scripted.Say("Two."))}
		settings := writer.Settings{Dir: t.TempDir(), Sandbox: sandboxtest.Runner(t), Local: true, Model: model}
		engine := openWriter(t, settings)
		session, err := engine.Create(t.Context(), c.spec)
		must(t, err)
		_, err = session.Run(t.Context(), "Go.")
		must(t, err)
		first := model.briefing
		must(t, engine.Close())
		session, err = openWriter(t, settings).Session(t.Context(), session.ID())
		must(t, err)
		_, err = session.Run(t.Context(), "Again.")
		must(t, err)
		status, err := session.Status(t.Context())
		must(t, err)

		note := writer.CheckNote(status)
		if word := leanWord.FindString(first); (word != "") != c.lean || first != model.briefing {
			t.Errorf("%s: the model hears of %q in:\n%s\nand then:\n%s", name, word, first, model.briefing)
		}
		if slices.Contains(status.Tools, "check") != c.check || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%s: the tools are %v, and the user is told %q", name, status.Tools, note)
		}
	}

	engine := openWriter(t, writer.Settings{Sandbox: sandboxtest.Runner(t), Local: true, Model: scripted.New()})
	_, err := engine.Create(t.Context(), lode.Spec{Source: in("script"), Fields: lode.Fields{"verify": []byte(`{"check": true}`)}})
	contains(t, err, "verify needs a check")
}

func TestAProposedCheckGuardsThePublish(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "make")
	for files, want := range map[string]string{"Makefile": "`make test` fails", "run.sh": "Published"} {
		model := scripted.New(scripted.Use("write", `{"path": "bad", "content": ""}`), scripted.Use("publish", `{"message": "Break it"}`), scripted.Say("Done."))
		engine := openWriter(t, writer.Settings{Sandbox: sandboxtest.Runner(t), Local: true, Model: model})
		session, err := engine.Create(t.Context(), lode.Spec{Source: repotest.Bare(t, map[string]string{files: "test:\n\ttest ! -e bad\n"}).Source()})
		must(t, err)
		result, err := session.Run(t.Context(), "Go.")
		must(t, err)
		contains(t, fmt.Sprint(result.Entries), want)
	}
}

func TestSkillsAreListedAndReadOnDemand(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	for name, text := range map[string]string{
		".config/lode/skills/own/SKILL.md": "---\nname: own\ndescription: The user's own.\n---\nOwn steps.",
		".claude/skills/ship/SKILL.md":     "---\nname: ship\ndescription: HIDDEN by the project's.\n---\n",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	source := repotest.Bare(t, map[string]string{
		".lode/skills/ship/SKILL.md":     "\ufeff---\r\nname: ship\r\ndescription: Use when: shipping.\r\n---\r\nHIDDEN until it is read.",
		".agents/skills/folded/SKILL.md": "---\rdescription: >\r  Two\r  lines.\r---\r",
		".claude/skills/manual/SKILL.md": "---\ndescription: HIDDEN\ndisable-model-invocation: true\n---\n",
		".claude/skills/broken/SKILL.md": "---\ndescription: HIDDEN, as this never ends\n",
	}).Source()
	setup, err := writer.ForUser(t.Context(), writer.UserOptions{
		Environ: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LODE_SANDBOX=" + sandboxtest.Runner(t).Info().Backend},
	})
	must(t, err)
	own := filepath.Join(setup.Skills[0], "SKILL.md")
	model := &briefedModel{Model: scripted.New(scripted.Use("read", map[string]string{"path": own}), scripted.Say("Done."))}
	setup.Model = model
	session, err := openWriter(t, setup.Settings).Create(t.Context(), lode.Spec{Source: source})
	must(t, err)
	result, err := session.Run(t.Context(), "Go.")
	must(t, err)
	contains(t, model.briefing, `- ship (".lode/skills/ship/SKILL.md"): Use when: shipping.`, `folded/SKILL.md"): Two lines.`, own+`"): The user's own.`)
	contains(t, fmt.Sprint(result.Entries), "Own steps.")
	if strings.Contains(model.briefing, "HIDDEN") {
		t.Errorf("the model is told too much:\n%s", model.briefing)
	}
}

func TestAnApprovalNamesTheProposedCheck(t *testing.T) {
	t.Parallel()
	for _, last := range []scripted.Reply{scripted.Use("check", "{}"), scripted.Use("publish", `{"message": "m"}`), scripted.Say("Done.")} {
		tree := repotest.Bare(t, map[string]string{"Cargo.toml": ""}).Clone(t).Dir
		model := scripted.New(scripted.Use("write", `{"path": "a.rs", "content": ""}`), last)
		engine := openWriter(t, writer.Settings{Sandbox: sandboxtest.Runner(t), Local: true, Model: model})
		session, err := engine.Create(t.Context(), lode.Spec{Dir: tree, Approve: []string{"effect:code"}})
		must(t, err)
		result, _ := session.Run(t.Context(), "Go.")
		if q := result.Question; q == nil || !strings.Contains(q.Review, `The check is "cargo test".`) {
			t.Errorf("after %+v the question is %+v", last, q)
		}
	}
}
