package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestNothingIsDoneTwiceWhenRepliesAreLost(t *testing.T) {
	t.Parallel()
	s := serve(t, setup{model: scripted.New(scripted.Use("ask_user", `{"text": "Which?"}`), scripted.Use("hold", "{}"))})
	p := s.open("new")
	p.fill("Task", "Begin")
	p.fill("Repository", repotest.Bare(t, map[string]string{"a": ""}).Source().URL)
	s.dropReplies("POST")
	p.click("Start")
	p.click("Stop trying")
	p.reload()
	p.click("Start")
	p.sees(".unsent", "is not confirmed")
	p.isOff("Start")
	s.heal()
	p.sees(".question", "Which?")
	session := s.shown(p)

	s.dropReplies("POST")
	p.fill("Write an answer", "This")
	p.press("Enter")
	p.sees(".unsent", "Your answer is not confirmed")
	p.lists(".call.running b", "hold")
	p.fill("Steer the run", "Faster")
	p.press("Enter")
	p.sees(".unsent", "Faster")
	p.reload()
	p.sees(".unsent", "Faster")
	s.heal()
	p.lists(".unsent", "FasterQueued for the agent's next stepWithdraw")

	s.dropReplies("POST")
	p.click("Abort")
	p.lists("header .state", "Idle")
	p.click("Fork at entry")
	p.click("Make a fork")
	p.sees(".unsent", "The fork is not confirmed")
	s.heal()
	p.sees("[data-kind=forked]", "Forked")
	p.visit(session.ID())
	p.sees(".event", "Aborted")
	p.lists(".unsent")
	equal(t, "the messages", []string{"Begin", "Answer to the user question 'Which?': This", "Faster"}, s.said(session))
	equal(t, "the number of sessions", 2, s.sessions())
}

func TestSilenceIsNoticedAndOutlasted(t *testing.T) {
	t.Parallel()
	s := serve(t, setup{model: scripted.New(scripted.Use("hold", "{}"))})
	session := s.create(lode.Spec{Message: "Wait"})
	p := s.open(session.ID())
	p.lists(".state", "Running", "Running")

	s.freeze("/live")
	p.until(s.hasSpoiled)
	p.pass(10 * time.Second)
	p.lists("header .state", "Last seen: running")
	p.sees(".banner", "The server does not answer.")

	s.freeze("")
	p.fill("Steer the run", "Hello?")
	p.press("Enter")
	p.sees(".unsent", "Hello?")
	p.asTimePasses(func() {
		p.sees(".unsent", "is not confirmed")
		p.lists(".state", "Last seen: running", "Last seen: running")
		want(p, "(?) lode", "document.title")
		s.heal()
		p.sees(".queued", "Hello?")
		p.lists(".state", "Running", "Running")
		p.lists("[role=alert]")
	})
	equal(t, "the messages", []string{"Wait", "Hello?"}, s.said(session))

	// An abort that comes late could stop another run than was meant.
	s.freeze("POST")
	p.click("Abort")
	p.until(s.hasSpoiled)
	s.heal()
	p.pass(3 * time.Minute)
	p.sees(".refused", "is no longer tried")
	equal(t, "the state", lode.StateRunning, s.status(session).State)
}

// This test is not parallel, since its tabs would slow the others.
func TestTwentyTabsShareSixConnectionsAndOneSignIn(t *testing.T) {
	s := serve(t, setup{users: true, model: scripted.New()})
	var (
		sessions []*lode.Session
		tabs     []*page
	)
	for i := range 20 {
		sessions = append(sessions, s.createFor("ann", lode.Spec{}))
		tabs = append(tabs, s.open(sessions[i].ID()))
		tabs[i].resize(400, 300)
		if i == 0 {
			tabs[0].signIn("ann-token")
		}
		tabs[i].lists("header .state", "Idle")
	}
	want(tabs[0], []any{false, "visible"}, `[isSecureContext, document.visibilityState]`)
	for i, session := range sessions {
		_, err := session.Send(t.Context(), lode.Message{Text: fmt.Sprint("Task ", i)})
		ok(t, err)
	}
	for i, tab := range tabs {
		tab.lists(".said", fmt.Sprint("Task ", i))
	}
}

func TestMessagesKeepTheirOrderWhenTheClockIsSetBack(t *testing.T) {
	t.Parallel()
	s := serve(t, setup{model: scripted.New()})
	p := s.open(s.create(lode.Spec{}).ID())
	s.refuse("POST", http.StatusBadGateway, "<html>")
	for _, text := range []string{"One", "Two"} {
		p.fill("Send a message", text)
		p.press("Enter")
		p.pass(-time.Hour)
	}
	p.lists(".unsent .words", "One", "Two")
	p.reload()
	s.heal()
	p.lists(".said", "One", "Two")
}
