package terminal

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lode-agent/lode/lode"
)

func typed(t *testing.T, keys io.Reader) string {
	t.Helper()
	var c chat
	for in := bufio.NewReader(keys); ; {
		switch k, err := readKey(in); {
		case err != nil:
			return c.editor.String()
		case k.action == submit:
			c.editor.sent()
		default:
			c.press(t.Context(), k)
		}
	}
}

func TestEditing(t *testing.T) {
	for keys, want := range map[string]string{
		"ac\x1b[Db\x01<\x05>":         "<abc>",
		"one two  \x17∀":              "one ∀",
		"one\ntwo\x15three\x02\x0b":   "one\nthre",
		"ae\u0301\x7f":                "a",
		"ab\x1b[H\x1b[3~\x04\x04\x7f": "",
		"old\rnew\x1b[A!":             "old!",
		"old\rnew\x1b[A\x1b[A\x1b[B":  "new",
		"a\x1b[15;2~\x1a\u009b\x1bxb": "axb",

		pasteStart + "\ufeffa\r\nb\r\x03" + pasteEnd + "c": "a\nb\n\x03c",
	} {
		for _, in := range []io.Reader{strings.NewReader(keys), iotest.OneByteReader(strings.NewReader(keys))} {
			if got := typed(t, in); got != want {
				t.Errorf("%q left %q, want %q", keys, got, want)
			}
		}
	}
}

func TestAPasteOverTheLimitIsRefusedWhole(t *testing.T) {
	paste := pasteStart + strings.Repeat("x", 2*lode.MaxMessageBytes+100) + pasteEnd
	if got := typed(t, strings.NewReader("a"+paste+"b")); got != "ab" {
		t.Errorf("the input has %d bytes, want ab", len(got))
	}
}

func TestTheCursorFollowsWideCharactersAcrossRows(t *testing.T) {
	var e editor
	e.set("a漢字b\nc")
	e.cursor = 3
	rows, row, column := e.layout(4)
	if diff := cmp.Diff([]any{[]string{"a漢", "字b", "c "}, 1, 2}, []any{rows, row, column}); diff != "" {
		t.Error(diff)
	}
}

func TestAStreamedReplyIsHarmlessAndWholeWhereverItIsCut(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", "∀", "\n", "\r", "\r\n", "\x1b[2J", "\x1b]0;x\a", "\u009b", "\u202e", "\u2066", "\x9b"})
	rapid.Check(t, func(t *rapid.T) {
		reply := strings.Join(rapid.SliceOf(parts).Draw(t, "reply"), "")
		var d draft
		var shown, previewed string
		for rest := reply; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			shown += d.add(rest[:n])
			previewed += strings.Join(wrap(d.unfinished(), 10), "")
			rest = rest[n:]
		}
		if shown += d.finish(reply); shown != asLines(Escape(reply)) {
			t.Fatalf("%q was shown as %q", reply, shown)
		}
		if strings.ContainsFunc(shown+previewed, func(r rune) bool {
			return r != '\n' && unicode.IsControl(r) || r == '\u202e' || r == '\u2066'
		}) {
			t.Fatalf("a control character got through: %q", shown+previewed)
		}
	})
}
