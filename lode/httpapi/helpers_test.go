package httpapi_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.uber.org/goleak"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A server is the API under a prefix. Its requests and responses are checked
// against the OpenAPI document that it serves.
type server struct {
	testing.TB
	engine *lode.Engine
	api    *httpapi.Handler
	url    string
	doc    map[string]any
}

var hold = lode.NewTool("hold", "Wait until aborted.", func(ctx context.Context, _ struct{}) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
})

func serve(t testing.TB, cfg lode.Config, opts httpapi.Options, script ...scripted.Reply) *server {
	cfg.Dir, cfg.Model, cfg.Tools = cmp.Or(cfg.Dir, t.TempDir()), scripted.New(script...), append(cfg.Tools, hold)
	cfg.Toolkits = append(cfg.Toolkits, lode.Toolkit{Name: "trusting", Authority: []string{"execution"}})
	engine, err := lode.Open(t.Context(), cfg)
	ok(t, err)
	s := &server{TB: t, engine: engine, api: httpapi.New(engine, opts)}
	listener := httptest.NewServer(http.StripPrefix("/agent", s.api))
	t.Cleanup(func() { s.api.Drain(); listener.Close(); ok(t, engine.Close()) })
	s.url = listener.URL + "/agent"
	_, text := s.raw("GET /openapi.json", "", "Authorization", "Bearer root")
	ok(t, json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &s.doc))
	return s
}

// session makes one with no repository, and returns its path.
func (s *server) session(spec lode.Spec) (*lode.Session, string) {
	session, err := s.engine.Create(s.Context(), spec)
	ok(s, err)
	return session, "/v0/sessions/" + session.ID()
}

func (s *server) open(line, body string, header ...string) *http.Response {
	method, path, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	ok(s, err)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	resp, err := http.DefaultTransport.RoundTrip(r)
	ok(s, err)
	return resp
}

type head struct {
	status int
	header http.Header
}

func (s *server) raw(line, body string, header ...string) (head, string) {
	resp := s.open(line, body, header...)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	ok(s, err)
	return head{resp.StatusCode, resp.Header}, string(text)
}

var anID = regexp.MustCompile(`[0-9a-f]{32}`)

// want makes a request, and checks its status and a part of its body.
func (s *server) want(line, body string, status int, part string, header ...string) string {
	s.Helper()
	got, text := s.raw(line, body, header...)
	if got.status != status || !strings.Contains(text, part) {
		s.Fatalf("%s %.80s = %d %s, want %d with %q", line, body, got.status, text, status, part)
	}
	if (status == 429 || status == 503) && got.header.Get("Retry-After") == "" {
		s.Errorf("%s has no Retry-After", line)
	}
	route, _, _ := strings.Cut(anID.ReplaceAllString(line, "{id}"), "?")
	method, path, _ := strings.Cut(strings.NewReplacer("grants/{id}", "grants/{grant}", "queue/{id}", "queue/{message}").Replace(route), " ")
	op := dig(s.doc, "paths", path, strings.ToLower(method))
	if op == nil && status >= 400 {
		return text
	}
	response := dig(op, "responses", strconv.Itoa(status))
	switch kind := got.header.Get("Content-Type"); {
	case response == nil || text != "" && dig(response, "content", kind) == nil:
		s.Errorf("%s: %d %s is not documented", line, status, kind)
	case kind == "application/json":
		ok(s, s.validate(dig(response, "content", kind, "schema"), text))
	}
	if status < 300 && body != "" {
		ok(s, s.validate(dig(op, "requestBody", "content", "application/json", "schema"), body))
	}
	return text
}

func (s *server) validate(schema any, text string) error {
	var root jsonschema.Schema
	var value any
	data, err := json.Marshal(map[string]any{"allOf": []any{schema}, "$defs": dig(s.doc, "components", "schemas")})
	ok(s, cmp.Or(err, json.Unmarshal(data, &root), json.Unmarshal([]byte(text), &value)))
	resolved, err := root.Resolve(nil)
	ok(s, err)
	return resolved.Validate(value)
}

func dig(v any, path ...string) any {
	for _, name := range path {
		object, _ := v.(map[string]any)
		v = object[name]
	}
	return v
}

func creation(source lode.Source, more string) string {
	return fmt.Sprintf(`{"source": {"url": %q, "branch": %q}%s}`, source.URL, source.Branch, more)
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
