package console_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

// The server has no token, so every request here passes its origin guard.
func TestASessionFromItsFormToItsDeletion(t *testing.T) {
	t.Parallel()
	const publishing = `{"message": "Raise the price"}`
	origin := repotest.Bare(t, map[string]string{"shop/price.txt": "mug\n10\n"})
	s := serve(t, setup{model: scripted.New(
		scripted.Use("todo", `{"todos": [{"content": "Ask", "status": "completed"}, {"content": "Edit", "status": "in_progress"}]}`),
		scripted.Use("ask_user", `{"text": "How much?", "options": ["11", "12"]}`),
		saying("Editing `price.txt`.", scripted.Use("edit", `{"path": "price.txt", "old": "10", "new": "12"}`)),
		scripted.Use("publish", `{"message": "Oops"}`),
		scripted.Use("publish", publishing),
		scripted.Say("Done."),
	)})
	p := s.open("")
	p.sees("#sessions-note", "No sessions yet.")
	p.fill("Task", "Raise the price")
	p.fill("Repository", origin.Source().URL)
	p.fill("Project directory", "shop")
	p.fill("Agent", "nobody")
	p.fill("Ask me before", "bash, publish")
	p.fill("Tokens", "5000")
	p.click("It is published")
	p.click("Start")
	p.sees("#problem [role=alert]", "nobody")
	p.fill("Agent", "build")
	p.click("Start")

	p.sees(".question", "How much?")
	p.lists("#sessions .task", "Raise the price")
	p.lists(".todos [data-status=in_progress]", "Edit")
	p.sees(".facts", "0 of 5,000")
	parent := s.shown(p)
	if !slices.Equal(parent.Approve, []string{"bash", "publish"}) {
		t.Errorf("the session asks before %q", parent.Approve)
	}
	p.click("12")
	p.sees(".said", "'How much?': 12")
	p.lists(".entry .prose code", "price.txt")

	p.sees(".question pre", "Oops")
	p.click("Changes")
	p.lists(".file b", "shop/price.txt")
	p.lists(".changes .removed", "2-10") // the line's number, its sign and its text
	p.lists(".changes .added", "2+12")
	want(p, 3, `new Set(all(".changes .diff > :not(.hunk)").map((e) => getComputedStyle(e).backgroundColor)).size`)
	p.click("Decline")
	p.lists(".question pre:not(.review)", publishing)
	p.sees(".question .review", "modified shop/price.txt")
	p.click("Approve")
	p.sees(".facts", "VerificationPassed")
	p.sees(".ledger", "Not checked")
	p.sees(".changes", "no unpublished changes")
	if log := origin.Git(t, "log", "--format=%s"); !strings.HasPrefix(log, "Raise the price") || strings.Contains(log, "Oops") {
		t.Errorf("the branch has these commits:\n%s", log)
	}

	p.click("Log")
	p.sees(".event", "Finished")
	p.lists(".call .body")
	p.click("editprice.txt")
	p.lists(".call .added", "+12")
	var fork string
	ok(t, p.eval(&fork, `all(".entry").find((e) => e.textContent.includes("Editing")).querySelector("button").ariaLabel`))
	p.reach("Tab", fork)
	p.press("Enter")
	p.sees("[data-kind=forked]", "Forked from session "+parent.ID[:8])
	p.lists(".call[data-result=ok] b", "todo", "ask_user", "edit")
	child := s.shown(p)
	if price, err := os.ReadFile(filepath.Join(child.Dir, "shop", "price.txt")); string(price) != "mug\n12\n" {
		t.Errorf("the fork has the price %q (%v)", price, err)
	}

	p.click("Delete")
	p.click("Keep it")
	p.lists("dialog")
	s.shown(p)
	p.click("Delete")
	p.click("Delete for good")
	want(p, []string{"#/" + parent.ID}, `all("#sessions a").map((a) => a.hash)`)
	if _, err := s.engine.Session(t.Context(), child.ID); !errors.Is(err, lode.ErrNotFound) {
		t.Errorf("after the deletion: %v", err)
	}
	want(p, true, "!!(location.hash = %s)", "#/"+child.ID)
	p.sees("main", "There is no such session.")
	p.click("New session")
	want(p, []string{"", "shop"}, `[control("Task").value, control("Project directory").value]`)
}

