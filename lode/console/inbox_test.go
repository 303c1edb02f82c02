package console_test

import (
	"fmt"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestTheOneSessionOfAHundredThatWaitsComesFirst(t *testing.T) {
	t.Parallel()
	const task = "Round every price in the basket to five cents, as the Swiss do"
	s := serve(t, setup{users: true, model: scripted.New(scripted.Use("ask_user", `{"text": "Up or down?"}`))})
	source := repotest.Bare(t, map[string]string{"a": ""}).Source()
	waiting := s.createFor("ann", lode.Spec{Source: source})
	_, err := waiting.Run(t.Context(), task)
	ok(t, err)
	for i := range 99 {
		_, err := s.createFor("bob", lode.Spec{Allow: lode.Allow("echo")}).Run(t.Context(), fmt.Sprintf("Chore %02d.", i)) // it cannot ask
		ok(t, err)
	}

	p := s.open("")
	p.signIn("root-token")
	want(p, "(1) lode", "document.title")
	want(p, []any{task, true}, `const e = all(".task")[0]; [e.textContent, e.scrollHeight === e.clientHeight]`)
	p.sees(".sessions a", "Has a question")
	p.click("More sessions")
	want(p, 100, `all(".task").length`)

	p.fill("Search tasks", "42. CHORE")
	p.lists(".task", "Chore 42.")
	want(p, "(1) lode", "document.title")
	p.click("Filters")
	p.choose("State", "needs")
	p.sees(".sessions", "No session matches.")
	p.fill("Search tasks", " ")
	p.lists(".task", task)
	p.fill("Owner", "bob")
	p.lists(".task")
	p.fill("Owner", "Ann Lee")
	p.sees(".sessions a", "Ann Lee")
	p.choose("State", "")
	p.fill("In repository", "elsewhere")
	p.sees(".sessions", "No session matches.")
	p.fill("In repository", source.URL)
	p.click(task)
	p.fill("Write an answer", "Down")
	p.press("Enter")
	want(p, task+" · lode", "document.title")
}
