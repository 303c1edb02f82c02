package formats_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

// A story is a session that one version begins, and every later one carries on.
// Once it is in a fixture, its name and its request stay as they are.
type story struct {
	begin   func(*testing.T, *world) *lode.Session
	carryOn func(*testing.T, *world, *lode.Session)
}

func stories() map[string]story {
	return map[string]story{
		"approval": approval(), "compaction": compaction(), "conversation": conversation(), "fork": fork(),
		"question": question(), "repository": repository(), "terms": terms(), "unfinished": unfinished(), "subagent": subagent(),
	}
}

func conversation() story {
	create := func(t *testing.T, w *world) *lode.Session {
		spec := specOf(t, object{"requestKey": "first", "tools": []string{"todo", "task", "ask_user"}, "budget": object{"tokens": 9000}},
			use(call("todo", object{"todos": []object{{"content": "Price <it>", "status": "in_progress"}}}), call("task", object{"prompt": "Look."})),
			say("∀ n, n ≤ n\x00"), say("Planned."), use(call("ask_user", object{"text": "Still allowed?"})), say("Again."))
		spec.Owner, spec.Labels = "ada", map[string]string{"team": "pricing"}
		return w.create(t, spec)
	}
	first := lode.Message{Text: "Plan the work.", Key: "m1", Change: lode.Change{Agent: "plan"}}
	return story{func(t *testing.T, w *world) *lode.Session {
		s := create(t, w)
		_, err := s.Send(t.Context(), first)
		must(t, err)
		wait(t, s)
		must(t, s.Update(t.Context(), lode.Change{Allow: lode.Allow("todo")}))
		return s
	}, func(t *testing.T, w *world, s *lode.Session) {
		same(t, "the session of the request's key", create(t, w).ID(), s.ID())
		var owned []string
		for status, err := range w.engine.Tenant("ada").List(t.Context()) {
			must(t, err)
			owned = append(owned, status.ID)
		}
		same(t, "the owner's sessions", owned, []string{s.ID()})
		repeat, err := s.Send(t.Context(), first)
		must(t, err)
		same(t, "the message's key is known", repeat, true)
		same(t, "the reply", run(t, s).Text, "Again.")
		contains(t, w.seenOf(s), first.Text, "n ≤ n\x00", `{"thought":0}`, "denied")
	}}
}

func question() story {
	return story{func(t *testing.T, w *world) *lode.Session {
		s := w.create(t, specOf(t, nil, use(call("ask_user", object{"text": "Which?", "options": []string{"net", "gross"}, "freeText": false})), say("Noted.")))
		run(t, s)
		return s
	}, func(t *testing.T, w *world, s *lode.Session) {
		same(t, "the reply", answer(t, s, "gross").Text, "Noted.")
		contains(t, w.seenOf(s), "'Which?': gross")
	}}
}

func approval() story {
	return story{func(t *testing.T, w *world) *lode.Session {
		s := w.create(t, specOf(t, object{"source": shop(), "approve": []string{"bash"}},
			use(write("before", "1\n"), call("bash", object{"command": "echo 2 >>before"}), call("read", object{"path": "before"}))))
		run(t, s)
		return s
	}, func(t *testing.T, _ *world, s *lode.Session) {
		answer(t, s, "yes")
		contains(t, diff(t, s), "@@ -0,0 +1,2 @@\n+1\n+2\n")
	}}
}

// subagent waits for an approval, in a session that has an image and owes a typed answer.
func subagent() story {
	return story{func(t *testing.T, w *world) *lode.Session {
		var picture bytes.Buffer
		must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
		s := w.create(t, specOf(t, object{
			"source": shop(), "approve": []string{"bash"}, "attended": true, "message": "Count.",
			"images": []object{{"data": picture.Bytes()}}, "answerSchema": object{"type": "object", "required": []string{"n"}},
		},
			use(call("task", object{"prompt": "Write it down."})), use(write("n", "1\n"), call("bash", object{"command": "echo 2 >>n"})), say("Written."),
			use(call("submit_answer", object{})), use(call("submit_answer", object{"n": 2}))))
		wait(t, s)
		return s
	}, func(t *testing.T, _ *world, s *lode.Session) {
		same(t, "the answer", string(answer(t, s, "yes").Answer), `{"n":2}`)
		contains(t, diff(t, s), "@@ -0,0 +1,2 @@\n+1\n+2\n")
		log := entries(t, s)
		picture, err := s.Image(t.Context(), log[slices.IndexFunc(log, func(e lode.Entry) bool { return e.Images != nil })].Images[0].ID)
		must(t, err)
		same(t, "the image's width", picture.Width, 3)
	}}
}

