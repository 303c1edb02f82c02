package terminal

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMarkdownIsStyledAndLosesNoText(t *testing.T) {
	for source, want := range map[string]string{
		"## Plan\n\n**Do** it *now*":                                "Plan\n\nDo it now",
		"Vec<T> &amp; `a && b` <br> &#27;[2J":                       "Vec<T> &amp; a && b <br> &#27;[2J",
		"- one two three four five six seven eight nine\n  12. a":   "• one two three four five six seven\n  eight nine\n  12. a",
		"[docs](https://a.test/x)\n[x]: y":                          "[docs](https://a.test/x)\n[x]: y",
		"````go\n\t*p = *q // `\\.`\n```\n````\n*a*":                "````go\n    *p = *q // `\\.`\n```\n````\na",
		"code:\n\n    *p = *q*r":                                    "code:\n\n    *p = *q*r",
		"| zero => rfl\n| succ n => simp":                           "| zero => rfl\n| succ n => simp",
		"2*3*4 __init__.py a\\*b C:\\_x src/**/a/**":                "2*3*4 __init__.py a\\*b C:\\_x src/**/a/**",
		"**/*.go, (**a `b`**), **粗**体":                              "**/*.go, (a b), 粗体",
		"- ```sh\n  rm *a* b\n  ```\n*a*":                           "- ```sh\n  rm *a* b\n  ```\na",
		"> ```\n> *a*\n*a*\n```\n> *a*":                             "│ ```\n│ *a*\na\n```\n> *a*",
		"|a|日本|\n|-|-:|\n|`x\\|y`|1|more|":                          "a   │ 日本 │\n────┼──────┼─────\nx|y │    1 │ more",
		"|a|b|\n|-|-|\n|1|one two three four five six seven eight|": "a │ b\n──┼─────────────────────────────────────\n1 │ one two three four five six seven\n  │ eight",
		"> said\n---": "│ said\n────────",
	} {
		var d draft
		got := d.finish(view{palette: true, columns: 40}, source)
		if diff := cmp.Diff(want+"\n", ansi.Strip(got)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", source, diff)
		}
	}
	var d draft
	got := d.finish(view{palette: true, columns: 40}, "**b**\n```go\nfunc\n```\n|a|b|\n|-|-|\n|1|2|")
	if !regexp.MustCompile(`(?s)\x1b\[1mb.*\x1b\[35mfunc.*a.*│.*b.*┼.*1.*│.*2`).MatchString(got) {
		t.Errorf("styled as %q", got)
	}
}

func TestAStreamedReplyIsHarmlessAndWholeWhereverItIsCut(t *testing.T) {
	parts := rapid.SampledFrom([]string{
		"a", "∀", " ", "\n", "\r", "\r\n", "\x1b[2J", "\x1b[8m", "\x1b]0;x\a", "\u009b", "\u202e", "\u2066", "\x9b",
		"&#27;[8m", "&#x202e;", "*", "`", "~~", "\n```c\n", "\n|a|\n|-|\n|", "\n- [ ] ", "\n> ", "[a](http://%c2%9b/", "![", "]", ")", "<a>",
	})
	ownStyle := regexp.MustCompile("\x1b\\[(([0-4]|3[1-6]);?)*m")
	rapid.Check(t, func(t *rapid.T) {
		v := view{palette: palette(rapid.Bool().Draw(t, "color")), columns: 30}
		reply := strings.Join(rapid.SliceOfN(parts, 0, 12).Draw(t, "reply"), "")
		var d draft
		var shown, previewed string
		for rest := reply; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			shown += d.add(v, rest[:n])
			previewed += d.preview(v)
			rest = rest[n:]
		}
		if shown += d.finish(v, reply); shown != d.finish(v, reply) {
			t.Fatalf("%q in pieces was shown as %q", reply, shown)
		}
		all := shown + previewed
		if v.palette {
			all = ownStyle.ReplaceAllString(all, "")
		}
		if strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("a control character got through: %q", all)
		}
	})
}

func TestStylingALineDropsOnlyItsMarks(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", "∀", " ", "*", "**", "_", "`", `\`, "/", "[", "](x)", "<b>", "&lt;", "#"})
	unmarked := strings.NewReplacer("*", "", "`", "", " ", "").Replace
	rapid.Check(t, func(t *rapid.T) {
		line := strings.Join(rapid.SliceOfN(parts, 0, 12).Draw(t, "line"), "")
		if got := ansi.Strip(view{palette: true}.inline(plain, line)); unmarked(got) != unmarked(line) {
			t.Fatalf("%q is shown as %q", line, got)
		}
	})
}
