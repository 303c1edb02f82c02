package main_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const modelKey = "the-operators-key"

// A model is a double of a chat completions endpoint, with one handler for each request.
type model struct {
	env []string // makes it the server's default

	mu   sync.Mutex
	seen []modelRequest
}

type modelRequest struct {
	Messages []struct{ Role, Content string }
	Tools    []struct{ Function struct{ Name string } }

	body, authorization string
	at                  time.Time
}

func (r modelRequest) tools() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

func newModel(t *testing.T, handlers ...http.HandlerFunc) *model {
	t.Helper()
	m := new(model)
	double := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		req := modelRequest{body: string(body), authorization: r.Header.Get("Authorization"), at: time.Now()}
		if err == nil {
			err = json.Unmarshal(body, &req)
		}
		m.mu.Lock()
		n := len(m.seen)
		m.seen = append(m.seen, req)
		m.mu.Unlock()
		if err != nil || n >= len(handlers) {
			http.Error(w, fmt.Sprintf("request %d is unexpected: %v", n, err), http.StatusBadRequest)
			return
		}
		handlers[n](w, r)
	}))
	t.Cleanup(double.Close)
	m.env = []string{"LODE_MODEL_NAME=double", "LODE_MODEL_API=openai", "LODE_MODEL_BASE_URL=" + double.URL, "LODE_MODEL_API_KEY=" + modelKey}
	return m
}

func (m *model) requests() []modelRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.seen)
}

// reply answers as a script would, and may be given a "stop".
func reply(step object) http.HandlerFunc {
	message, stop := object{"role": "assistant", "content": step["text"]}, any("stop")
	if calls, ok := step["calls"].([]object); ok {
		var encoded []object
		for i, c := range calls {
			arguments, _ := json.Marshal(c["arguments"])
			encoded = append(encoded, object{"id": fmt.Sprint("c", i), "type": "function", "function": object{"name": c["name"], "arguments": string(arguments)}})
		}
		message["tool_calls"], stop = encoded, "tool_calls"
	}
	if step["stop"] != nil {
		stop = step["stop"]
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{
			"choices": []object{{"message": message, "finish_reason": stop}},
			"usage":   object{"prompt_tokens": 10, "completion_tokens": 2, "prompt_tokens_details": object{"cached_tokens": 3}},
		})
	}
}

func refuse(code int, retryAfter, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		http.Error(w, text, code)
	}
}

func TestWhatTheModelIsSent(t *testing.T) {
	t.Parallel()
	model := newModel(t,
		refuse(429, "4", "slow down"), reply(use(write("Tax.lean", "def tax := 20\n"))),
		reply(with(say("I was say"), object{"stop": "length"})), reply(say("Done.")),
		reply(say("Planned.")),
		refuse(401, "", "the key "+modelKey+" is revoked"),
	)
	s := start(t, append(model.env, "LODE_LOG_LEVEL=debug")...)
	sess := s.create(with(spec(shop(t)), object{"tools": []string{"write", "read", "bash", "grep"}}))
	log := sess.run("Add the tax.")
	equal(t, "the end", last(log).Kind, "run_finished")
	contains(t, log[5].Text, "cut off")
	equal(t, "usage", sess.status().Usage, map[string]int{"input": 21, "output": 6, "cacheRead": 9, "cacheWrite": 0})
	sent := model.requests()
	equal(t, "the retried request", sent[1].body, sent[0].body)
	if waited := sent[1].at.Sub(sent[0].at); waited < 4*time.Second {
		t.Errorf("the retry came after %v, before Retry-After", waited)
	}
	equal(t, "key", sent[0].authorization, "Bearer "+modelKey)
	equal(t, "tools offered", sent[0].tools(), []string{"read", "grep", "write", "bash"})
	contains(t, sent[0].Messages[0].Content, "pricing/")

	sess.message(object{"text": "Now plan.", "agent": "plan", "tools": []string{"write", "read"}})
	sess.settle()
	narrowed := last(model.requests())
	equal(t, "tools offered to a narrowed planner", narrowed.tools(), []string{"read"})
	contains(t, narrowed.body, "Add the tax.", "denied", "removed from replay")

	failure := last(sess.run("Again."))
	equal(t, "the end", failure.Kind, "error")
	contains(t, failure.Detail, "revoked")
	st := sess.status()
	equal(t, "state and error", []string{st.State, st.Error}, []string{"idle", failure.Detail})

	// The operator's key is for the operator's endpoint alone.
	elsewhere := newModel(t)
	stranger := s.create(with(spec(shop(t)), object{"model": object{"baseUrl": strings.TrimPrefix(elsewhere.env[2], "LODE_MODEL_BASE_URL=")}}))
	contains(t, last(stranger.run("Hello.")).Detail, "no model credentials")
	equal(t, "requests elsewhere", len(elsewhere.requests()), 0)

	s.stop(syscall.SIGTERM)
	lacks(t, read(t, s.stderr)+read(t, sess.file("log.jsonl"))+read(t, sess.file("session.json")), modelKey, token)
}

func TestAbortDoesNotWaitForTheModel(t *testing.T) {
	t.Parallel()
	model := newModel(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, refuse(503, "55", "later"))
	sess := start(t, model.env...).create(spec(shop(t)))
	for i, during := range []string{"a reply", "a retry's delay"} {
		sess.message(object{"text": "Think."})
		eventually(t, "the model is asked", func() bool { return len(model.requests()) > i })
		sess.post("/abort", nil).want(202)
		equal(t, "the end, during "+during, last(sess.settle()).Kind, "aborted")
	}
}

func TestCompaction(t *testing.T) {
	t.Parallel()
	look := reply(use(call("read", object{"path": "Shop.lean"})))
	model := newModel(t, look, reply(say("The story so far.")), reply(say("Done.")))
	sess := start(t, append(model.env, "LODE_MODEL_CONTEXT_WINDOW=8000")...).create(spec(shop(t)))
	log := sess.run("Look.")
	equal(t, "log", outline(log), []string{"run_started", "user: Look.", "assistant", "tool_results", "compaction", "assistant", "run_finished"})
	equal(t, "summary", log[4].Summary, "The story so far.")
	sent := model.requests()
	equal(t, "tools offered for a summary", sent[1].tools(), nil)
	if prompt := sent[1].Messages[0].Content; !strings.HasPrefix(prompt, "You summarize a coding session") {
		t.Errorf("the prompt for a summary is %q", prompt)
	}
	contains(t, sent[2].body, "The story so far.")
}
