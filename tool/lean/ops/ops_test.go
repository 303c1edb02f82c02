package ops

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/lean/live"
)

// The tools meet real Lean in the tests of lode-cli, which call each over MCP.

func TestALongVerdictLosesDiagnosticsAndKeepsItsCounts(t *testing.T) {
	const n = 1000
	verdict := live.SyncResult{Counts: live.Counts{Errors: n}, Diagnostics: slices.Repeat([]live.Diagnostic{{Severity: live.Warning, Message: strings.Repeat("<", 1000)}}, n)}
	verdict.Diagnostics[n-1].Severity = live.Error
	got := fitted(verdict)
	if content, err := encode(got); err != nil || len(content) > tool.MaxContent || got.Counts.Errors != n || got.Diagnostics[0].Severity != live.Error || got.Omitted+len(got.Diagnostics) != n {
		t.Errorf("%d bytes list %d and omit %d: %v", len(content), len(got.Diagnostics), got.Omitted, err)
	}
}

func TestALongResultIsShortenedAndStillJSON(t *testing.T) {
	long := op("long", "Say much.", func(context.Context, nothing) (file, error) { return file{strings.Repeat("a", tool.MaxContent)}, nil })
	if result := tooltest.Call(t, long, "{}"); result.IsError || !json.Valid(result.Structured) || !strings.Contains(result.Content, `"shortened":`) {
		t.Errorf("got %.100s", result.Content)
	}
}

func TestBadArgumentsDoNotReachLean(t *testing.T) {
	tools := append(Tools(nil, nil), Search(nil, nil))
	for _, c := range []struct{ name, arguments, culprit string }{
		{"lean_sync", `{"path":"A.lean","severities":["fatal"]}`, "severities"},
		{"lean_sync", `{"file":"A.lean"}`, "file"},
		{"lean_goals", `{"path":"A.lean","line":1}`, "character"},
		{"lean_hover", `{"path":"A.lean","line":-1,"character":0}`, "line"},
		{"lean_todo", `{"path":"A.lean","range":{"start":{"line":0,"character":0}}}`, "end"},
		{"lean_search", `{"path":"A.lean"}`, "give query"},
		{"lean_search", `{"goal":"True","declaration":"t"}`, "either goal"},
		{"lean_search", `{"query":"x","limit":51}`, "limit"},
		{"lean_run_with", `{"path":"A.lean","handle":"","text":"rfl"}`, "handle"},
	} {
		i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name() == c.name })
		if got := tooltest.Call(t, tools[i], c.arguments).Content; !strings.HasPrefix(got, "invalid arguments") || !strings.Contains(got, c.culprit) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
