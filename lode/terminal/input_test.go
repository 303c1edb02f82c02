package terminal

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
)

var (
	keyLeft, keyUp, keyDown, keyHome = tea.KeyPressMsg{Code: tea.KeyLeft}, tea.KeyPressMsg{Code: tea.KeyUp}, tea.KeyPressMsg{Code: tea.KeyDown}, tea.KeyPressMsg{Code: tea.KeyHome}
	keyBackspace, keyTab, keyEnter   = tea.KeyPressMsg{Code: tea.KeyBackspace}, tea.KeyPressMsg{Code: tea.KeyTab}, tea.KeyPressMsg{Code: tea.KeyEnter}
)

func ctrl(r rune) tea.Msg         { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }
func pasted(text string) tea.Msg  { return tea.PasteMsg{Content: text} }
func written(text string) tea.Msg { return tea.KeyPressMsg{Code: tea.KeyExtended, Text: text} }

const family = "👨\u200d👩\u200d👧"

func TestEditing(t *testing.T) {
	long := strings.Repeat("\tline\n", 20_000)
	for want, keys := range map[string][]tea.Msg{
		"<abc>":         {written("ac"), keyLeft, written("b"), ctrl('a'), written("<"), ctrl('e'), written(">")},
		"one ∀":         {written("one two  "), ctrl('w'), written("∀")},
		"one\nthre":     {written("one"), ctrl('j'), written("two"), ctrl('u'), written("three"), ctrl('b'), ctrl('k')},
		"a":             {written("ae\u0301" + family + "🇫🇷"), keyBackspace, keyBackspace, keyBackspace},
		"x" + family:    {written(family), keyLeft, written("x")},
		"c":             {written("abc"), keyHome, tea.KeyPressMsg{Code: tea.KeyDelete}, ctrl('d')},
		"older!":        {written("new"), keyUp, keyUp, keyUp, written("!")},
		"new":           {written("new"), keyUp, keyUp, keyDown, keyDown},
		"1!\n2":         {pasted("1\n2"), keyUp, written("!")},
		"a\nb\n\x03\tc": {pasted("\ufeffa\r\nb\r\x03"), keyTab, written("c")},

		"\u202e\ufffd\U00100009": {pasted("\u202e\ufffd"), pasted("\U00100009")},
		"[" + long + "]":         {written("["), pasted(long), written("]")},
		"ab":                     {written("a"), pasted(strings.Repeat("x", lode.MaxMessageBytes)), written("b")},
	} {
		c := newChat(t.Context(), nil, ChatOptions{})
		c.input.history = []string{"older", "old\nlines"}
		for _, key := range keys {
			c.press(key)
		}
		if got := c.input.text(); got != want {
			t.Errorf("the input has %.80q, want %.80q", got, want)
		}
	}
}

func TestTheCursorFollowsWideCharactersAcrossRows(t *testing.T) {
	in := newInput()
	in.resize(12, 5)
	in.paste("漢字漢字 字b\n\x1b")
	in.press(keyUp)
	in.press(tea.KeyPressMsg{Code: tea.KeyEnd})
	rows, row, column := in.layOut()
	if diff := cmp.Diff([]any{[]string{"› 漢字漢字", "  字b", "  ␛"}, 1, 5}, []any{rows, row, column}); diff != "" {
		t.Error(diff)
	}
}

func TestAPrintFitsAboveTheFooter(t *testing.T) {
	lines := []string{"one", "wraps itself", "a漢字漢字", "\x1b[31m" + strings.Repeat("x", 25) + reset}
	var prints [][]string
	for len(lines) > 0 {
		var first []string
		first, lines = fitting(lines, 6, 3)
		prints = append(prints, first)
	}
	xs := func(n int) string { return "\x1b[31m" + strings.Repeat("x", n) + reset }
	if diff := cmp.Diff([][]string{{"one", "wraps itself"}, {"a漢字", "漢字", xs(6)}, {xs(6), xs(6), xs(6)}, {xs(1)}}, prints); diff != "" {
		t.Error(diff)
	}
}
