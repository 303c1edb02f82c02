package console_test

import (
	"errors"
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
	origin := repotest.Bare(t, map[string]string{"shop/price.txt": "mug\n10\n"})
	s := serve(t, setup{model: scripted.New(
		scripted.Use("todo", `{"todos": [{"content": "Ask", "status": "completed"}, {"content": "Edit", "status": "in_progress"}]}`),
		scripted.Use("ask_user", `{"text": "How much?", "options": ["11", "12"]}`),
		saying("Editing `price.txt`.", scripted.Use("edit", `{"path": "price.txt", "old": "10", "new": "12"}`)),
		scripted.Use("publish", `{"message": "Raise the price"}`),
		scripted.Say("Done."),
	)})
	p := s.open("")
	p.sees(".sessions", "No sessions yet.")
	p.fill("Task", "Raise the price")
	p.fill("Repository", origin.Source().URL)
	p.fill("Project directory", "shop")
	p.fill("Ask before", "nothing")
	p.fill("Tokens", "5000")
	p.click("It is published")
	p.click("Tools")
	p.click("echo")
	p.click("Start")
	p.sees(".refused", "nothing")
	p.fill("Ask before", "edit, publish")
	p.fill("Model", "nobody/")
	p.click("Start")
	p.sees(".refused", "no model is set")
	p.fill("Model", " ")
	p.click("Limit the hosts")
	p.fill("Hosts", "a.test")
	p.click("Start")

	p.sees(".question", "How much?")
	p.lists(".task", "Raise the price")
	p.lists(".todos .in_progress", "Edit")
	p.sees(".facts", "0 of 5,000")
	parent := s.status(s.shown(p))
	equal(t, "the approvals", []string{"edit", "publish"}, parent.Approve)
	equal(t, "the hosts", []string{"a.test"}, parent.Hosts)
	equal(t, "whether it has echo", false, slices.Contains(parent.Tools, "echo"))
	p.click("12")
	p.sees(".said", "'How much?': 12")
	p.lists(".question .diff > :not(.hunk)", "11 mug", "2-10", "2+12") // each line's numbers, its sign and its text
	want(p, 3, `new Set(all(".question .diff > :not(.hunk)").map((e) => getComputedStyle(e).backgroundColor)).size`)
	p.click("Approve")

	p.lists(".review .file b", "shop/price.txt")
	p.click("Approve and publish")
	p.sees(".facts", "VerificationPassed")
	p.sees(".ledger", "Not checked")
	if log := origin.Git(t, "log", "--format=%s"); !strings.HasPrefix(log, "Raise the price") {
		t.Errorf("the branch has these commits:\n%s", log)
	}
	p.click("Changes")
	p.sees(".tally", "no unpublished changes")

	p.click("Log")
	p.sees(".event", "Finished")
	var fork string
	ok(t, p.eval(&fork, `all(".entry").find((e) => e.textContent.includes("Editing")).querySelector(".margin button").ariaLabel`))
	p.reach("Tab", fork)
	p.press("Enter")
	p.click("Make a fork")
	p.sees("[data-kind=forked]", "Forked from session "+parent.ID[:8])
	p.lists(".call.ok b", "todo", "ask_user", "edit")
	child := s.status(s.shown(p))
	if price, err := os.ReadFile(filepath.Join(child.Dir, "shop", "price.txt")); string(price) != "mug\n12\n" {
		t.Errorf("the fork has the price %q (%v)", price, err)
	}

	p.click("Delete")
	p.click("Cancel")
	p.lists("dialog")
	p.click("Delete")
	p.click("Delete for good")
	want(p, []string{"#/" + parent.ID}, `all(".sessions a").map((a) => a.hash)`)
	if _, err := s.engine.Session(t.Context(), child.ID); !errors.Is(err, lode.ErrNotFound) {
		t.Errorf("after the deletion: %v", err)
	}
	p.holds("Task", "")
	p.holds("Project directory", "shop")
}

