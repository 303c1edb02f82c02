package httpapi_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestApprovalBudgetAndFork(t *testing.T) {
	s := serve(t, lode.Config{Sandbox: sandboxtest.Runner(t)}, httpapi.Options{}, scripted.Use("hold", `{"why": 1}`))
	source := repotest.Bare(t, map[string]string{"a": "a\n"}).Source()
	s.want("POST /v0/sessions", creation(source, `, "approve": ["hodl"]`), 400, "hodl")
	created := s.want("POST /v0/sessions", creation(source, `, "approve": ["hold"], "budget": {"tokens": 9}, "message": "go"`), 201, `"budget":{"tokens":9}`)
	id := anID.FindString(strings.Split(created, `"id":`)[1])
	path := "/v0/sessions/" + id
	session, err := s.engine.Session(t.Context(), id)
	ok(t, err)
	_, err = session.Wait(t.Context())
	ok(t, err)

	s.want("GET "+path, "", 200, `"name":"hold","arguments":"{\"why\": 1}"`)
	s.want("POST "+path+"/messages", `{"text": "x", "controlOnly": true, "budget": {"tokens": 0}}`, 400, "above 0")
	s.want("POST "+path+"/messages", `{"text": "x", "controlOnly": true, "budget": {"seconds": 2.5}}`, 202, `"budget":{"seconds":2.5}`)
	s.want("POST "+path+"/fork", `{}`, 400, "at")
	s.want("POST "+path+"/fork", `{"at": 9}`, 400, "no entry 9")
	if fork := s.want("POST "+path+"/fork", `{"at": 1}`, 201, `"approve":["hold"]`); strings.Contains(fork, id) {
		t.Errorf("the fork has its parent's id: %s", fork)
	}
}

func TestASessionFromCreationToDeletion(t *testing.T) {
	s := serve(t, lode.Config{Sandbox: sandboxtest.Runner(t), Limits: lode.Limits{Queue: 1}}, httpapi.Options{},
		scripted.Use("ask_user", `{"text": "Which?", "options": ["a"], "freeText": false}`), scripted.Use("hold", "{}"))
	source := repotest.Bare(t, map[string]string{"a": "a\n"}).Source()
	s.want("POST /v0/sessions", creation(lode.Source{URL: source.URL, Branch: "gone"}, ""), 502, `"opening the repository failed: `)
	s.want("GET /v0/sessions", "", 200, `{"sessions":[]}`)
	id := anID.FindString(strings.Split(s.want("POST /v0/sessions", creation(source, `, "requestKey": "k"`), 201, `"idle"`), `"id":`)[1])
	s.want("POST /v0/sessions", creation(source, `, "requestKey": "k"`), 201, id)
	s.want("POST /v0/sessions", creation(source, `, "requestKey": "k", "tools": []`), 409, "other settings")
	path := "/v0/sessions/" + id
	session, err := s.engine.Session(t.Context(), id)
	ok(t, err)

	s.want("POST "+path+"/abort", "", 409, "nothing")
	s.want("POST "+path+"/messages", `{"text": "go", "messageKey": "m"}`, 202, `"queued":false`)
	result, err := session.Wait(t.Context())
	ok(t, err)
	s.want("POST "+path+"/messages", `{"text": "go", "messageKey": "m"}`, 202, `"queued":true`)
	s.want("POST "+path+"/messages", `{"text": "more"}`, 409, "question")
	s.want("GET "+path+"/messages?wait=60&after=x", "", 200, `"next":5,"running":false`)
	s.want("GET "+path+"/messages?after=1&limit=1", "", 200, `"next":2,"running":true`)
	s.want("GET "+path+"/messages?after=99999999999999999999999", "", 200, `"entries":[],"next":5`)
	answer := `{"id": "` + result.Question.ID + `", "answer": %q}`
	s.want("POST "+path+"/answer", fmt.Sprintf(answer, ""), 409, "answer")
	s.want("POST "+path+"/answer", fmt.Sprintf(answer, "a"), 202, `"running"`)
	s.want("GET "+path+"/messages?after=7&wait=60", "", 200, `"hold"`)
	s.want("POST "+path+"/messages", `{"text": "steer"}`, 202, `"queued":true`)
	s.want("POST "+path+"/messages", `{"text": "too many"}`, 429, "queued")
	s.want("POST "+path+"/messages", `{"text": "x", "controlOnly": true, "tools": ["hold"]}`, 202, `"tools":["hold"]`)
	s.want("PUT "+path+"/credentials", `{}`, 200, id)
	s.want("DELETE "+path, "", 409, "busy")
	s.want("POST "+path+"/abort", "", 202, `{"aborting":true}`)
	if result, _ = session.Wait(t.Context()); result.Reason != lode.EventAborted {
		t.Errorf("the run ended with %s", result.Reason)
	}

	s.want("GET "+path+"/diff", "", 200, "")
	status, err := session.Status(t.Context())
	ok(t, errors.Join(err, os.WriteFile(filepath.Join(status.Dir, "new"), []byte("fresh\n"), 0o600)))
	s.want("GET "+path+"/diff", "", 200, "+fresh")
	s.want("DELETE "+path, "", 200, `{"deleted":"`+id)
	s.want("GET "+path, "", 404, "no such session")
}

