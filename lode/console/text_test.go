package console_test

import (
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
		lun: recordedLun(t, `"checkout"`, encode(markup), `"coupon"`, encode(markup), `"FR"`, encode(markup)),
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
	for _, place := range []string{
		"h1", "#sessions .task", ".said", ".entry .prose p", ".prose li code", ".prose pre", ".subject", ".call b", ".call pre",
		".outcome", ".todos", "figcaption", ".node.input", ".question .prose", ".question button",
	} {
		p.sees(place, markup)
	}
	p.click("Changes")
	p.lists(".file b", fileName)
	p.lists(".changes .added", "1+"+markup)
	p.fill("Write an answer", markup)
	p.press("Enter")
	p.lists(".question pre",
		`mv lun.json 'a b' && head -c1 /dev/zero >zero # <b>U+202E`,
		`{"command":  "mv lun.json 'a b' \u0026\u0026 head -c1 /dev/zero >zero # <b>U+202E"}`)
	p.click("Approve")
	p.lists(".file summary", "a bwas lun.json+0−0", "zeronew, binary+0−0", fileName+"new+1−0")
	want(p, []string{"icon.svg", "js/main.js"}, `[...document.querySelectorAll("img, script")].map((e) => e.getAttribute("src")).sort()`)
	want(p, false, `"ran" in window`)
}