func TestALiveRunByKeyboardWithAToken(t *testing.T) {
	t.Parallel()
	const token = "the-token"
	model := pacedModel{scripted.New(
		saying("One, two.", scripted.Use("echo", `{"text": "three"}`)),
		scripted.Use("ask_user", `{"text": "What next?"}`),
		scripted.Use("echo", `{"text": "four"}`),
	), make(chan provider.Delta, 8)}
	s := serve(t, setup{model: model, token: token})
	session := s.create(lode.Spec{})
	p := s.open(session.ID())

	p.sees("dialog", "needs its token")
	p.press("Escape")
	p.sees("dialog", "needs its token")
	p.write("a guess")
	p.press("Enter")
	p.sees("dialog [role=alert]", "refused")
	p.write(token)
	p.press("Enter")
	p.lists("header .state", "Idle")

	p.reach("Tab", "Send a message")
	p.write("Count")
	p.press("Shift+Enter")
	p.write("slowly")
	p.press("Enter")
	p.lists(".said", "Count\nslowly")
	model.pieces <- provider.Delta{Text: "A false start"}
	p.lists(".draft", "A false start")
	model.pieces <- provider.Delta{Retry: &provider.Retry{Attempt: 2, Cause: errors.New("overloaded")}}
	p.sees(".draft", "overloaded")
	model.pieces <- provider.Delta{Text: "One,"}
	p.lists(".draft", "One,")

	want(p, "", `control("Steer the run").value`)
	s.outage(func() {
		p.sees(".connection", "Reconnecting")
		model.pieces <- provider.Delta{Text: " two"}
	})
	p.lists(".draft", "One, two")
	if !s.received(func(r *http.Request) bool { return r.Header.Get("Last-Event-ID") == "1" }) {
		t.Error("the stream was not resumed after its last entry")
	}

	p.reach("Tab", "Steer the run")
	p.write("Faster")
	p.press("Enter")
	p.sees(".queued", "1 message")
	model.pieces <- provider.Delta{}
	p.lists(".said", "Count\nslowly", "Faster")
	p.lists(".prose", "One, two.")
	p.reach("Shift+Tab", "echothree")
	p.press("Enter")
	p.lists(".call pre", "three", "three")

	p.reach("Tab", "Steer the run")
	p.write("Go on")
	model.pieces <- provider.Delta{}
	p.sees("#announcer", "What next?")
	p.reach("Tab", "Write an answer")
	p.press("Enter")
	p.sees("#problem", "before the question came")
	p.press("Enter")
	p.lists("header .state", "Running")
	p.reach("Shift+Tab", "Abort")
	p.press("Enter")
	p.lists("[data-kind=aborted] b", "Aborted")
	want(p, "Send a message", "name(document.activeElement)")

	p.send("Page.reload", nil)
	p.sees(".said", "'What next?': Go on")
	if s.received(func(r *http.Request) bool { return strings.Contains(r.RequestURI+r.Referer(), token) }) {
		t.Error("the token was in a URL")
	}
}

func TestSubAgentsAndBudgetsOnANarrowWindow(t *testing.T) {
	t.Parallel()
	model := meteredModel{scripted.New(
		scripted.Use("task", `{"prompt": "Look around"}`),
		scripted.Use("echo", `{"text": "from the sub-agent"}`),
		scripted.Say("Nothing here: "+strings.Repeat("long", 100)),
	)}
	s := serve(t, setup{model: model})
	s.create(lode.Spec{Message: "Delegate", Budget: lode.Budget{Tokens: 3000}})
	p := s.open("")
	p.resize(360, 640)
	p.click("Delegate")
	p.sees("[data-type=task]", "Sub-agentNothing here")
	p.lists("[data-type=call] b", "echo")
	p.sees(".event", "Out of budget")
	p.lists("#sidebar, .details")
	want(p, []string{}, `all("body *").filter((e) => e.getBoundingClientRect().right > innerWidth).map((e) => e.className)`)

	p.click("Details")
	p.sees(".facts", "Input3,000Output600")
	p.sees(".facts", "3,600 of 3,000")
	p.click("Change the budget")
	want(p, true, `const e = all("[name=tokens]")[0]; e.select(); e.focus(); e.value === "3000"`)
	want(p, true, `document.execCommand("delete")`)
	p.press("Enter")
	p.sees("#problem", "not removed")
	p.click("Dismiss")
	want(p, true, `const e = all("[name=tokens]")[0]; e.focus(); e.value === ""`)
	p.write("9000")
	p.click("Set the budget")
	p.sees(".facts", "3,600 of 9,000")
	p.click("Log")
	p.fill("Send a message", "Go on")
	p.press("Enter")
	p.sees(".event", "Finished")

	const isDark = `parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128`
	p.media("prefers-color-scheme", "dark")
	want(p, true, isDark)
	p.click("Sessions")
	p.click("Theme: system")
	want(p, false, isDark)
}

func TestALongLogKeepsLittleInThePage(t *testing.T) {
	t.Parallel()
	const steps = 1000 // of two entries each
	script := slices.Repeat([]scripted.Reply{saying("Again.", scripted.Use("echo", `{"text": "again"}`))}, steps)
	s := serve(t, setup{model: scripted.New(append(script, scripted.Say("The end."))...)})
	session := s.create(lode.Spec{})
	_, err := session.Run(t.Context(), "Repeat")
	ok(t, err)

	p := s.open(session.ID())
	const endIsInView = `all(".entry").at(-1).getBoundingClientRect().bottom <= all(".log")[0].getBoundingClientRect().bottom`
	p.sees(".entry", "Finished")
	want(p, 200, `all(".entry").length`)
	want(p, true, endIsInView)
	p.click("Show earlier")
	want(p, 400, `all(".entry").length`)
	want(p, 398, `all(".call[data-result=ok]").length`)

	_, err = session.Run(t.Context(), "More")
	ok(t, err)
	p.sees(".said", "More")
	want(p, false, endIsInView)
	p.click("Go to the latest")
	want(p, true, endIsInView)
}
