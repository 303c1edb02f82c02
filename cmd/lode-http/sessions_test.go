package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestTokenAndRouting(t *testing.T) {
	t.Parallel()
	s := start(t)
	sess := s.create(spec(shop(t), say("")))
	for _, s.token = range []string{"", "wrong", token + "x"} {
		s.do("GET", "/v0/sessions", nil).refused(401)
		s.do("GET", "/nowhere", nil).refused(401)
		for _, method := range []string{"GET", "POST"} {
			equal(t, "health", s.do(method, "/_health", nil).want(200).body, "")
		}
	}
	s.token = token
	for _, route := range []string{
		"GET /nowhere", "PUT /v0/sessions", "GET " + sess.path("/abort"), "GET /v0//sessions/x",
		"GET /v0/sessions/short", "GET /v0/sessions/" + strings.Repeat("0", 32), "GET /v0/sessions/" + strings.Repeat("F", 32),
	} {
		method, path, _ := strings.Cut(route, " ")
		s.do(method, path, nil).refused(404)
	}
	huge := s.request("POST", "/v0/sessions", strings.Repeat(" ", 4<<20+1))
	huge.Header.Set("Expect", "100-continue")
	s.send(huge).want(413)
}

func TestRefusedCreationLeavesNothing(t *testing.T) {
	t.Parallel()
	s, origin := start(t), shop(t)
	good, url := spec(origin, say("")), origin.Source().URL
	for _, tc := range []struct {
		fields object
		code   int
		words  []string
	}{
		{object{"source": nil}, 400, []string{"source"}},
		{object{"source": object{"url": "ftp://localhost/a/b", "branch": "main"}}, 400, []string{"https"}},
		{object{"source": object{"url": url}}, 400, []string{"branch"}},
		{object{"source": object{"url": url, "branch": "a..b"}}, 400, []string{"branch"}},
		{object{"source": object{"url": url, "branch": "absent"}}, 502, []string{"opening the repository failed: ", "absent"}},
		{object{"model": nil}, 400, []string{"model"}},
		{object{"model": object{"api": "scripted", "script": []object{use(object{})}}}, 400, []string{"without a name"}},
		{object{"tools": nil}, 400, []string{"tools"}},
		{object{"tools": []string{"teleport"}}, 400, []string{"teleport"}},
		{object{"tools": []string{"read", "read"}}, 400, []string{"twice"}},
		{object{"agent": "boss"}, 400, []string{"agent"}},
		{object{"message": " "}, 400, nil},
		{object{"requestKey": "no spaces"}, 400, nil},
		{object{"background": "yes"}, 400, nil},
	} {
		s.do("POST", "/v0/sessions", with(good, tc.fields)).refused(tc.code, tc.words...)
	}
	s.do("POST", "/v0/sessions", "{broken").refused(400)
	equal(t, "sessions", s.list(), nil)
	left, err := filepath.Glob(filepath.Join(s.dir, "sessions", "*"))
	must(t, err)
	equal(t, "directories", left, nil)

	start(t, "LODE_ALLOW_LOCAL=").do("POST", "/v0/sessions", good).refused(400)
}

func TestNewSessionThenDelete(t *testing.T) {
	t.Parallel()
	s, origin := start(t), shop(t)
	request := with(spec(origin), object{"model": object{"api": "scripted"}, "tools": []string{"edit", "read"}, "agent": "plan"})
	got := decode[object](s.do("POST", "/v0/sessions", request).want(201))
	sess := session{s, fmt.Sprint(got["id"])}
	if !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(sess.id) {
		t.Errorf("the id is %q", sess.id)
	}
	for name, want := range (object{
		"state": "idle", "steps": nil, "queued": 0.0, "entries": 0.0, "error": nil, "question": nil, "requestKey": nil,
		"checkout": "ready", "backgroundCheckout": true, "source": request["source"],
		"agent": "plan", "tools": []any{"edit", "read"}, "todos": []any{},
		"model":       object{"api": "scripted", "name": "scripted", "baseUrl": "http://scripted"},
		"workspace":   object{"remoteHead": origin.Git(t, "rev-parse", "main")},
		"usage":       object{"input": 0.0, "output": 0.0, "cacheRead": 0.0, "cacheWrite": 0.0},
		"credentials": object{"repo": false, "model": false, "lun": false, "execution": false},
	}) {
		value, present := got[name]
		equal(t, name, []any{value, present}, []any{want, true})
	}
	equal(t, "an idle poll, which does not wait", decode[object](s.do("GET", sess.path("/messages?wait=60"), nil).want(200)),
		object{"entries": []any{}, "next": 0.0, "running": false})
	contains(t, read(t, sess.file("checkout", ".git", "info", "exclude")), ".lake/")
	contains(t, read(t, sess.file("session.json")), sess.id)
	sess.post("/abort", nil).refused(409)
	sess.post("/answer", object{"id": sess.id, "answer": "yes"}).refused(409)

	log := sess.run("Hello.")
	equal(t, "a reply without a script", log[2].Text, "(the script is exhausted)")
	equal(t, "entries", sess.status().Entries, len(log))
	equal(t, "lines on disk", strings.Count(read(t, sess.file("log.jsonl")), "\n"), len(log))
	equal(t, "a poll past the end", sess.poll(99, 60), page{Next: len(log)})
	equal(t, "sessions", s.list(), []string{sess.id})

	equal(t, "deletion", decode[object](s.do("DELETE", sess.path(""), nil).want(200)), object{"deleted": sess.id})
	s.do("GET", sess.path(""), nil).refused(404)
	equal(t, "the directory exists", exists(sess.file()), false)
}

