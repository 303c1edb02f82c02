package main_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/repotest"
)

type object = map[string]any

type status struct {
	ID, State, Checkout, Agent string
	Queued, Entries            int
	Error, LastBuild           string
	Credentials                map[string]bool
	Sandbox                    struct{ Backend string }
	Tools                      []string
	Todos                      []struct{ Content, Status string }
	Usage                      map[string]int
	Workspace                  struct{ RemoteHead string }
	Question                   *struct {
		ID       string
		Question question
	}
}

type question struct {
	Text     string
	Options  []string
	FreeText bool
}

type entry struct {
	Index                             int
	Type, Text, Kind, Detail, Summary string
	Calls                             []struct{ ID, Name, Arguments string }
	Results                           []result
}

type result struct {
	ID, Name, Content string
	IsError           bool
}

type page struct {
	Entries []entry
	Next    int
	Running bool
}

// outline names each entry: an event by its kind, and a message by its text.
func outline(log []entry) (names []string) {
	for _, e := range log {
		if e.Type == "user" {
			names = append(names, "user: "+e.Text)
		} else {
			names = append(names, cmp.Or(e.Kind, e.Type))
		}
	}
	return names
}

func results(log []entry) (all []result) {
	for _, e := range log {
		all = append(all, e.Results...)
	}
	return all
}

func last[T any](items []T) T { return items[len(items)-1] }

type response struct {
	t      testing.TB
	what   string
	code   int
	header http.Header
	body   string
}

var client = &http.Client{
	Timeout:       patience,
	Transport:     &http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: patience},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// request has a string for its body as it is, and anything else as JSON.
func (s *server) request(method, path string, body any) *http.Request {
	text, raw := body.(string)
	if !raw && body != nil {
		data, err := json.Marshal(body)
		must(s.t, err)
		text = string(data)
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, "http://127.0.0.1:"+s.port+path, strings.NewReader(text))
	must(s.t, err)
	if s.token != "" {
		req.Header.Set("Authorization", "Bearer "+s.token)
	}
	return req
}

// send reports a failure to connect as the status 0, so that any goroutine may call it.
func (s *server) send(req *http.Request) response {
	r := response{t: s.t, what: req.Method + " " + req.URL.Path}
	res, err := client.Do(req)
	if err != nil {
		r.body = err.Error()
		return r
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil {
		r.body = err.Error()
		return r
	}
	r.code, r.header, r.body = res.StatusCode, res.Header, string(body)
	return r
}

func (s *server) do(method, path string, body any) response {
	return s.send(s.request(method, path, body))
}

func (r response) want(code int) response {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("%s: status %d, want %d: %.500s", r.what, r.code, code, r.body)
	}
	return r
}

func (r response) refused(code int, words ...string) {
	r.t.Helper()
	text := decode[struct{ Error string }](r.want(code)).Error
	if text == "" {
		r.t.Errorf("%s: no error text in %s", r.what, r.body)
	}
	contains(r.t, text, words...)
}

func decode[T any](r response) (v T) {
	r.t.Helper()
	equal(r.t, r.what+": Content-Type", r.header.Get("Content-Type"), "application/json")
	must(r.t, json.Unmarshal([]byte(r.body), &v))
	return v
}

func (s *server) list() (ids []string) {
	s.t.Helper()
	for _, st := range decode[struct{ Sessions []status }](s.do("GET", "/v0/sessions", nil).want(200)).Sessions {
		ids = append(ids, st.ID)
	}
	return ids
}

// documents checks an object against a schema of the server's OpenAPI document,
// which must describe each of its members.
func (s *server) documents(name string, value object) {
	s.t.Helper()
	r := s.do("GET", "/openapi.json", nil).want(200)
	r.body = strings.ReplaceAll(r.body, "#/components/schemas/", "#/$defs/")
	defs := decode[struct {
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}](r).Components.Schemas
	for member := range value {
		if defs[name].Properties[member] == nil {
			s.t.Errorf("the schema %s lacks %s", name, member)
		}
	}
	schema, err := (&jsonschema.Schema{Ref: "#/$defs/" + name, Defs: defs}).Resolve(nil)
	must(s.t, err)
	var plain any
	data, err := json.Marshal(value)
	must(s.t, cmp.Or(err, json.Unmarshal(data, &plain)))
	must(s.t, schema.Validate(plain))
}

