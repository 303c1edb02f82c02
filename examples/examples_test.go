package examples

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/repotest"
)

// modelDouble stands in for the Messages API. It answers a key's first request
// with that key's call, and then repeats the call's result.
func modelDouble(t *testing.T, calls map[string]string) (env string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Messages []struct {
				Content []struct{ Content json.RawMessage }
			}
		}
		call, known := calls[r.Header.Get("x-api-key")]
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil || !known {
			http.Error(w, fmt.Sprint("an unknown key, or ", err), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if result := req.Messages[len(req.Messages)-1].Content[0].Content; result != nil {
			fmt.Fprintf(w, `{"content": [{"type": "text", "text": %s}], "stop_reason": "end_turn"}`, result)
		} else {
			fmt.Fprintf(w, `{"content": [{"type": "tool_use", "id": "t", %s}], "stop_reason": "tool_use"}`, call)
		}
	}))
	t.Cleanup(server.Close)
	return "LODE_MODEL_BASE_URL=" + server.URL
}

// buildsAProgram marks a test that -short leaves out.
func buildsAProgram(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out tests that build programs")
	}
}

// run runs a command in dir, and returns its standard output.
func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// TestReadmeProgram follows the README, in a module outside the checkout.
func TestReadmeProgram(t *testing.T) {
	buildsAProgram(t)
	readme := read(t, "../README.md")
	program := read(t, "typedtool/main.go")
	if lines := strings.Count(program, "\n"); lines >= 40 || !strings.Contains(readme, program) {
		t.Fatalf("typedtool has %d lines; it must have under 40, and stand in the README", lines)
	}
	_, commands, _ := strings.Cut(readme, "\ngo mod init ")
	commands, _, _ = strings.Cut("go mod init "+commands, "```")
	contains(t, commands, "go mod edit -replace")

	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	parent := t.TempDir()
	module := filepath.Join(parent, "rates")
	for _, err := range []error{
		os.Symlink(checkout, filepath.Join(parent, "lode")),
		os.Mkdir(module, 0o700),
		os.WriteFile(filepath.Join(module, "main.go"), []byte(program), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	env := []string{"ANTHROPIC_API_KEY=k", modelDouble(t, map[string]string{"k": `"name": "rate", "input": {"currency": "EUR"}`})}
	if got := run(t, module, env, "sh", "-ec", commands); got != "1.08\n" {
		t.Errorf("the program printed %q, want the tool's result", got)
	}

	linked := run(t, module, nil, "go", "list", "-deps", ".")
	for _, heavy := range []string{"cobra", "modelcontextprotocol", "sqlite", "pgx", "opentelemetry"} {
		if strings.Contains(linked, heavy) {
			t.Errorf("a first program links %s", heavy)
		}
	}
}

func TestTenants(t *testing.T) {
	buildsAProgram(t)
	env := []string{"SHOP_API_KEY=s", "BANK_API_KEY=b", modelDouble(t, map[string]string{
		"s": `"name": "stock", "input": {"item": "kettle"}`,
		"b": `"name": "balance", "input": {"account": "savings"}`,
	})}
	contains(t, run(t, ".", env, "go", "run", "./tenants"), "12\n340\n", "no such session")
}

func TestWriter(t *testing.T) {
	buildsAProgram(t)
	sandboxtest.Need(t, "git")
	remote := repotest.Bare(t, map[string]string{"Shop.lean": "def total := 0\n"})
	env := []string{"LODE_WORKDIR=" + t.TempDir(), "LODE_MODEL_NAME=m", "LODE_MODEL_API_KEY=k",
		modelDouble(t, map[string]string{"k": `"name": "read", "input": {"path": "Shop.lean"}`})}
	contains(t, run(t, ".", env, "go", "run", "./writer", remote.Dir, "Read it."), "def total := 0")
}

func TestDemo(t *testing.T) {
	sandboxtest.Need(t, "git", "lake")
	out := run(t, ".", []string{"TMPDIR=" + t.TempDir()}, "go", "run", "./demo", "--keep")
	rest, found := out, false
	for _, want := range []string{
		"is a script", "stand-ins", "Money.lean:6:", "error:", "[graph total] lun.json, program line 4:", "passes the local checks",
		"Published", ": ready", `{"output":1080}`, "[verified]", "[run_finished]", "afresh: sum = 1580", "with the kept state: sum = 1780",
		"The commit,", "+def eurToUsd (cents : Nat) : Eff [] Nat := pure (cents * 108 / 100)",
		"nothing was pushed", "Change.lean:4: [statement]", "Published", "Proved 1: nothing_lost", "Proved: commit", "the session are in ",
	} {
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", want, out)
		}
	}
	logs, _ := filepath.Glob(filepath.Join(strings.TrimSpace(rest), "state", "sessions", "*", "log.jsonl"))
	if len(logs) != 1 {
		t.Errorf("the kept logs are %q", logs)
	}
}

func TestDemoHoldsARealModelToTheSameChecks(t *testing.T) {
	sandboxtest.Need(t, "git", "lake")
	cmd := exec.CommandContext(t.Context(), "go", "run", "./demo", "--real-model", "--quiet")
	var calls atomic.Int32
	idler := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		calls.Add(1)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"content": [{"type": "text", "text": "All done."}], "stop_reason": "end_turn"}`)
	}))
	defer idler.Close()
	cmd.Env = append(os.Environ(), "LODE_MODEL_API=anthropic", "LODE_MODEL_NAME=idler", "LODE_MODEL_API_KEY=k", "LODE_MODEL_BASE_URL="+idler.URL)
	out, err := cmd.CombinedOutput()
	if err == nil || calls.Load() != 3 {
		t.Errorf("after %d empty claims the demo ended with %v", calls.Load(), err)
	}
	contains(t, string(out), "The model is idler", "verification failed 3 times", "no lakefile")
	if strings.Contains(string(out), "All done.") {
		t.Errorf("--quiet told the story:\n%s", out)
	}
}