func TestBackgroundCheckout(t *testing.T) {
	t.Parallel()
	path, open := gatedGit(t)
	s, origin := start(t, path), shop(t)
	request := with(spec(origin, say("Done.")), object{"background": true, "requestKey": "launch", "message": "First."})
	sess := s.create(request)
	quiet := s.create(with(spec(origin, say("")), object{"background": true}))
	aborted := s.create(with(spec(origin, say("")), object{"background": true}))

	equal(t, "a replay", s.create(request).id, sess.id)
	st := sess.status()
	equal(t, "while opening", []string{st.State, st.Checkout, st.Workspace.RemoteHead}, []string{"opening", "opening", ""})
	equal(t, "queued", sess.message(object{"text": "Second."}), true)
	s.do("DELETE", sess.path(""), nil).refused(409)
	aborted.post("/abort", nil).want(202)
	equal(t, "an aborted checkout", outline(aborted.settle()), []string{"checkout_started", "checkout_failed"})
	equal(t, "its state", aborted.status().State, "failed")
	aborted.post("/messages", object{"text": "Hello?"}).refused(409)

	open()
	equal(t, "log", outline(sess.settle()), []string{
		"checkout_started", "checkout_ready", "run_started", "user: First.", "user: Second.", "assistant", "run_finished",
	})
	quiet.settle()
	equal(t, "state with nothing queued", quiet.status().State, "idle")
}

func TestReplayTriesAFailedCheckoutAgain(t *testing.T) {
	t.Parallel()
	s, origin := start(t), shop(t)
	request := with(spec(origin, say("")), object{
		"source": object{"url": origin.Source().URL, "branch": "later"}, "background": true, "requestKey": "launch",
	})
	sess := s.create(request)
	sess.settle()
	contains(t, sess.status().Error, "Repository checkout failed: ", "later")

	origin.Git(t, "branch", "later", "main")
	sess = s.create(request)
	sess.settle()
	equal(t, "state", sess.status().State, "idle")
}

// together sends one request several times at once.
func (s *server) together(method, path string, body object) []response {
	responses := make([]response, 8)
	var wg sync.WaitGroup
	for i := range responses {
		req := s.request(method, path, body)
		wg.Go(func() { responses[i] = s.send(req) })
	}
	wg.Wait()
	return responses
}

func TestConcurrentRetriesActOnce(t *testing.T) {
	t.Parallel()
	s, origin := start(t), shop(t)
	request := with(spec(origin, say("One."), say("Two.")), object{"requestKey": "launch", "message": "First."})
	var ids []string
	for _, r := range s.together("POST", "/v0/sessions", request) {
		ids = append(ids, decode[status](r.want(201)).ID)
		equal(t, "id", last(ids), ids[0])
	}
	sess := session{s, ids[0]}
	sess.settle()
	second := object{"text": "Second.", "messageKey": "m-2"}
	for _, r := range s.together("POST", sess.path("/messages"), second) {
		r.want(202)
	}
	sess.settle()

	s.crash()
	s.launch()
	equal(t, "a repeat is queued", sess.message(with(second, object{"tools": []string{"read"}})), true)
	equal(t, "the tools, which a repeat still narrows", sess.status().Tools, []string{"read"})
	sess.message(object{"text": "Dropped.", "controlOnly": true, "tools": []string{}, "agent": "plan"})
	equal(t, "a replay, though the tools and agent have changed", s.create(request).id, sess.id)
	equal(t, "log", outline(sess.settle()), []string{
		"run_started", "user: First.", "assistant", "run_finished", "run_started", "user: Second.", "assistant", "run_finished",
	})
	equal(t, "sessions", s.list(), []string{sess.id})
	s.do("POST", "/v0/sessions", with(request, object{"source": object{"url": origin.Source().URL, "branch": "main"}})).refused(409)

	s.do("DELETE", sess.path(""), nil).want(200)
	if s.create(request).id == sess.id {
		t.Error("deleting the session did not free its key")
	}
}

func TestDeleteAndMessageDoNotBothWin(t *testing.T) {
	t.Parallel()
	s, origin := start(t), shop(t)
	for range 3 {
		sess := s.create(spec(origin, use(block())))
		req, deleted := s.request("DELETE", sess.path(""), nil), make(chan response)
		go func() { deleted <- s.send(req) }()
		outcome := fmt.Sprint(sess.post("/messages", object{"text": "Go."}).code, (<-deleted).code, exists(sess.file()))
		if outcome != "202 409 true" && outcome != "404 200 false" {
			t.Errorf("the message, the deletion and whether the directory remains: %s", outcome)
		}
	}
}

