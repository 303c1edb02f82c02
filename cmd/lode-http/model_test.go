package main_test

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/repo/repotest"
)

const modelKey = "the-operators-key"

// A model is a double of a chat completions endpoint, with one handler for each request.
type model struct {
	http.Handler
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
	m.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost { // it does not say how large its window is
			http.NotFound(w, r)
			return
		}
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
	})
	double := httptest.NewServer(m)
	t.Cleanup(double.Close)
	m.env = []string{"LODE_MODEL_NAME=double", "LODE_MODEL_API=openai", "LODE_MODEL_BASE_URL=" + double.URL, "LODE_MODEL_API_KEY=" + modelKey}
	return m
}

func (m *model) requests() []modelRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.seen)
}

// reply answers as a script would, and may be given a "stop" and "promptTokens".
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
	promptTokens, given := step["promptTokens"]
	if !given {
		promptTokens = 10
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{
			"choices": []object{{"message": message, "finish_reason": stop}},
			"usage":   object{"prompt_tokens": promptTokens, "completion_tokens": 2, "prompt_tokens_details": object{"cached_tokens": 3}},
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
	contains(t, sent[0].Messages[0].Content, "pricing/", "lun")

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

// lengthyLook is a step that, by the server's count, fills a window of 8,000 tokens.
func lengthyLook() http.HandlerFunc {
	return reply(with(use(readFile("Shop.lean")), object{"promptTokens": 7000}))
}

func TestCompaction(t *testing.T) {
	t.Parallel()
	model := newModel(t, lengthyLook(), reply(say("The story so far.")), reply(say("Done.")))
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

func TestAMessageSwitchesTheModel(t *testing.T) {
	t.Parallel()
	model := newModel(t, reply(say("One.")), reply(say("Two.")))
	sess := start(t, model.env...).create(spec(shop(t)))
	sess.run("First.")
	sess.message(object{"text": "Second.", "model": "other"})
	contains(t, strings.Join(outline(sess.settle()), " "), "model_changed")
	sent := model.requests()
	contains(t, sent[0].body, `"model":"double"`)
	contains(t, sent[1].body, `"model":"other"`, "One.")
}

type grant = liaisontest.Grant

// A broker is the double of liaison, with the shop as acme/shop and a model at Mistral.
type broker struct {
	*liaisontest.Broker
	origin *repotest.Repo
	minted string
}

func newBroker(t *testing.T, model *model) *broker {
	b := &broker{Broker: liaisontest.New(t, liaisontest.Options{}), origin: shop(t)}
	b.AddRepository("acme", "shop", b.origin.Dir)
	b.AddModel("mistral", model)
	return b
}

func (b *broker) mint(g grant) json.RawMessage {
	credentials := b.Credentials(g)
	b.minted += string(credentials)
	return credentials
}

// launch is a request whose warrants are not yet bound to its session.
func (b *broker) launch() object {
	return object{
		"source": object{"url": "https://github.com/acme/shop", "branch": "main", "path": "pricing", "credentials": b.mint(grant{Unbound: true})},
		"model":  object{"name": "small", "credentials": b.mint(grant{Provider: "mistral", Unbound: true})},
	}
}

// fresh returns credentials for both slots, bound to a session.
func (b *broker) fresh(sess session) object {
	return object{
		"repo":  b.mint(grant{PublishRoot: []string{"pricing"}}),
		"model": b.mint(grant{Provider: "mistral", Session: sess.id, Tools: sess.status().Tools}),
	}
}

func TestThroughTheBroker(t *testing.T) {
	t.Parallel()
	model := newModel(t,
		reply(use(bash("env | tee env.txt"), block())),
		reply(use(bash("rm started go-on"), call("publish", object{"message": "List the variables"}))),
		reply(say("Published.")), reply(say("Still here.")),
	)
	b := newBroker(t, model)
	s := start(t, "LODE_ALLOW_LOCAL=", "LODE_LOG_LEVEL=debug", "LODE_LIAISON_URL="+b.URL+"/")
	request := b.launch()
	created := s.do("POST", "/v0/sessions", request).want(201)
	sess := session{s, decode[status](created).ID}
	equal(t, "remoteHead", sess.status().Workspace.RemoteHead, b.origin.Git(t, "rev-parse", "main"))
	contains(t, read(t, sess.file("checkout", ".git", "info", "exclude")), ".lake/")

	// The warrants expire during a command, and the next step takes their replacements.
	message := object{"text": "Publish the variables.", "credentials": b.fresh(sess)}
	sess.message(message)
	sess.awaitCommand()
	b.Advance(time.Hour)
	refresh := b.fresh(sess)
	refreshed := s.do("PUT", sess.path("/credentials"), refresh).want(200)
	equal(t, "credentials", decode[status](refreshed).Credentials, map[string]bool{"repo": true, "model": true, "lun": false, "execution": false})
	sess.unblock()
	log := sess.settle()
	head := b.origin.Git(t, "rev-parse", "main")
	contains(t, last(results(log)).Content, "Published "+head)
	contains(t, b.origin.Git(t, "show", "main:pricing/env.txt"), "PATH=")
	equal(t, "the end and the refusals", []any{last(log).Kind, len(b.Refused())}, []any{"run_finished", 0})

	stale := b.fresh(sess)
	b.Advance(time.Hour)
	s.do("PUT", sess.path("/credentials"), stale).want(200)
	contains(t, last(sess.run("Hello?")).Detail, "expired", "fresh credentials")
	equal(t, "attempts with an expired warrant: the branch's and the model's", len(b.Refused()), 2)

	shown := []string{created.body, refreshed.body, read(t, s.stderr)}
	s.crash()
	s.launch()
	st := sess.status()
	equal(t, "after a restart", []any{st.Workspace.RemoteHead, st.Credentials["repo"], st.Credentials["model"]}, []any{head, false, false})
	contains(t, last(sess.run("Hello?")).Detail, "no model credentials")
	for word, g := range map[string]grant{
		"provider":           {Provider: "groq"},
		"account":            {Provider: "mistral", Account: "other/mistral"},
		"organization":       {Provider: "mistral", Org: "00000000-0000-4000-8000-000000000009"},
		"inference.generate": {Provider: "mistral", Operations: []string{"repositories.read"}},
	} {
		refusal := s.do("PUT", sess.path("/credentials"), with(b.fresh(sess), object{"model": b.mint(g)}))
		refusal.refused(400, word)
		shown = append(shown, refusal.body)
	}
	equal(t, "a refused refresh filled a slot", sess.status().Credentials["repo"], false)
	sess.message(object{"text": "Hello?", "credentials": b.fresh(sess)})
	equal(t, "the end", last(sess.settle()).Kind, "run_finished")

	s.documents("Create", request)
	s.documents("Message", message)
	s.documents("Refresh", refresh)
	s.documents("Status", decode[object](refreshed))

	s.stop(syscall.SIGTERM)
	seen := strings.Join(append(shown, read(t, s.stderr), everyFile(t, s.dir)), "\n")
	contains(t, seen, "user1/mistral") // so the stored state was searched
	tags := regexp.MustCompile(`\b[0-9a-f]{64}\b`).FindAllString(b.minted, -1)
	equal(t, "tags", len(tags), strings.Count(b.minted, `"caveats"`))
	lacks(t, seen, append(tags, liaisontest.UpstreamKey, token)...)
}

func everyFile(t *testing.T, dir string) string {
	var all strings.Builder
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			all.WriteString(read(t, filepath.Join(dir, name)))
		}
		return err
	}))
	return all.String()
}

func TestTheBrokerLearnsThatASummaryIsTheAgents(t *testing.T) {
	t.Parallel()
	b := newBroker(t, newModel(t, lengthyLook(), reply(say("The story so far.")), reply(say("Done."))))
	sess := start(t, "LODE_LIAISON_URL="+b.URL, "LODE_MODEL_NAME=any", "LODE_MODEL_CONTEXT_WINDOW=8000").create(b.launch())
	sess.message(object{"text": "Look.", "credentials": b.fresh(sess)})
	contains(t, strings.Join(outline(sess.settle()), " "), "compaction assistant run_finished")
	var initiators []string
	for _, call := range b.Calls() {
		if call.Session == sess.id {
			initiators = append(initiators, call.Initiator)
		}
	}
	equal(t, "initiators", initiators, []string{"user", "agent", "agent"})
}
