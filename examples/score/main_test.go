package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// double stands for lode-cli. A task's text is its report, and each call is noted beside the program.
const double = `#!/bin/sh
echo "$@" >> "$0.calls"
case $(cat Task.lean) in
theorem*) echo '{"goals": [{"status": "proved"}]}' ;;
crash) echo 'lode: no lake' >&2; exit 2 ;;
*) cat Task.lean ;;
esac
`

const tasks = `{"id": "a", "theorem": "x", "text": "{\"goals\": [{\"status\": \"proved\", \"by\": \"model\"}], \"cost\": {\"tokens\": 7, \"usd\": 0.5}}"}
{"id": "b", "text": "{\"goals\": [{\"status\": \"proved\"}, {\"status\": \"open\"}]}"}

{"id": "c", "theorem": "z", "text": "{\"goals\": [{\"status\": \"refuted\"}]}"}
{"id": "d", "theorem": "w", "text": "crash"}
`

func TestScoreCountsAndResumes(t *testing.T) {
	dir := t.TempDir()
	file := func(name, content string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	common := []string{"-lode-cli", file("lode-cli", double), "-results", file("results", `{"key":"cut sh`), file("tasks", tasks)}
	const auto, model = "prove --json --seconds 60 --no-model -- Task.lean", "prove --json --seconds 60 --model a/b --attempts 1 --budget usd=1 -- Task.lean"
	for _, c := range []struct{ flags, calls []string }{
		{nil, []string{auto, auto + " x", auto, auto + " z", auto + " w"}},
		{nil, []string{auto, auto + " w"}},
		{[]string{"-model", "a/b"}, []string{model, model + " x", model, model + " z", model + " w"}},
	} {
		calls := file("lode-cli.calls", "")
		var out strings.Builder
		if err := run(t.Context(), append(c.flags, common...), &out); err == nil || !strings.Contains(err.Error(), "d failed") {
			t.Errorf("got %v", err)
		}
		for _, want := range []string{"proved   1 of 4 (25.0%), 1 of them by the model\nrefuted  1\nopen     1\nfailed   1,", "$0.50, 7 tokens", "lode: no lake"} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("the output lacks %q:\n%s", want, &out)
			}
		}
		made, _ := os.ReadFile(calls)
		if diff := cmp.Diff(c.calls, strings.Split(strings.TrimSpace(string(made)), "\n")); diff != "" {
			t.Error(diff)
		}
	}
}