func compaction() story {
	return story{func(t *testing.T, w *world) *lode.Session {
		s := w.create(t, specOf(t, object{"message": "Tidy up.", "model": object{"contextWindow": 8000}},
			use(call("todo", object{"todos": []object{}, "padding": strings.Repeat("word ", 4000)})), say("Done."), say("Again.")))
		wait(t, s)
		same(t, "it was compacted", slices.ContainsFunc(entries(t, s), isCompaction), true)
		return s
	}, func(t *testing.T, w *world, s *lode.Session) {
		same(t, "the reply", run(t, s).Text, "Again.")
		// The task is no message of its own any more: the summary comes first, and quotes it.
		before, after, summarized := strings.Cut(w.seenOf(s), "(scripted summary)")
		same(t, "the model saw the summary", summarized, true)
		same(t, "the task's mentions before and after it", []int{strings.Count(before, "Tidy up."), strings.Count(after, "Tidy up.")}, []int{0, 1})
		contains(t, after, "the user wrote:\nTidy up.")
		log := entries(t, s)
		kept := log[slices.IndexFunc(log, isCompaction)].FirstKept < firstResults(t, s) // as in the first fixture
		same(t, "the model saw the call", strings.Contains(after, `"todos"`), kept)
	}}
}

func repository() story {
	return story{func(t *testing.T, w *world) *lode.Session {
		s := w.create(t, specOf(t, object{"source": shop(), "background": true, "message": "Price it.", "verify": object{"check": true}},
			use(write("prices", "draft\n")), use(write("prices", "published\n"), publish()),
			use(call("bash", object{"command": "echo unpublished >tax; chmod +x tax; rm README.md"})), say("Done."),
			use(publish()), say("Published.")))
		wait(t, s)
		_, err := s.Call(t.Context(), "write", []byte(`{"path": "direct", "content": "by hand\n"}`))
		must(t, err)
		return s
	}, func(t *testing.T, w *world, s *lode.Session) {
		early, err := s.Fork(t.Context(), firstResults(t, s))
		must(t, err)
		contains(t, diff(t, early), "+draft")
		same(t, "the reply", run(t, s).Text, "Published.")
		same(t, "the branch", w.origin.Git(t, "ls-tree", "-r", "--format=%(objectmode) %(path)", "main"), "100644 direct\n100644 prices\n100755 tax")
		same(t, "its commits", w.origin.Git(t, "rev-list", "--count", "main"), "3")
	}}
}

// fork's parent is deleted, so it stands on what it has stored itself.
func fork() story {
	return story{func(t *testing.T, w *world) *lode.Session {
		parent := w.create(t, specOf(t, object{"source": shop()}, use(write("a", "shared\n")), use(write("b", "later\n"))))
		run(t, parent)
		s, err := parent.Fork(t.Context(), firstResults(t, parent))
		must(t, err)
		must(t, parent.Delete(t.Context()))
		return s
	}, func(t *testing.T, _ *world, s *lode.Session) {
		run(t, s)
		contains(t, diff(t, s), "+shared", "+later")
		start, err := s.Fork(t.Context(), 0)
		must(t, err)
		same(t, "the diff at the first entry", diff(t, start), "")
	}}
}

