package console_test

import (
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const (
		markup   = `"></script><img src=x onerror="window.ran=true">`
		fileName = `é "><img src=x onerror="window.ran=true">`
	)
	s := serve(t, setup{
		lun: recordedLun(t, `"checkout"`, encode(markup), `"coupon"`, encode(markup), `"FR"`, encode(markup)).URL,
		model: scripted.New(
			saying(markup+"\n- `"+markup+"`\n```\n"+markup+"\n```", scripted.Use("echo", object{"text": markup})),
			scripted.Use(markup, markup),
			scripted.Use("todo", object{"todos": []object{{"content": markup, "status": "pending"}}}),
			scripted.Use("write", object{"path": fileName, "content": markup + "\n"}),
			buildOnLun,
			stepOnLun,
			scripted.Use("ask_user", object{"text": markup, "options": []string{markup}}),
			scripted.Use("bash", `{"command":  "mv lun.json 'a b' \u0026\u0026 head -c1 /dev/zero >zero # <b>`+"\u202e"+`"}`),
		),
	})
	origin := repotest.Bare(t, map[string]string{"lun.json": manifest})
	p := s.open(s.create(lode.Spec{Source: origin.Source(), Message: markup, Approve: []string{"bash"}}).ID())
	p.sees(".question", markup)
	p.click("echo")
	want(p, true, `all(".graph summary").forEach((e) => e.click()); true`)
	for _, place := range []string{
		"h1", ".task", ".said", ".entry .prose p", ".prose li code", ".prose pre", ".subject", ".call b", ".call pre",
		".outcome", ".todos", "figcaption", ".graph .field", ".question .prose", ".question button",
	} {
		p.sees(place, markup)
	}
	p.click("Changes")
	p.lists(".file b", fileName)
	p.lists(".changes .added", "1+"+markup)
	p.click("See why")
	p.fill("Write an answer", markup)
	p.press("Enter")
	p.click("The call's exact text")
	p.lists(".question pre",
		`mv lun.json 'a b' && head -c1 /dev/zero >zero # <b>U+202E`,
		`{"command":  "mv lun.json 'a b' \u0026\u0026 head -c1 /dev/zero >zero # <b>U+202E"}`)
	p.click("Approve")
	p.click("Changes")
	p.lists(".file summary", "a bwas lun.json", "zeronewbinary, 1 byte", fileName+"new+1")
	want(p, 1, `document.querySelectorAll("body img, body script").length`) // the icon
	want(p, false, `"ran" in window`)
}

func TestMarkdown(t *testing.T) {
	t.Parallel()
	const fence = "```"
	tooDeep, tooLarge := strings.Repeat(">", 500)+" a", strings.Repeat("|a", 2000)+"\n"+strings.Repeat("|-", 2000)+strings.Repeat("\nb", 2000)
	s := serve(t, setup{model: scripted.New(scripted.Say(
		"| Item | Price |\n|---|--:|\n| **mug** | `a \\| b` |\n\n"+
			"`"+fence+"\n"+fence+"lean\ndef a := 1\n"+fence+"\n`"+fence+"\n\n"+
			"3. third\n   - a < b & c\n\n"+
			"[docs](https://docs.test/a) [run](javascript:alert(1)) [near](/v0/sessions) ![logo](https://images.test/a.png) <b>bold</b>",
	), scripted.Say(
		"*Mind* 2*3*4 in __init__.py\n\n[note]: this\n\n| a |\n|---|\n| b | c |\n\nhttps://a.test/b <https://a.test@b.test>",
	), scripted.Say(tooDeep), scripted.Say(tooLarge))})
	session := s.create(lode.Spec{Message: "Write"})
	p := s.open(session.ID())
	p.lists(".prose :is(th, td)", "Item", "Price", "mug", "a | b")
	p.lists(".prose pre", fence+"lean\ndef a := 1\n"+fence)
	p.lists(`.prose ol[start="3"] ul li`, "a < b & c")
	want(p, []string{"https://docs.test/a"}, `all(".prose a").map((a) => a.href)`)
	p.lists(".prose > p", "docs (docs.test) [run](javascript:alert(1)) [near](/v0/sessions) ![logo](https://images.test/a.png) <b>bold</b>")

	// Nothing that was written is left out, and what would stall the parser stays as it is.
	for _, paragraphs := range [][]string{
		{"Mind 2*3*4 in __init__.py", "[note]: this", "| a |\n|---|\n| b | c |", "https://a.test/b https://a.test@b.test (b.test)"}, {tooDeep}, {tooLarge},
	} {
		_, err := session.Run(t.Context(), "More")
		ok(t, err)
		want(p, paragraphs, `[...all(".entry .prose").at(-1).children].map((e) => e.textContent)`)
	}
}
