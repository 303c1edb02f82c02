package lode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

func saveAll(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		ok(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		ok(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

func timesTold(req provider.Request, text string) (n int) {
	for _, m := range req.Messages {
		n += strings.Count(m.Text, text)
	}
	return n + strings.Count(req.System, text)
}

func TestNestedInstructionsComeWhenTheyMatter(t *testing.T) {
	dir := t.TempDir()
	saveAll(t, dir, map[string]string{
		"a/AGENTS.md": "Rule A.", "a/b/CLAUDE.md": "Rule B. @more.md", "a/b/more.md": "Rule M.", "c/AGENTS.md": "Rule C.",
		"d/AGENTS.md": "Rule D.", "node_modules/x/AGENTS.md": "Rule X.",
	})
	touch := tool.New("touch", "", func(context.Context, struct {
		Path    string `json:"path,omitempty"`
		Command string `json:"command,omitempty"`
	},
	) (string, error) {
		return strings.Repeat("seen ", 200), nil
	}).ReadOnly()
	model := plays(uses(`touch {"path": "a/b/new.go"}`), uses(`touch {"path": "a/other.go"}`), uses(`touch {"command": "cat node_modules/x/y ../d/e; go test ./c/..."}`))
	cfg := lode.Config{Dir: t.TempDir(), Model: model, Tools: []lode.Tool{touch}}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Dir: dir})
	told := func(req provider.Request) (counts string) {
		for _, rule := range []string{"A", "B", "M", "C", "D", "X", "N"} {
			counts += fmt.Sprint(timesTold(req, "Rule "+rule+"."))
		}
		return counts
	}
	run(t, s, "one")
	var steps []string
	for _, req := range model.seen() {
		steps = append(steps, told(req))
	}
	same(t, steps, []string{"0000000", "1110000", "1110000", "1111000"})

	before := model.last()
	ok(t, e.Close())
	saveAll(t, dir, map[string]string{"c/AGENTS.md": "Rule N."})
	s, err := open(t, cfg).Session(t.Context(), s.ID())
	ok(t, err)
	run(t, s, "two")
	same(t, told(model.last()), "1111001")
	for i, m := range before.Messages {
		same(t, model.last().Messages[i].Text, m.Text)
	}

	ok(t, s.Compact(t.Context()))
	run(t, s, "three")
	same(t, told(model.last()), "1110001")
}

func TestImportsOfInstructions(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "project")
	files := map[string]string{
		"AGENTS.md": "See @docs/a.md, and (@with\\ space.md). Mail me@hush.md, not `@hush.md` or ``a ` @hush.md``.\r\n" +
			"```sh\r\n~~~\r\n@hush.md\r\n```\r\n@.env @link.md @out.md @../private.md @" + outer + "/private.md @sub/.git/config @fifo @binary @docs @1.md",
		"docs/a.md": "First. @b.md", "docs/b.md": "\ufeffSecond. @a.md @../AGENTS.md", "with space.md": "Spaced.",
		"hush.md": "HUSH", ".env": "HUSH", "../private.md": "HUSH", "sub/.git/config": "HUSH", "binary": "HUSH\x00",
	}
	for depth := 1; depth < 8; depth++ {
		files[fmt.Sprint(depth, ".md")] = fmt.Sprintf("Depth %d. @%d.md", depth, depth+1)
	}
	saveAll(t, dir, files)
	ok(t, os.Symlink(".env", dir+"/link.md"))
	ok(t, os.Symlink("../private.md", dir+"/out.md"))
	ok(t, syscall.Mkfifo(dir+"/fifo", 0o600))

	model := plays()
	run(t, create(t, open(t, lode.Config{Model: model}), lode.Spec{Dir: dir}), "go")
	for text, want := range map[string]int{"See @": 1, "First.": 1, "Second.": 1, "Spaced.": 1, "Depth 5.": 1, "Depth 6.": 0, "6.md, which is left out": 1, "HUSH": 0} {
		if got := timesTold(model.last(), text); got != want {
			t.Errorf("the model is told %q %d times, want %d", text, got, want)
		}
	}
}
