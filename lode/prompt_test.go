package lode_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestInstructionsOfRootAndProject(t *testing.T) {
	source := repotest.Bare(t, map[string]string{
		"AGENTS.md": "Root rules.", "CLAUDE.md": "Shadowed.", "shop/CLAUDE.md": "Shop rules.", "other/AGENTS.md": "Elsewhere.",
	}).Source()
	source.Path = "shop"
	model := plays()
	run(t, create(t, open(t, lode.Config{Model: model, Instructions: "Be brief."}), lode.Spec{Source: source}), "go")
	system := model.last().System
	has(t, system, "Be brief.", "Root rules.\n\nInstructions from shop/CLAUDE.md:\n\nShop rules.", "shop/.", "branch main")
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
