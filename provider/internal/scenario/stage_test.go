package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

const session = "s1"

// A format is what a test needs in order to play a server of it.
type format struct {
	api, provider, model string
	path                 string // of a direct request
	keyHeader            string
	// A reply as a document and as a stream, with its text and then how it ends.
	whole  string
	events []string
	// How a reply ends.
	done, cutOff, refused string
}

var formats = []format{{
	api: "anthropic", provider: "anthropic", model: "claude-sonnet-4-5",
	path: "api.anthropic.com/v1/messages", keyHeader: "X-Api-Key",
	whole: `{"content":[{"type":"text","text":%q}],"stop_reason":%s}`,
	events: []string{
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":%q}}`,
		`{"type":"message_delta","delta":{"stop_reason":%s}}`, `{"type":"message_stop"}`,
	},
	done: `"end_turn"`, cutOff: `"max_tokens"`, refused: `"refusal"`,
}, {
	api: "openai", provider: "openai", model: "gpt-4.1",
	path: "api.openai.com/v1/chat/completions", keyHeader: "Authorization",
	whole:  `{"choices":[{"message":{"content":%q},"finish_reason":%s}]}`,
	events: []string{`{"choices":[{"delta":{"content":%q}}]}`, `{"choices":[{"delta":{},"finish_reason":%s}]}`, `[DONE]`},
	done:   `"stop"`, cutOff: `"length"`, refused: `"content_filter"`,
}, {
	api: "responses", provider: "openai", model: "gpt-5",
	path: "api.openai.com/v1/responses", keyHeader: "Authorization",
	whole: `{"error":null,"output":[{"type":"message","content":[{"type":"output_text","text":%q}]}],%s}`,
	events: []string{
		`{"type":"response.output_text.delta","delta":%[1]q}`,
		`{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"output_text","text":%[1]q}]}}`,
		`{"type":"response.completed","response":{"error":null,%[2]s}}`,
	},
	done:    `"status":"completed"`,
	cutOff:  `"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}`,
	refused: `"status":"incomplete","incomplete_details":{"reason":"content_filter"}`,
}, {
	api: "gemini", provider: "gemini", model: "models/gemini-3-pro",
	path: "generativelanguage.googleapis.com/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse", keyHeader: "X-Goog-Api-Key",
	whole:  `{"candidates":[{"content":{"parts":[{"text":%q}]},"finishReason":%s}]}`,
	events: []string{`{"candidates":[{"content":{"parts":[{"text":%q}]}}]}`, `{"candidates":[{"finishReason":%s}]}`},
	done:   `"STOP"`, cutOff: `"MAX_TOKENS"`, refused: `"SAFETY"`,
}, {
	api: "pi", provider: "radius", model: "auto",
	path: "radius.pi.dev/v1/messages", keyHeader: "Authorization",
	events: []string{
		`{"type":"text_start","contentIndex":0}`, `{"type":"text_end","contentIndex":0,"content":%q}`,
		`{"type":"done","reason":%s,"usage":{"input":1,"output":1}}`, `[DONE]`,
	},
	done: `"stop"`, cutOff: `"length"`,
}}

func formatOf(api string) format {
	for _, f := range formats {
		if f.api == api {
			return f
		}
	}
	panic(api)
}

// A stage is one format on one route.
type stage struct {
	*testing.T
	format
	brokered bool

	server *wiretest.Server
	broker *liaisontest.Broker
	held   atomic.Pointer[liaison.Credentials]
	opts   provider.Options
}

func onBothRoutes(t *testing.T, f format, test func(*stage)) {
	t.Run(f.api+"/direct", func(t *testing.T) { test(&stage{T: t, format: f}) })
	t.Run(f.api+"/brokered", func(t *testing.T) { test(&stage{T: t, format: f, brokered: true}) })
}

func everywhere(t *testing.T, test func(*stage)) {
	for _, f := range formats {
		onBothRoutes(t, f, test)
	}
}

func throughBroker(t *testing.T, test func(*stage)) {
	for _, f := range formats {
		t.Run(f.api, func(t *testing.T) { test(&stage{T: t, format: f, brokered: true}) })
	}
}