func shop(t testing.TB) *repotest.Repo {
	t.Helper()
	return repotest.Bare(t, map[string]string{"README.md": "The shop.\n", "pricing/Shop.lean": "def total := 0\n"})
}

// spec is a request for a session on origin, with the scripted model if there are replies.
func spec(origin *repotest.Repo, replies ...object) object {
	request := object{"source": object{"url": origin.Source().URL, "branch": "main", "path": "pricing"}}
	if replies != nil {
		request["model"] = object{"api": "scripted", "script": replies}
	}
	return request
}

func with(request, fields object) object {
	request = maps.Clone(request)
	maps.Copy(request, fields)
	return request
}

func say(text string) object                 { return object{"text": text} }
func use(calls ...object) object             { return object{"calls": calls} }
func call(name string, arguments any) object { return object{"name": name, "arguments": arguments} }
func bash(command string) object             { return call("bash", object{"command": command}) }
func write(path, content string) object {
	return call("write", object{"path": path, "content": content})
}

// sleep holds a lock for as long as it lives, which shows from outside the sandbox.
func sleep(t testing.TB) object {
	sandboxtest.Need(t, "flock")
	return bash(`flock lock sh -c 'touch started; sleep 60'`)
}

// block runs until session.unblock.
func block() object { return bash(`touch started; until [ -e go-on ]; do sleep 0.05; done`) }

type session struct {
	*server
	id string
}

func (s *server) create(request object) session {
	s.t.Helper()
	return session{s, decode[status](s.do("POST", "/v0/sessions", request).want(201)).ID}
}

func (s session) path(tail string) string { return "/v0/sessions/" + s.id + tail }

func (s session) file(name ...string) string {
	return filepath.Join(s.dir, "sessions", s.id, filepath.Join(name...))
}

func (s session) project(name string) string { return s.file("checkout", "pricing", name) }

func (s session) post(tail string, body any) response { return s.do("POST", s.path(tail), body) }

func (s session) status() status {
	s.t.Helper()
	return decode[status](s.do("GET", s.path(""), nil).want(200))
}

func (s session) message(body object) (queued bool) {
	s.t.Helper()
	receipt := decode[struct {
		Queued  bool
		Session status
	}](s.post("/messages", body).want(202))
	equal(s.t, "the session in the receipt", receipt.Session.ID, s.id)
	return receipt.Queued
}

func (s session) poll(after, wait int) page {
	s.t.Helper()
	return decode[page](s.do("GET", s.path(fmt.Sprintf("/messages?after=%d&wait=%d", after, wait)), nil).want(200))
}

// settle returns the whole log, taking the first "running": false at its word.
func (s session) settle() (log []entry) {
	s.t.Helper()
	for {
		p := s.poll(len(log), 30)
		for _, e := range p.Entries {
			equal(s.t, "index", e.Index, len(log))
			log = append(log, e)
		}
		equal(s.t, "next", p.Next, len(log))
		if !p.Running {
			return log
		}
	}
}

func (s session) run(text string) []entry {
	s.t.Helper()
	s.message(object{"text": text})
	return s.settle()
}

func (s session) awaitCommand() {
	s.t.Helper()
	eventually(s.t, "the command starts", func() bool { return exists(s.project("started")) })
}

func (s session) unblock() { must(s.t, os.WriteFile(s.project("go-on"), nil, 0o600)) }

func (s session) awaitSleepGone() {
	s.t.Helper()
	lock, err := os.Open(s.project("lock"))
	must(s.t, err)
	defer lock.Close()
	eventually(s.t, "the command is gone", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
}