// terms is a session whose model is brokered, with bounds for lun.
func terms() story {
	execution := func(effects ...string) object {
		return object{
			"policy":    object{"effects": effects, "domains": []string{}},
			"binding":   object{"org_id": liaisontest.DefaultOrg, "user_id": "u1", "graph_id": "g1"},
			"functions": []string{"total"}, "graphs": []string{"cart"}, "connectors": object{},
		}
	}
	change := func(t *testing.T, s *lode.Session, fields object) error {
		return s.Update(t.Context(), lode.Change{Fields: recode[lode.Fields](t, fields)})
	}
	create := func(t *testing.T, w *world) *lode.Session {
		return w.create(t, specOf(t, object{
			"requestKey": "terms", "execution": execution("Trace", "Error"), "buildContracts": object{"outputs": object{"total": "Nat"}},
			"model": object{"name": "small", "credentials": w.broker.Credentials(liaisontest.Grant{Provider: "mistral", Unbound: true})},
		}))
	}
	return story{func(t *testing.T, w *world) *lode.Session {
		s := create(t, w)
		must(t, change(t, s, object{"execution": execution("Trace")}))
		return s
	}, func(t *testing.T, w *world, s *lode.Session) {
		same(t, "the session of the request's key", create(t, w).ID(), s.ID())
		contains(t, fmt.Sprint(change(t, s, object{"execution": execution("Trace", "Error")})), "Error")
		other := w.broker.Credentials(liaisontest.Grant{Provider: "mistral", Account: "other/mistral"})
		contains(t, fmt.Sprint(change(t, s, object{"credentials": object{"model": other}})), "cannot change from user1/mistral")
		must(t, change(t, s, object{"execution": execution("Trace")}))
	}}
}

// unfinished has one call done, one in flight and a message queued. It is the
// last to begin, so that its recovery does not change the order of the list.
func unfinished() story {
	return story{func(t *testing.T, w *world) *lode.Session {
		s := w.create(t, specOf(t, object{"source": shop(), "message": "Go."}, use(write("a", "finished\n"), call("hold", nil)), say("Recovered.")))
		<-w.holding
		_, err := s.Send(t.Context(), lode.Message{Text: "Also this."})
		must(t, err)
		return s
	}, func(t *testing.T, w *world, s *lode.Session) {
		if !w.roaming { // or it has gone on by itself
			run(t, s)
		}
		same(t, "the reply", wait(t, s).Text, "Recovered.")
		contains(t, w.seenOf(s), "Wrote", "outcome unknown", "Also this.")
		contains(t, diff(t, s), "+finished")
	}}
}

type object = map[string]any

func shop() object                              { return object{"url": "file:///srv/lode/shop.git", "branch": "main"} }
func say(text string) object                    { return object{"text": text} }
func use(calls ...object) object                { return object{"calls": calls} }
func call(name string, arguments object) object { return object{"name": name, "arguments": arguments} }
func write(path, content string) object {
	return call("write", object{"path": path, "content": content})
}
func publish() object { return call("publish", object{"message": "Work"}) }

// specOf reads a request, to which it adds the scripted model if there are replies.
func specOf(t *testing.T, fields object, replies ...object) lode.Spec {
	request := object{}
	if maps.Copy(request, fields); replies != nil {
		model := object{"api": "scripted", "script": replies}
		given, _ := fields["model"].(object)
		maps.Copy(model, given)
		request["model"] = model
	}
	spec, err := lode.ParseSpec(recode[json.RawMessage](t, request))
	must(t, err)
	return spec
}

func (w *world) create(t *testing.T, spec lode.Spec) *lode.Session {
	t.Helper()
	s, err := w.engine.Create(t.Context(), spec)
	must(t, err)
	return s
}

func run(t *testing.T, s *lode.Session) lode.Result {
	t.Helper()
	result, err := s.Run(t.Context(), "Go on.")
	must(t, err)
	return result
}

func wait(t *testing.T, s *lode.Session) lode.Result {
	t.Helper()
	result, err := s.Wait(t.Context())
	must(t, err)
	return result
}

func answer(t *testing.T, s *lode.Session, text string) lode.Result {
	t.Helper()
	q := wait(t, s).Question
	if q == nil {
		t.Fatal("no question is pending")
	}
	must(t, s.Answer(t.Context(), q.ID, text))
	return wait(t, s)
}

func entries(t *testing.T, s *lode.Session) []lode.Entry {
	t.Helper()
	page, err := s.Log(t.Context(), lode.LogQuery{})
	must(t, err)
	return page.Entries
}

func isCompaction(e lode.Entry) bool { return e.Type == lode.EntryCompaction }

func firstResults(t *testing.T, s *lode.Session) int {
	return slices.IndexFunc(entries(t, s), func(e lode.Entry) bool { return e.Type == lode.EntryResults })
}

func diff(t *testing.T, s *lode.Session) string {
	t.Helper()
	var text strings.Builder
	must(t, s.Diff(t.Context(), &text))
	return text.String()
}
