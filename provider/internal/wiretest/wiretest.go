// Package wiretest is a double of a model server: real HTTP on the loopback
// interface, with answers that a test dictates.
package wiretest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/provider"
)

// A Server gives its answers in order, and then repeats the last.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	requests []Request
}

// A Request is what a [Server] received.
type Request struct {
	*http.Request
	Body string
}

// Serve starts a server that lasts as long as the test.
func Serve(t testing.TB, answers ...http.HandlerFunc) *Server {
	s := new(Server)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !json.Valid(body) || r.ContentLength != int64(len(body)) {
			t.Errorf("want a JSON body of the declared %d bytes, got %q, %v", r.ContentLength, body, err)
		}
		s.mu.Lock()
		answer := answers[min(len(s.requests), len(answers)-1)]
		s.requests = append(s.requests, Request{r, string(body)})
		s.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request.
func (s *Server) Last() Request {
	requests := s.Requests()
	return requests[len(requests)-1]
}

// StandIn returns a client that reaches s whatever the URL, so that a test can
// see what a vendor would be sent.
func (s *Server) StandIn() *http.Client {
	return &http.Client{Transport: RoundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		r.Host, r.URL.Scheme, r.URL.Host = r.URL.Host, "http", s.Listener.Addr().String()
		return s.Client().Transport.RoundTrip(r)
	})}
}

// RoundTripper adapts a function to [http.RoundTripper].
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// SSE returns a stream with one event for each of data.
func SSE(data ...string) string {
	var stream strings.Builder
	for _, d := range data {
		stream.WriteString("data: " + d + "\n\n")
	}
	return stream.String()
}

// Stream answers with raw as an event stream.
func Stream(raw string) http.HandlerFunc {
	return Answer(http.StatusOK, raw, "Content-Type", "text/event-stream")
}

// Events answers with one event for each of data.
func Events(data ...string) http.HandlerFunc { return Stream(SSE(data...)) }

// Answer answers with a status, a body, and headers as names and values.
// The body is declared as JSON unless they say otherwise.
func Answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		_ = http.NewResponseController(w).Flush()
	}
}

// User returns a user's message.
func User(text string) *provider.Message {
	return &provider.Message{Role: provider.RoleUser, Text: text}
}

// Assistant returns the message that records a model's reply.
func Assistant(model string, r *provider.Reply) *provider.Message {
	return &provider.Message{Role: provider.RoleAssistant, Model: model, Text: r.Text, Calls: r.Calls, Replay: r.Replay}
}

// Exchange returns a message with calls, and one that answers each with "out".
func Exchange(calls ...provider.Call) []*provider.Message {
	results := &provider.Message{Role: provider.RoleTool}
	for _, call := range calls {
		results.Results = append(results.Results, provider.Result{ID: call.ID, Name: call.Name, Content: "out"})
	}
	return []*provider.Message{{Role: provider.RoleAssistant, Calls: calls}, results}
}

// Ask returns a request that offers the tool ls, and holds "hi" and then more.
func Ask(more ...*provider.Message) *provider.Request {
	return &provider.Request{
		Tools:    []provider.Tool{{Name: "ls", Description: "List.", Schema: json.RawMessage(`{"type":"object"}`)}},
		Messages: append([]*provider.Message{User("hi")}, more...),
	}
}

// Complete returns m's reply, or fails the test.
func Complete(t testing.TB, m provider.Model, req *provider.Request) *provider.Reply {
	t.Helper()
	reply, err := provider.Complete(t.Context(), m, req, nil)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// Messages returns the JSON of each message in the request.
func (r Request) Messages(t testing.TB) []string {
	t.Helper()
	var body struct{ Messages []json.RawMessage }
	if err := json.Unmarshal([]byte(r.Body), &body); err != nil {
		t.Fatal(err)
	}
	var messages []string
	for _, m := range body.Messages {
		messages = append(messages, string(m))
	}
	return messages
}

// SameJSON fails the test unless want and got are the same JSON value.
func SameJSON(t testing.TB, want, got string) {
	t.Helper()
	var values [2]any
	for i, text := range []string{want, got} {
		if err := json.Unmarshal([]byte(text), &values[i]); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
	}
	if diff := cmp.Diff(values[0], values[1]); diff != "" {
		t.Errorf("JSON (-want +got):\n%s", diff)
	}
}