func TestBadRequestsAreRefusedAndChangeNothing(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{MaxBodyBytes: 1000})
	_, path := s.session(lode.Spec{Allow: lode.Allow("todo")})
	before := s.want("GET /v0/sessions", "", 200, "todo")
	send := "POST " + path + "/messages"
	for _, c := range []struct {
		line, body string
		status     int
		part       string
	}{
		{"POST /v0/sessions", ``, 400, "source.url is required"},
		{"POST /v0/sessions", `{"source": {"url": "x"}}`, 400, "source.branch is required"},
		{"POST /v0/sessions", `{"source": {"url": 1}}`, 400, "source.url cannot be"},
		{"POST /v0/sessions", `{"execution": {}}`, 401, "token"},
		{send, `{"Text": "x"}`, 400, "text is required"},
		{send, `{"text": "x", "tools": null}`, 400, "array"},
		{send, `{"text": "x", "tools": ["todo", "todo"]}`, 400, "duplicate"},
		{send, `{"text": "x", "tools": ["hold"]}`, 400, "narrowed"},
		{send, `{"text": "x", "tools": [], "agent": ""}`, 400, "agent is empty"},
		{send, `{"text": "x", "messageKey": ""}`, 400, "messageKey is empty"},
		{send, `{"text": "x", "controlOnly": true}`, 400, "needs tools"},
		{send, `{"text": " ", "controlOnly": true, "tools": []}`, 400, "blank"},
		{send, `{"text": "x", "images": ["eA=="]}`, 400, "array of objects"},
		{send, `{"text": "x", "images": [{"data": "?"}]}`, 400, "image 1: data must be"},
		{send, `{"text": "x", "images": [{"data": "eA=="}]}`, 400, "image 1: the image is not"},
		{send, `{"text": "x", "answerSchema": {"type": "array"}}`, 400, "answerSchema: the schema must"},
		{send, `{"text": "x", "controlOnly": true, "tools": [], "answerSchema": {"type": "object"}}`, 400, "discards"},
		{"POST /v0/sessions", `{"images": [{"data": "eA=="}]}`, 400, "need a message"},
		{send, `{"text": "x", "execution": {}}`, 401, "token"},
		{send, "{\"text\": \"\xff\"}", 400, "UTF-8"},
		{send, `{"x": ` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + `}`, 400, "64 deep"},
		{send, `{"x": "\"` + strings.Repeat("[", 64) + `"}`, 400, "text is required"},
		{send, strings.Repeat(" ", 1001), 413, "1000"},
		{"POST " + path + "/answer", `{"id": "x"}`, 400, "answer is required"},
		{"PUT " + path + "/credentials", `{"tools": []}`, 400, "tools cannot"},
		{"PUT " + path, ``, 404, "no such route"},
		{"GET /v0//sessions", ``, 404, "no such route"},
		{"GET /v0/sessions/..", ``, 404, "no such session"},
		{"POST /v0/sessions/" + strings.Repeat("0", 32) + "/messages", `{`, 404, "no such session"},
	} {
		s.want(c.line, c.body, c.status, c.part)
	}
	s.want("GET /v0/sessions", "", 200, before)
}

func TestWithoutATokenWebPagesAreRefused(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{})
	s.want("GET /v0/sessions", "", 403, "cross-origin", "Origin", "https://site.example")
	s.want("GET /v0/sessions", "", 403, "cross-origin", "Sec-Fetch-Site", "same-site")
	s.want("GET /v0/sessions", "", 403, "loopback", "Host", "site.example")
	s.want("GET /v0/sessions", "", 200, "", "Host", "localhost:1", "Origin", "http://localhost:1")
	s.want("GET /_health", "", 200, "", "Host", "site.example")
}

func TestTokenComesAfterSizeAndBeforeTheRoute(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{Authorize: httpapi.Token(lode.NewSecret("root")), MaxBodyBytes: 1})
	s.want("GET /_ready", "", 200, "")
	s.want("POST /nowhere", "{}", 413, "")
	s.want("POST /nowhere", "", 401, "", "Authorization", "Bearer roo")
	s.want("POST /nowhere", "", 404, "", "Authorization", "Bearer root")
}

