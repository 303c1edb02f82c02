package liaisontest

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
)

// UpstreamKey is the API key that a [Broker] presents to a model's handler.
const UpstreamKey = "liaisontest-upstream-key"

// A generation is one call to a model.
type generation struct {
	*envelope
	api      api
	model    string
	tools    []string // those that the warrant is bound to
	upstream http.Handler
}

func (b *Broker) prepareGeneration(e *envelope, a *authority) (exchange, *refusal) {
	g := generation{envelope: e, model: strings.Join(e.selector, "/")}
	g.api = apiFor(e.provider, g.model)
	if a.session != "" {
		g.tools = a.tools
	}
	b.mu.Lock()
	g.upstream = b.models[e.provider]
	b.mu.Unlock()
	switch {
	case g.upstream == nil:
		return exchange{}, refuse(credentialUnavailable, "%s is not connected: call AddModel", e.provider)
	case g.api == "" || !namesModel(e.provider, e.selector):
		return exchange{}, refuse(capabilityDenied, "%q is not a model of %s", e.selector, e.provider)
	case e.session == "" && g.api == piAPI:
		return exchange{}, refuse(capabilityDenied, "a call to %s needs a context", e.provider)
	case e.session != "" && a.session == "":
		return exchange{}, refuse(capabilityDenied, "the call has a context, but the warrant has no conversation binding")
	case e.session != "" && e.session != a.session:
		return exchange{}, refuse(capabilityDenied, "the warrant is bound to session %q, not %q", a.session, e.session)
	}
	if err := g.checkPayload(); err != nil {
		return exchange{}, refuseIf(err, capabilityDenied)
	}
	body := g.upstreamBody()
	if len(body) > a.maxRequest {
		return exchange{}, refuse(capabilityDenied, "the body for the provider has %d bytes, more than %d", len(body), a.maxRequest)
	}
	return exchange{run: func(ctx context.Context) (*answer, *refusal) { return g.send(ctx, body) }}, nil
}

func (g generation) checkPayload() error {
	t := newTranscript(g.tools)
	switch g.api {
	case messagesAPI:
		t.messagesPayload(g.body)
	case chatAPI:
		t.chatPayload(g.body)
	case responsesAPI:
		t.responsesPayload(g.body)
	case geminiAPI:
		t.geminiPayload(g.body)
	case piAPI:
		t.piPayload(g.body, g.model, g.session)
	}
	t.finish()
	return g.body.err()
}

// upstreamBody puts the broker's own keys in front of the client's, whose bytes are kept.
func (g generation) upstreamBody() []byte {
	if g.api == geminiAPI {
		return []byte(g.payload)
	}
	added := `{"model":` + string(encode(g.model)) + ","
	if g.api == responsesAPI && !g.body.get("store").present {
		added += `"store":false,`
	}
	return []byte(strings.Replace(g.payload, "{", added, 1))
}

func (g generation) request(ctx context.Context, body []byte) *http.Request {
	path, header := "/v1/messages", http.Header{"Authorization": {"Bearer " + UpstreamKey}}
	switch g.api {
	case messagesAPI:
		header = http.Header{"X-Api-Key": {UpstreamKey}, "Anthropic-Version": {"2023-06-01"}}
	case chatAPI:
		path = "/v1/chat/completions"
	case responsesAPI:
		path = "/v1/responses"
	case geminiAPI:
		path = "/v1beta/models/" + url.PathEscape(g.model) + ":generateContent"
		header = http.Header{"X-Goog-Api-Key": {UpstreamKey}}
	case piAPI:
		header.Set("Accept", "text/event-stream")
	}
	header.Set("Content-Type", "application/json")
	if g.session != "" {
		header.Set("User-Agent", clientName)
		switch g.provider {
		case "opencode", "opencode-go":
			header.Set("X-Opencode-Session", g.session)
		case "github-copilot":
			header.Set("X-Initiator", g.initiator)
			header.Set("X-Intent", "conversation-panel")
		}
	}
	r := httptest.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(body))
	r.Header = header
	return r
}

func (g generation) send(ctx context.Context, body []byte) (relayed *answer, refused *refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			relayed, refused = nil, refuse(upstreamFailed, "the model's handler gave up: %v", cause)
		}
	}()
	w := httptest.NewRecorder()
	g.upstream.ServeHTTP(w, g.request(ctx, body))
	if g.api == piAPI && w.Code == http.StatusOK {
		if err := checkRadiusStream(w.Body.String(), g.tools); err != nil {
			return nil, refuseIf(err, resourceDenied)
		}
	}
	return &answer{w.Code, w.Header(), w.Body.Bytes()}, nil
}