func TestALiveRunByKeyboard(t *testing.T) {
	t.Parallel()
	model := pacedModel{scripted.New(saying("One, two.", scripted.Use("echo", `{"text": "three"}`))), make(chan provider.Delta, 8)}
	s := serve(t, setup{model: model})
	session := s.create(lode.Spec{})
	p := s.open(session.ID())
	p.reach("Tab", "Send a message")
	p.write("Count")
	p.press("Shift+Enter")
	p.write("slowly")
	p.press("Enter")
	p.lists(".said", "Count\nslowly")
	model.pieces <- provider.Delta{Text: "A false start"}
	p.lists(".writing", "A false start")
	model.pieces <- provider.Delta{Retry: &provider.Retry{Attempt: 2, Cause: errors.New("overloaded")}}
	p.sees(".writing", "overloaded")
	model.pieces <- provider.Delta{Text: "One,"}
	model.pieces <- provider.Delta{Text: " two"}
	p.lists(".writing", "One, two")

	for _, text := range []string{"Faster", "Slower"} {
		p.write(text)
		p.press("Enter")
	}
	p.lists(".queued .words", "Faster", "Slower")
	p.reach("Shift+Tab", "Withdraw")
	p.press("Enter")
	p.lists(".unsent .words", "Slower")
	model.pieces <- provider.Delta{}
	p.lists(".said", "Count\nslowly", "Slower")
	p.lists(".prose", "One, two.")
	p.reach("Shift+Tab", "echothree")
	p.press("Enter")
	p.lists(".call pre", "three", "three")
	p.reach("Shift+Tab", "Abort")
	p.press("Enter")
	p.lists("[data-kind=aborted] b", "Aborted")
}

func TestEachApprovalAndItsResultAreShownAtOnce(t *testing.T) {
	t.Parallel()
	padded := object{"text": "two" + strings.Repeat("\n", 50) + "and more"}
	s := serve(t, setup{model: scripted.New(together(scripted.Use("echo", `{"text": "one"}`), scripted.Use("echo", padded)))})
	p := s.open(s.create(lode.Spec{Approve: []string{"echo"}, Message: "Echo"}).ID())
	p.resize(390, 720)
	p.click("Approve")
	p.lists(".approval", "Approvedecho one")
	const marks = `all(".call .mark").map((e) => e.ariaLabel)`
	want(p, []string{"Done", "Waits for approval"}, marks)
	ok(t, s.engine.Close())
	s.start()
	p.reload()
	want(p, []string{"Done", "Waits for approval"}, marks)
	p.lists(".question .tag", "More below")
	want(p, true, `const box = all(".asked")[0]; box.scrollTop = box.scrollHeight; true`)
	p.lists(".question .tag")

	// Nothing lies over any part of a call's line, even beside an unfolded one.
	p.click("echotwo")
	want(p, true, `all(".call summary").every((e) => {
		e.scrollIntoView({block: "center"});
		const {left, right, y, height} = e.getBoundingClientRect();
		return [left + 4, right - 4].every((x) => e.contains(document.elementFromPoint(x, y + height / 2)));
	})`)
	p.click("Fork at entry")
	p.sees("dialog", "Fork the session here?")
	equal(t, "the number of sessions", 1, s.sessions())
	p.click("Cancel")

	// Someone else decides first, and the page does not know yet.
	p.fill("Reason to decline", "It says more")
	s.freeze("/live")
	p.until(s.hasSpoiled)
	session := s.shown(p)
	ok(t, session.Answer(t.Context(), s.status(session).Question.ID, "yes"))
	p.click("Decline")
	p.lists(".refused .words", "It says more")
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
	const endIsInView = `all(".entry").at(-1).getBoundingClientRect().bottom <= all(".log .scroller")[0].getBoundingClientRect().bottom`
	p.sees(".entry", "Finished")
	want(p, 200, `all(".entry").length`)
	want(p, true, endIsInView)
	p.click("Show earlier")
	want(p, 400, `all(".entry").length`)
	want(p, 398, `all(".call.ok").length`)
	want(p, true, `Math.abs(all(".entry")[200].getBoundingClientRect().y - all(".log .scroller")[0].getBoundingClientRect().y) < 100`)

	_, err = session.Run(t.Context(), "More")
	ok(t, err)
	p.sees(".said", "More")
	want(p, false, endIsInView)
	p.click("Go to the latest")
	want(p, true, endIsInView)
}
