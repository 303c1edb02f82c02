package console_test

import (
	"context"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestATypoInTheBranchAndARestartHaveAWayOn(t *testing.T) {
	t.Parallel()
	source := repotest.Bare(t, map[string]string{"a": ""}).Source()
	s := serve(t, setup{model: scripted.New(scripted.Use("hold", "{}"), scripted.Say("Done."))})
	p := s.open("new")
	p.fill("Task", "A long task")
	p.fill("Repository", source.URL)
	p.fill("Branch", "mian")
	p.click("Start")
	p.lists("header .state", "Checkout failed")
	p.sees(".stopped", "mian")
	p.lists(".group", "Needs you1")
	p.click("Dismiss")
	p.lists(".group")
	p.click("Edit and start again")
	p.holds("Task", "A long task")
	p.fill("Branch", source.Branch)
	p.click("Start")
	p.lists(".call.running b", "hold")

	ok(t, s.engine.Close())
	p.sees(".banner", "Trying again.")
	s.start()
	p.lists("header .state", "Interrupted")
	p.lists("[role=alert]")
	p.click("Go on")
	p.sees(".event", "Finished")
}

func TestSubAgentsAndBudgetsOnANarrowWindow(t *testing.T) {
	t.Parallel()
	s := serve(t, setup{model: meteredModel{scripted.New(
		scripted.Use("task", `{"prompt": "Look around"}`),
		scripted.Use("echo", `{"text": "from the sub-agent"}`),
		scripted.Say("Nothing here: "+strings.Repeat("long", 100)),
	)}})
	session := s.create(lode.Spec{Message: "Delegate", Budget: lode.Budget{Tokens: 3000}})
	p := s.open("")
	p.resize(320, 640)
	p.click("Delegate")
	p.sees("[data-type=task]", "Sub-agentNothing here")
	p.lists("[data-type=call] b", "echo")
	p.lists(".state", "Out of budget")
	p.lists(".sidebar, .facts")
	p.fits()
	p.click("Details")
	p.sees(".facts", "3,600 of 3,000")
	p.sees(".facts", "Tokens in3,000Tokens out600")

	p.click("Log")
	p.click("Raise the budget")
	p.fill("Tokens", "")
	p.sees("[role=alert]", "not removed")
	p.write("9000")
	p.choose("Agent", "plan")
	p.click("Tools")
	p.click("echo")
	p.fits()
	p.click("Apply")
	p.lists(".state", "Idle")
	status := s.status(session)
	equal(t, "the settings", []any{"plan", int64(9000), false}, []any{status.Agent, status.Budget.Tokens, lode.Allow(status.Tools...).Allows("echo")})
	p.click("Log")
	p.click("Go on")
	p.sees(".event", "Finished")

	const isDark = `parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128`
	p.media("prefers-color-scheme", "dark")
	want(p, true, isDark)
	p.click("Sessions")
	p.click("Theme: system")
	want(p, false, isDark)
}

func TestAFailedVerificationIsNotTheUsersMessage(t *testing.T) {
	t.Parallel()
	failing := writer.Verifier("tests", func(context.Context, *lode.Env) ([]string, error) {
		return []string{"Shop.lean:7: the proof is missing"}, nil
	})
	s := serve(t, setup{toolkits: []lode.Toolkit{failing}, model: scripted.New(scripted.Say("Done."), scripted.Use("hold", "{}"))})
	p := s.open(s.create(lode.Spec{Message: "Prove it"}).ID())
	p.lists(".feedback .speaker", "Verification failed")
	p.lists(".feedback code", "Shop.lean:7 ")
	p.lists(".said", "Prove it")
}
