package lode_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestInstructionsOfRootAndProject(t *testing.T) {
	source := repotest.Bare(t, map[string]string{
		"AGENTS.md": "Root rules.", "CLAUDE.md": "Shadowed.", "shop/.claude/CLAUDE.md": "Shop rules.", "other/AGENTS.md": "Elsewhere.",
	}).Source()
	source.Path = "shop"
	model := plays()
	run(t, create(t, open(t, lode.Config{Model: model, Instructions: "Be brief."}), lode.Spec{Source: source}), "go")
	system := model.last().System
	has(t, system, "Be brief.", "Root rules.\n\nInstructions from shop/.claude/CLAUDE.md:\n\nShop rules.", "shop/.", "branch main")
	lacks(t, system, "Shadowed")
	lacks(t, system, "Elsewhere")
}

func TestInstructionFiles(t *testing.T) {
	dir, model := t.TempDir(), plays()
	path := filepath.Join(dir, "AGENTS.md")
	e := open(t, lode.Config{Model: model})
	promptWith := func(text string) string {
		ok(t, os.WriteFile(path, []byte(text), 0o600))
		run(t, create(t, e, lode.Spec{Dir: dir}), "go")
		return model.last().System
	}

	clean := promptWith("Use ∀.\nNo sorry.\n")
	has(t, clean, "Use ∀.\nNo sorry.")
	const windows = "Use ∀.\r\nNo sorry.\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	ok(t, err)
	for _, text := range []string{windows, "\ufeff" + windows, utf16} {
		same(t, promptWith(text), clean)
	}

	long := promptWith(strings.Repeat("∀", 50000))
	same(t, strings.Count(long, "∀"), 20000)
	has(t, long, "cut here")

	outside := filepath.Join(t.TempDir(), "private")
	ok(t, os.Remove(path))
	ok(t, os.Symlink(outside, path))
	lacks(t, promptWith("Written through the link."), "through the link")
}

func TestWhatChangesArrivesAsAMessage(t *testing.T) {
	bubble(t, "in place", func(t *testing.T) {
		dir, model := t.TempDir(), plays()
		rules := filepath.Join(dir, "AGENTS.md")
		ok(t, os.WriteFile(rules, []byte("Use tabs."), 0o600))
		s := create(t, open(t, lode.Config{Model: model}), lode.Spec{Dir: dir})
		run(t, s, "one")
		run(t, s, "two")
		same(t, len(model.last().Messages), 3) // nothing has changed

		time.Sleep(24 * time.Hour)
		ok(t, os.Remove(rules))
		run(t, s, "three")
		last := model.last()
		same(t, last.System, model.seen()[0].System)
		has(t, last.Messages[4].Text, "Today is 2000-01-02.", "[instructions of ./]\nThese no longer apply.")
		same(t, last.Messages[5].Text, "three")
	})
}

func TestAForkStartsWithItsParentsRequest(t *testing.T) {
	model, instructions := plays(), "Be brief."
	kit := lode.Toolkit{Name: "house", Open: func(context.Context, *lode.Env) (*lode.Kit, error) {
		return &lode.Kit{Prompt: func(context.Context) (string, error) { return instructions, nil }}, nil
	}}
	s := newSession(t, lode.Config{Model: model, Toolkits: []lode.Toolkit{kit}})
	run(t, s, "one")
	instructions = "Be thorough."
	run(t, s, "two")
	fork, err := s.Fork(t.Context(), len(logOf(t, s))-1)
	ok(t, err)
	run(t, fork, "three")

	var texts []string
	for _, m := range model.last().Messages {
		texts = append(texts, m.Text)
	}
	same(t, model.last().System, "Be brief.")
	eachHas(t, texts, "one", "done", "Be thorough.", "two", "done", "three")
}
