package main_test

import (
	"os"
	"strings"
	"testing"
)

func TestControlAnswersWhileACommandRuns(t *testing.T) {
	t.Parallel()
	s := start(t)
	sess := s.create(spec(shop(t), use(sleep(t), write("late", "")), say("Awake.")))
	const text = "  Sleep, \"é\" <b>\r\n"
	equal(t, "queued", sess.message(object{"text": text}), false)
	equal(t, "running", sess.poll(0, 0).Running, true)
	sess.awaitCommand()

	equal(t, "queued", sess.message(object{"text": "Steer."}), true)
	sess.message(object{"text": "Dropped.", "controlOnly": true, "tools": []string{"bash", "write"}})
	s.do("PUT", sess.path("/credentials"), object{}).want(200)
	contains(t, s.do("GET", sess.path("/diff"), nil).want(200).body, "pricing/started")
	sess.post("/messages", object{"text": "Plan.", "agent": "plan"}).refused(409)
	s.do("DELETE", sess.path(""), nil).refused(409)
	st := sess.status()
	equal(t, "state and queue", []any{st.State, st.Queued}, []any{"running", 1})

	equal(t, "abort", decode[object](sess.post("/abort", "ignored").want(202)), object{"aborting": true})
	log := sess.settle()
	equal(t, "log", outline(log), []string{"run_started", "user: " + text, "assistant", "tool_results", "user: Steer.", "aborted"})
	got := results(log)
	contains(t, got[0].Content, "aborted")
	equal(t, "the call that was left", got[1], result{"call_0_1", "write", "(aborted by the user)", true})
	sess.awaitSleepGone()
	equal(t, "the next run's reply", sess.run("Go on.")[8].Text, "Awake.")
}

func TestSteeringAndNarrowingReachTheRun(t *testing.T) {
	t.Parallel()
	s := start(t)
	sess := s.create(with(spec(shop(t), use(block(), write("late", "")), say("Done.")),
		object{"tools": []string{"bash", "read", "write"}, "message": "Start."}))
	sess.awaitCommand()
	sess.message(object{"text": "Steer.", "tools": []string{"read", "bash"}})
	sess.unblock()
	log := sess.settle()
	equal(t, "log", outline(log), []string{"run_started", "user: Start.", "assistant", "tool_results", "user: Steer.", "assistant", "run_finished"})
	contains(t, results(log)[1].Content, "write", "denied by the session tool policy")
	equal(t, "the denied file exists", exists(sess.project("late")), false)

	for _, body := range []object{
		{"text": "Widen.", "tools": []string{"read", "write"}, "agent": "plan"},
		{"text": "Null.", "tools": nil},
		{"text": "Unknown.", "tools": []string{"read"}, "agent": "boss"},
		{"text": " ", "tools": []string{"read"}},
		{"text": "Nothing to control.", "controlOnly": true},
	} {
		sess.post("/messages", body).refused(400)
	}
	s.do("PUT", sess.path("/credentials"), object{"tools": []string{"read"}}).refused(400)

	before := sess.status()
	equal(t, "after the refusals", []any{before.Agent, before.Tools, before.Entries}, []any{"build", []string{"read", "bash"}, len(log)})
	s.crash()
	s.launch()
	equal(t, "status after a restart", sess.status(), before)
	equal(t, "log after a restart", sess.settle(), log)
}

func TestQuestions(t *testing.T) {
	t.Parallel()
	s := start(t)
	ask := call("ask_user", object{"text": "Which unit?", "options": []string{"cents", "euros"}, "freeText": false})
	sess := s.create(with(spec(shop(t), use(ask, write("late", "")), use(ask), use(ask)),
		object{"message": "Start.", "tools": []string{"ask_user", "write"}}))
	asked := func() string {
		var st status
		eventually(t, "the session waits", func() bool { st = sess.status(); return st.State == "waiting" })
		equal(t, "question", st.Question.Question, question{"Which unit?", []string{"cents", "euros"}, false})
		return st.Question.ID
	}
	sess.post("/answer", object{"id": asked(), "answer": "cents"}).want(202) // as soon as it waits

	id := asked()
	s.crash()
	s.launch()
	equal(t, "the question after a restart", asked(), id)
	sess.post("/answer", object{"id": id}).refused(400)
	sess.post("/answer", object{"id": id, "answer": "pounds"}).refused(409)
	sess.post("/answer", object{"id": sess.id, "answer": "cents"}).refused(409)
	sess.post("/messages", object{"text": "Hello?", "tools": []string{}}).refused(409)
	equal(t, "tools after a refusal", sess.status().Tools, []string{"ask_user", "write"})
	equal(t, "the answer's status", decode[status](sess.post("/answer", object{"id": id, "answer": "euros"}).want(202)).ID, sess.id)

	id = asked()
	sess.post("/abort", nil).want(202)
	sess.post("/answer", object{"id": id, "answer": "cents"}).refused(409)
	const answer = "user: Answer to the user question 'Which unit?': "
	equal(t, "log", outline(sess.settle()), []string{
		"run_started", "user: Start.", "assistant", "user_question", "tool_results",
		"run_started", answer + "cents", "assistant", "user_question", "tool_results",
		"run_started", answer + "euros", "assistant", "user_question", "tool_results", "aborted",
	})
	equal(t, "a call after the question ran", exists(sess.project("late")), false)
}

func TestStepLimit(t *testing.T) {
	t.Parallel()
	look := use(call("read", object{"path": "Shop.lean"}))
	sess := start(t, "LODE_MAX_STEPS=2").create(spec(shop(t), look, look, say("Done.")))
	equal(t, "the end", last(sess.run("Look.")).Kind, "out_of_fuel")
	st := sess.status()
	equal(t, "state", st.State, "idle")
	contains(t, st.Error, "2")
}

func TestAbortOnTheLastStepIsAnAbort(t *testing.T) {
	t.Parallel()
	sess := start(t, "LODE_MAX_STEPS=1").create(with(spec(shop(t), use(sleep(t))), object{"message": "Sleep."}))
	sess.awaitCommand()
	sess.post("/abort", nil).want(202)
	equal(t, "the end", last(sess.settle()).Kind, "aborted")
}

func TestAcknowledgedMessageSurvivesKill(t *testing.T) {
	t.Parallel()
	model := newModel(t, reply(use(bash("echo once >> count"), sleep(t))), reply(say("Done.")))
	s := start(t, model.env...)
	sess := s.create(with(spec(shop(t)), object{"message": "Start."}))
	sess.awaitCommand()
	steer := object{"text": "Mind the tax.", "messageKey": "tax"}
	equal(t, "queued", sess.message(steer), true)
	s.crash()
	torn, err := os.OpenFile(sess.file("log.jsonl"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(t, err)
	_, err = torn.WriteString(`{"type": "us`)
	must(t, err)
	must(t, torn.Close())

	s.launch()
	equal(t, "state", sess.status().State, "idle")
	sess.message(steer)
	log := sess.run("Go on.")
	equal(t, "log", outline(log), []string{
		"run_started", "user: Start.", "assistant", "tool_results", "user: Mind the tax.", "interrupted",
		"run_started", "user: Go on.", "assistant", "run_finished",
	})
	equal(t, "times the model was told", strings.Count(last(model.requests()).body, "Mind the tax."), 1)
	contains(t, results(log)[0].Content, "exit code 0")
	contains(t, results(log)[1].Content, "unknown")
	equal(t, "effects", read(t, sess.project("count")), "once\n")
	lacks(t, read(t, sess.file("log.jsonl")), `{"type": "us`)
}