func TestCallersKeepToTheirSessionsAndCeilings(t *testing.T) {
	opts := httpapi.Options{Authorize: func(r *http.Request) (httpapi.Caller, error) {
		return httpapi.Caller{Owner: r.Header.Get("User"), Allow: lode.Allow("todo"), Execution: r.Header.Get("User") == "app"}, nil
	}}
	source := repotest.Bare(t, map[string]string{"a": ""}).Source()
	serve(t, lode.Config{}, opts).want("POST /v0/sessions", creation(source, ""), 400, "https://")
	opts.AllowLocal = true
	s := serve(t, lode.Config{Sandbox: sandboxtest.Runner(t)}, opts)
	s.want("POST /v0/sessions", creation(source, ""), 201, `"tools":["todo"]`, "User", "a")
	s.want("POST /v0/sessions", creation(source, `, "tools": ["hold"]`), 201, `"tools":[]`, "User", "a")
	s.want("POST /v0/sessions", creation(source, `, "tools": ["typo"]`), 400, "typo", "User", "a")
	s.want("POST /v0/sessions", creation(source, `, "execution": {}`), 403, "execution", "User", "a")
	s.want("POST /v0/sessions", creation(source, `, "execution": {}`), 201, "", "User", "app")

	_, path := s.session(lode.Spec{Owner: "a"})
	s.want("GET "+path, "", 404, "", "User", "b")
	s.want("GET /v0/sessions", "", 200, `{"sessions":[]}`, "User", "b")
	s.want("POST "+path+"/messages", `{"text": "x"}`, 403, "narrow", "User", "a")
	s.want("POST "+path+"/answer", `{"id": "x", "answer": "x"}`, 403, "narrow", "User", "a")
	s.want("PUT "+path+"/credentials", `{}`, 403, "narrow", "User", "a")
	s.want("POST "+path+"/messages", `{"text": "x", "tools": ["todo"]}`, 202, "", "User", "a")
}

func TestADamagedSessionAffectsNoOtherAndItsCauseIsOnlyLogged(t *testing.T) {
	cfg := lode.Config{Dir: t.TempDir()}
	first := serve(t, cfg, httpapi.Options{})
	good, _ := first.session(lode.Spec{})
	first.session(lode.Spec{})
	bad, path := first.session(lode.Spec{})
	ok(t, first.engine.Close())
	files, err := filepath.Glob(filepath.Join(cfg.Dir, "sessions", bad.ID(), "*"))
	ok(t, err)
	for _, file := range files {
		ok(t, os.WriteFile(file, []byte("garbage\n"), 0o600))
	}

	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	ok(t, err)
	defer logFile.Close()
	s := serve(t, cfg, httpapi.Options{Logger: slog.New(slog.NewTextHandler(logFile, nil))})
	if list := s.want("GET /v0/sessions", "", 200, `"damaged":["`+bad.ID()); !strings.Contains(list, good.ID()) {
		t.Errorf("the list lacks a sound session: %s", list)
	}
	if n := strings.Count(s.want("GET /v0/sessions?limit=1", "", 200, ""), `"created"`); n != 1 {
		t.Errorf("limit=1 gave %d sessions", n)
	}
	s.want("POST /v0/sessions?hush", `{"agent": ["hush"]}`, 400, "", "Authorization", "hush")
	s.want("GET "+path, "", 500, `"internal error; the server's log has the cause"`)
	logged, err := os.ReadFile(logFile.Name())
	if text := string(logged); err != nil || !strings.Contains(text, "level=ERROR") || strings.Contains(text, "hush") {
		t.Errorf("the log is %s, %v", text, err)
	}
}

func TestOpenAPIDescribesToolkitsAndThePrefix(t *testing.T) {
	type create struct {
		Source struct {
			Pass int `json:"pass,omitzero"`
		} `json:"source"`
	}
	type status struct {
		Build *string `json:"build"`
	}
	kit := lode.Toolkit{Name: "k", Status: func(lode.State) lode.Fields { return lode.Fields{"build": []byte("null")} }}
	s := serve(t, lode.Config{Toolkits: []lode.Toolkit{kit}}, httpapi.Options{Toolkits: []httpapi.ToolkitFields{{Create: create{}, Status: status{}}}})
	if got := fmt.Sprint(s.doc["servers"]); got != "[map[url:/agent]]" {
		t.Errorf("servers = %s", got)
	}
	document, err := json.Marshal(s.doc)
	ok(t, err)
	for name := range dig(s.doc, "components", "schemas").(map[string]any) {
		if !strings.Contains(string(document), `"#/$defs/`+name+`"`) {
			t.Errorf("nothing refers to the schema %s", name)
		}
	}
	_, path := s.session(lode.Spec{})
	text := s.want("GET "+path, "", 200, `"build":null,`)
	for _, c := range [][2]string{
		{"Status", strings.Replace(text, `"build":null,`, "", 1)},
		{"Status", strings.Replace(text, `"idle"`, `"asleep"`, 1)},
		{"Create", `{"source": {"url": "u", "branch": "b", "pass": "text"}}`},
		{"Create", `{"source": {"url": "u"}}`},
		{"Message", `{"text": "x", "tools": null}`},
	} {
		if s.validate(dig(s.doc, "components", "schemas", c[0]), c[1]) == nil {
			t.Errorf("%s admits %s", c[0], c[1])
		}
	}
}
