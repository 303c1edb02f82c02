package writer_test

import (
	"context"
	"iter"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

// A briefedModel keeps the system prompt and the tools' descriptions.
type briefedModel struct {
	provider.Model
	briefing string
}

func (m *briefedModel) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	m.briefing = req.System
	for _, tool := range req.Tools {
		m.briefing += "\n" + tool.Name + ": " + tool.Description
	}
	return m.Model.Stream(ctx, req)
}

func TestASessionKeepsItsCheckCommandAndHearsNothingOfLean(t *testing.T) {
	t.Parallel()
	model := &briefedModel{Model: scripted.New(
		scripted.Say("Done."), scripted.Use("write", `{"path": "ok.lean", "content": ""}`), scripted.Say("Now it is."))}
	settings := writer.Settings{Dir: t.TempDir(), Sandbox: sandboxtest.Runner(t), Local: true, Model: model, LunURL: "https://lun.example"}
	open := func(command string) *lode.Engine {
		settings.CheckCommand = command
		cfg, err := writer.Config(settings)
		must(t, err)
		engine, err := lode.Open(t.Context(), cfg)
		must(t, err)
		t.Cleanup(func() { engine.Close() })
		return engine
	}
	engine, source := open("cat ok.*"), repotest.Bare(t, map[string]string{"README": ""}).Source()
	if _, err := engine.Create(t.Context(), lode.Spec{Source: source, Fields: lode.Fields{"verify": []byte(`{"lun": true}`)}}); err == nil {
		t.Error("a session without lun was to be verified by it")
	}
	session, err := engine.Create(t.Context(), lode.Spec{Source: source, Fields: lode.Fields{"verify": []byte(`{"check": true}`)}})
	must(t, err)
	must(t, engine.Close())

	session, err = open("").Session(t.Context(), session.ID())
	must(t, err)
	result, err := session.Run(t.Context(), "Go.")
	must(t, err)
	if feedback := result.Entries[3].Text; result.Steps != 3 || !strings.Contains(feedback, "`cat ok.*` fails: exit code 1") {
		t.Errorf("after %d steps, the feedback was %q", result.Steps, feedback)
	}
	if written := result.Entries[5].Results[0].Content; strings.Contains(written, "Lean") {
		t.Errorf("Lean looked at a file: %s", written)
	}
	briefing := strings.ReplaceAll(model.briefing, source.URL, "")
	if word := regexp.MustCompile(`(?i)\b(lean|lun|lsp|sorry)(\b|_)`).FindString(briefing); word != "" || !strings.Contains(briefing, "`cat ok.*`") {
		t.Errorf("the model hears of %q, or not of the command:\n%s", word, briefing)
	}
	status, err := session.Status(t.Context())
	must(t, err)
	offered, err := session.Tools(t.Context())
	must(t, err)
	callable := slices.DeleteFunc(slices.Clone(status.Tools), func(name string) bool { return name == "ask_user" || name == "task" })
	if !slices.EqualFunc(callable, offered, func(name string, tool lode.Tool) bool { return name == tool.Name() }) {
		t.Errorf("status lists %v, and %d tools are offered", status.Tools, len(offered))
	}

	settings.CheckCommand = " "
	if _, err := writer.Config(settings); err == nil {
		t.Error("a blank command was taken")
	}
}
