package console_test

import (
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestDraftsLastAndGoOnlyWhereTheyWereMeantTo(t *testing.T) {
	t.Parallel()
	s := serve(t, setup{model: scripted.New(scripted.Use("ask_user", `{"text": "Red?"}`), scripted.Use("ask_user", `{"text": "Round?"}`), scripted.Say("Done."))})
	first, second := s.create(lode.Spec{}), s.create(lode.Spec{})
	p := s.open("new")
	p.fill("Task", "A task")
	p.visit(first.ID())
	p.fill("Send a message", "For the first")
	p.visit(second.ID())
	p.holds("Send a message", "")
	p.sees(".sessions .tag", "Draft")
	p.reload()
	p.click("New session")
	p.holds("Task", "A task")
	p.visit(first.ID())
	p.holds("Send a message", "For the first")

	_, err := first.Run(t.Context(), "Ask")
	ok(t, err)
	p.sees("[role=alert]", "You began this before the question came.")
	p.isOff("Answer")
	p.click("Use it as the answer")

	// Someone else answers first, and the page does not know yet.
	s.freeze("/live")
	p.until(s.hasSpoiled) // so no earlier request is still under way
	ok(t, first.Answer(t.Context(), s.status(first).Question.ID, "Blue"))
	p.press("Enter")
	p.sees(".refused", "For the first")
	s.heal()
	p.asTimePasses(func() { p.sees(".question", "Round?") })
	p.click("Edit")
	p.sees("[role=alert]", "no longer open")

	ok(t, first.Answer(t.Context(), s.status(first).Question.ID, "Square"))
	p.sees(".event", "Finished")
	p.reach("Tab", "Send a message")
	p.press("Enter")
	p.holds("Send a message", "For the first")
	equal(t, "the number of messages", 3, len(s.said(first)))
	p.click("Use it as a message")
	p.press("Enter")
	p.sees(".said", "For the first")
}

func TestNothingOfAUserIsLeftForTheNext(t *testing.T) {
	t.Parallel()
	s := serve(t, setup{users: true, model: scripted.New()})
	anns, bobs := s.createFor("ann", lode.Spec{Message: "Ann's secret"}), s.createFor("bob", lode.Spec{Message: "Bob's secret"})
	lacks := func(p *page, text string) {
		p.Helper()
		want(p, false, `[document.documentElement.textContent, JSON.stringify(localStorage), JSON.stringify(sessionStorage)].join().includes(%s)`, text)
	}
	p := s.open(anns.ID())
	p.signIn("a guess")
	p.sees("[role=alert]", "refused")
	p.signIn("ann-token")
	p.fill("Send a message", "Ann's draft")
	other := s.open(anns.ID())
	other.holds("Send a message", "Ann's draft")
	want(p, false, `JSON.stringify(localStorage).includes("ann-token")`)

	s.revoked.Store("ann", true)
	for _, tab := range []*page{p, other} {
		tab.sees("h1", "Sign in")
		want(tab, false, `document.documentElement.textContent.includes("Ann's")`)
		lacks(tab, "ann-token")
	}
	s.revoked.Delete("ann") // as if her token had expired, and she had another
	p.signIn("ann-token")
	p.click("Ann's secret")
	p.holds("Send a message", "Ann's draft")

	s.revoked.Store("ann", true)
	p.sees(".note", "keeps what was typed")
	p.signIn("bob-token")
	other.lists(".task", "Bob's secret")
	lacks(p, "Ann's")
	lacks(other, "Ann's")
	other.visit(anns.ID())
	other.sees("h1", "There is no such session.")
	other.visit(bobs.ID())
	other.fill("Send a message", "Bob's draft")
	p.sees(".sessions .tag", "Draft")
	p.click("Sign out bob")
	p.click("Remove them and sign out")
	for _, tab := range []*page{p, other} {
		tab.sees("h1", "Sign in")
		lacks(tab, "Bob's")
		lacks(tab, "bob-token")
	}
}