func TestDamagedSessionAffectsNoOther(t *testing.T) {
	t.Parallel()
	s, origin := start(t), shop(t)
	request := spec(origin, say("One."), say("Two."))
	good, damaged := s.create(request), s.create(with(request, object{"requestKey": "lost"}))
	good.run("First.")
	damaged.run("First.")
	s.stop(os.Interrupt)
	files, err := os.ReadDir(damaged.file())
	must(t, err)
	for _, f := range files {
		if f.Type().IsRegular() {
			must(t, os.WriteFile(damaged.file(f.Name()), []byte("\x00not\na session\n"), 0o600))
		}
	}

	s.launch()
	contains(t, strings.Join(s.list(), " "), good.id)
	s.do("GET", damaged.path(""), nil).refused(500)
	equal(t, "the reply", good.run("Second.")[6].Text, "Two.")
	s.create(with(request, object{"requestKey": "new"}))
}

// The files are laid out as 0.5.0 describes them; that program did not write them.
func TestABrokeredSessionOfTheLeanImplementationGoesOn(t *testing.T) {
	t.Parallel()
	model := newModel(t, reply(use(call("publish", object{"message": "Add the tax"}))), reply(say("Published.")))
	b := newBroker(t, model)
	sess := session{newServer(t, "LODE_ALLOW_LOCAL=", "LODE_LIAISON_URL="+b.URL), strings.Repeat("5f", 16)}

	// Its checkout has the branch's files in a commit of its own, and no remote.
	checkout := &repotest.Repo{Dir: sess.file("checkout")}
	b.origin.Git(t, "clone", b.origin.Dir, checkout.Dir)
	checkout.Git(t, "remote", "remove", "origin")
	checkout.Git(t, "commit", "--amend", "--message=Base")
	execution := terms["execution"].(object)
	bounds := object{
		"execution": object{"policy": execution["policy"], "binding": execution["binding"], "connectors": object{}},
		"functions": execution["functions"], "graphs": execution["graphs"],
	}
	kept := object{
		"id": sess.id, "created": 1790000000000.0, "agent": "build", "tools": []any{"publish", "read"}, "requestKey": "launch",
		"source":    object{"url": "https://github.com/acme/shop.git", "branch": "main", "path": "pricing"},
		"lastBuild": strings.Repeat("b", 64), "buildContracts": terms["buildContracts"], "question": nil, "todos": []any{}, "error": nil,
		"usage": object{"input": 7.0, "output": 1.0, "cacheRead": 0.0, "cacheWrite": 0.0},
	}
	endpoint, head := object{"api": "openai", "name": "small", "baseUrl": "https://api.mistral.ai/v1"}, b.origin.Git(t, "rev-parse", "main")
	identity := func(provider string) object {
		return object{"provider": provider, "account": "user1/" + provider, "orgId": liaisontest.DefaultOrg}
	}
	metadata, err := json.Marshal(with(kept, object{
		"model":              with(endpoint, object{"maxTokens": 4321, "contextWindow": 128000, "script": []any{}}),
		"credentialBindings": object{"repo": identity("github"), "model": identity("mistral"), "lun": nil},
		"workspace":          object{"remoteHead": head, "localBase": checkout.Git(t, "rev-parse", "HEAD")},
		"executionCeiling":   bounds, "executionBounds": bounds, "toolCeiling": []string{"publish", "read", "write"}, "messageKeys": []any{},
	}))
	must(t, err)
	for name, text := range map[string]string{
		sess.file("session.json"): string(metadata),
		sess.file("log.jsonl"):    `{"type":"event","time":1,"kind":"run_started","detail":""}` + "\n" + `{"type":"user","time":2,"text":"Add the tax."}` + "\n",
		sess.project("Tax.lean"):  "def tax := 20\n",
	} {
		must(t, os.WriteFile(name, []byte(text), 0o600))
	}

	sess.launch()
	got := decode[object](sess.do("GET", sess.path(""), nil).want(200))
	for name, want := range with(kept, object{"model": endpoint, "execution": bounds, "workspace": object{"remoteHead": head}}) {
		equal(t, name, got[name], want)
	}
	sess.do("PUT", sess.path("/credentials"), object{"repo": b.mint(grant{Account: "other/github"})}).refused(400, "account")
	sess.do("PUT", sess.path("/credentials"), with(b.fresh(sess), object{"execution": execution})).want(200)
	equal(t, "log", outline(sess.run("Publish.")), []string{
		"run_started", "user: Add the tax.", "interrupted", "run_started", "user: Publish.", "assistant", "tool_results", "assistant", "run_finished",
	})
	contains(t, model.requests()[0].body, "Add the tax.", `"max_tokens":4321`)
	equal(t, "commits", b.origin.Git(t, "log", "--format=%s", "main"), "Add the tax\nFirst commit")
	equal(t, "the published file", b.origin.Git(t, "show", "main:pricing/Tax.lean"), "def tax := 20")
}
