package shell

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCovered(t *testing.T) {
	prefixes := []string{"git status", "go test", "head"}
	for _, line := range []string{
		"git status", `git 'status' "--short"`, "  git   status\n", "git status && go test ./... 2>&1 | head -5",
		"go test *.go >/dev/null; git status", `go test -run 'A; rm -rf .'`,
	} {
		if !Covered(line, prefixes) {
			t.Errorf("%q is not covered", line)
		}
	}
	for _, line := range []string{
		"", "git", "git statusx", "git -c core.pager=x status", "./git status", "git stat*", "git status 'unclosed",
		"git status; rm -rf .", "git status\nrm -rf .", "git status & rm -rf .", "git status || rm -rf .", "git status | sh",
		"git status $(rm -rf .)", "git status `rm -rf .`", `git status "$(rm -rf .)"`, "git status <(rm -rf .)", "git status $X",
		"git status ${x:=y}", "git status $((x))", "git status $[x]", `git status $'\x41'`, "git status >f", "git status >&f", "git status >>f",
		"git status <f", "git status <<<x", "git status {x}>/dev/null", "git status; >f", "git status <<E\nx\nE",
		"PATH=. git status", "PATH=.; git status", "export PATH=.; git status", "git() { rm -rf .; }; git status",
		"(git status)", "time git status", "git status\r#; rm -rf .", "git status # \\\nrm -rf .", "git status\u00a0#; rm -rf .",
	} {
		if Covered(line, prefixes) {
			t.Errorf("%q is covered", line)
		}
	}
}

func TestSuggestionsCoverTheirLine(t *testing.T) {
	for line, want := range map[string][]string{
		"git status --short":             {"git status"},
		"cd sub && go test ./...":        {"cd sub", "go test"},
		"rm -rf build":                   {"rm -rf build"},
		`python -c "print('a b')"`:       {`python -c 'print('"'"'a b'"'"')'`},
		"git add *.go; git add *.md":     {"git add"},
		"lake env lean A.lean":           {"lake env lean"},
		"uv run ./a.py -v":               {"uv run ./a.py -v"},
		"sudo make install":              {"sudo make install"},
		"lake env":                       nil,
		"rm *.o":                         nil,
		"'if' ''":                        {"'if' ''"},
		"./*.sh run":                     nil,
		"git status > out":               nil,
		"for f in a b; do echo $f; done": nil,
	} {
		got := Suggest(line)
		if diff := cmp.Diff(want, got); diff != "" || got != nil && !Covered(line, got) {
			t.Errorf("%q: %s", line, diff)
		}
	}
}

func TestAdjust(t *testing.T) {
	for text, want := range map[string]string{`"git"`: "git", "git  log -1": "git log -1", "git status": "", "": "", "git; rm": "", "git log *": ""} {
		if got, _ := Adjust([]string{"git log", "head"}, text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