// serve sets up the vendor's double, behind the broker's if that is the route.
func (s *stage) serve(answers ...http.HandlerFunc) provider.Model {
	s.server = wiretest.Serve(s, answers...)
	s.opts.Retry.Wait = time.Microsecond
	s.opts.Key, s.opts.HTTPClient = policy.NewSecret("direct-key"), s.server.StandIn()
	if s.brokered {
		s.broker = liaisontest.New(s, liaisontest.Options{})
		s.broker.AddModel(s.provider, s.server.Config.Handler)
		s.refresh()
		client, err := liaison.NewClient(s.broker.URL, liaison.Options{})
		s.ok(err)
		s.opts.Broker = client.Route(func(context.Context) (liaison.Credentials, error) { return *s.held.Load(), nil })
	}
	return s.restart()
}

// refresh holds new credentials, which cost 1 a call and allow the tool ls.
func (s *stage) refresh() {
	creds := new(liaison.Credentials)
	grant := liaisontest.Grant{Provider: s.provider, Cost: 1, Session: session, Tools: []string{"ls"}}
	s.ok(json.Unmarshal(s.broker.Credentials(grant), creds))
	s.held.Store(creds)
}

// restart returns a model that remembers nothing.
func (s *stage) restart() provider.Model {
	m, err := catalog.New(s.api, s.model, s.opts)
	s.ok(err)
	return m
}

func (s *stage) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) streams() bool { return !s.brokered || s.api == "pi" }

func (f format) stream(text, end string) string {
	return fmt.Sprintf(wiretest.SSE(f.events...), text, end)
}

func (s *stage) ends(text, end string) http.HandlerFunc {
	if s.streams() {
		return wiretest.Stream(s.stream(text, end))
	}
	return wiretest.Answer(http.StatusOK, fmt.Sprintf(s.whole, text, end))
}

func (s *stage) says(text string) http.HandlerFunc { return s.ends(text, s.done) }

func (s *stage) fixture() http.HandlerFunc {
	if s.streams() {
		return wiretest.Stream(wiretest.Fixture(s.api + ".sse"))
	}
	return wiretest.Answer(http.StatusOK, wiretest.Fixture(s.api+".json"))
}

// ask returns a request of the session that offers ls, and holds "hi" and then more.
func ask(more ...*provider.Message) *provider.Request {
	req := wiretest.Ask(more...)
	req.Session, req.System = session, "Be brief."
	return req
}

// answered returns a model's reply and its calls' results as they are read back from a log.
func (s *stage) answered(model string, reply *provider.Reply) (messages []*provider.Message) {
	log, err := json.Marshal([]*provider.Message{wiretest.Assistant(model, reply), wiretest.Exchange(reply.Calls...)[1]})
	s.ok(err)
	s.ok(json.Unmarshal(log, &messages))
	return messages
}

// sent completes req, and returns the body that reached the vendor.
func (s *stage) sent(m provider.Model, req *provider.Request) string {
	s.Helper()
	wiretest.Complete(s, m, req)
	return s.server.Last().Body
}

// turns returns the JSON of the conversation in body, from what follows "hi".
func (s *stage) turns(body string) string {
	var r struct {
		Messages, Input, Contents []json.RawMessage
		Context                   struct{ Messages []json.RawMessage }
	}
	s.ok(json.Unmarshal([]byte(body), &r))
	all := append(append(append(r.Messages, r.Input...), r.Contents...), r.Context.Messages...)
	for i, turn := range all {
		if strings.Contains(string(turn), `"hi"`) {
			all = all[i+1:]
			break
		}
	}
	data, err := json.Marshal(all)
	s.ok(err)
	return string(data)
}

func (s *stage) wantIn(text string, fragments ...string) {
	s.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			s.Errorf("%.2000s\nlacks %s", text, fragment)
		}
	}
}

func (s *stage) wantNotIn(text string, fragments ...string) {
	s.Helper()
	for _, fragment := range fragments {
		if strings.Contains(text, fragment) {
			s.Errorf("%.2000s\nholds %s", text, fragment)
		}
	}
}

func (s *stage) wantError(m provider.Model, req *provider.Request, kind provider.ErrorKind, fragments ...string) {
	s.Helper()
	_, err := provider.Complete(s.Context(), m, req, nil)
	if e, ok := errors.AsType[*provider.Error](err); !ok || e.Kind != kind {
		s.Fatalf("got %v, want an error of the kind %q", err, kind)
	}
	s.wantIn(err.Error(), fragments...)
}

// wantAttempts counts what reached the broker, or else the vendor.
func (s *stage) wantAttempts(want int) {
	s.Helper()
	got := len(s.server.Requests())
	if s.brokered {
		got = len(s.broker.Calls())
	}
	if got != want {
		s.Errorf("got %d attempts, want %d", got, want)
	}
}
