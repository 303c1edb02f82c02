package wire_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

const overloaded = `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`

func TestPassingFailuresAreRetried(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		for name, failure := range map[string]http.HandlerFunc{
			"408":                wiretest.Answer(408, ""),
			"429":                wiretest.Answer(429, ""),
			"529":                wiretest.Answer(529, overloaded),
			"asked to":           wiretest.Answer(409, "", "X-Should-Retry", "true"),
			"error event":        wiretest.Stream(f.partial("void") + wiretest.SSE(overloaded)),
			"error under 200":    wiretest.Answer(200, overloaded),
			"no finish marker":   wiretest.Stream(f.partial("void")),
			"only a last event":  wiretest.Stream(f.partial("void") + wiretest.SSE(f.end[1])),
			"empty stream":       wiretest.Stream(""),
			"empty object":       wiretest.Answer(200, "{}"),
			"malformed event":    wiretest.Events("{broken"),
			"web page":           wiretest.Answer(200, "<html>", "Content-Type", "text/html"),
			"dropped connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			"read error": func(w http.ResponseWriter, r *http.Request) {
				wiretest.Stream(f.partial("void")+wiretest.SSE(f.end[0]))(w, r)
				panic(http.ErrAbortHandler)
			},
		} {
			t.Run(name, func(t *testing.T) {
				m, server := f.serve(t, failure, f.says("hello"))
				ask(t.Context(), m).wantText(t, "hello", 1)
				if sent := server.Requests(); len(sent) != 2 || sent[0].Body != sent[1].Body {
					t.Errorf("want the same request twice, got %v", sent)
				}
			})
		}
	})
}

func TestAllFailuresShareOneBound(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		cut := wiretest.Stream(f.partial("void"))
		m, server := f.serve(t, cut, wiretest.Answer(503, ""), cut, wiretest.Answer(500, "disk on\nfire"), f.says("late"))
		o := ask(t.Context(), m)
		_ = o.wantError(t, provider.Unavailable, 3, "HTTP 500", "disk on fire")
		if n := len(server.Requests()); n != 4 || o.retries[2].Attempt != 3 {
			t.Errorf("got %d requests, and retries %v", n, o.retries)
		}
	})
}

func TestWaitIsAnnouncedAndHonoured(t *testing.T) {
	f := formats[0]
	m, _ := f.serve(t, wiretest.Answer(529, "", "Retry-After", "0.05"), f.says("hello"))
	start := time.Now()
	o := ask(t.Context(), m)
	o.wantText(t, "hello", 1)
	if want := 50 * time.Millisecond; o.retries[0].Wait != want || time.Since(start) < want {
		t.Errorf("announced %v and took %v; want %v", o.retries[0].Wait, time.Since(start), want)
	}
}

func TestWaitCanBeLeft(t *testing.T) {
	m, server := formats[0].serve(t, wiretest.Answer(429, "", "Retry-After", "59"))
	for delta, err := range m.Stream(t.Context(), wiretest.Ask()) {
		if err != nil || delta.Retry == nil {
			t.Fatalf("the first piece is %+v, %v", delta, err)
		}
		break
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := provider.Complete(ctx, m, wiretest.Ask(), func(provider.Delta) { cancel() })
	if n := len(server.Requests()); !errors.Is(err, context.Canceled) || n != 2 {
		t.Errorf("got %v after %d requests; want a cancellation after 2", err, n)
	}
}

func TestWaitAboveTheCapFailsAtOnce(t *testing.T) {
	m, _ := formats[0].serve(t, wiretest.Answer(429, `{"error":{"message":"come back tomorrow"}}`, "Retry-After", "86400"))
	e := ask(t.Context(), m).wantError(t, provider.RateLimited, 0, "come back tomorrow", "24h")
	if e.RetryAfter != 24*time.Hour {
		t.Errorf("RetryAfter = %v", e.RetryAfter)
	}
}

func TestFailuresAreClassified(t *testing.T) {
	for _, tc := range []struct {
		status  int
		body    string
		kind    provider.ErrorKind
		retries int
		says    string
	}{
		{400, `{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`, provider.ContextFull, 0, "210000"},
		{400, `{"error":{"message":"Too big.","code":"context_length_exceeded"}}`, provider.ContextFull, 0, "Too big."},
		{400, `{"error":{"message":"Your input exceeds the context window of this model."}}`, provider.ContextFull, 0, "window"},
		{400, `{"error":{"code":400,"message":"request (9000 tokens) exceeds the available context size"}}`, provider.ContextFull, 0, "9000"},
		{400, `{"error":"The model is loaded with context length of only 4096 tokens"}`, provider.ContextFull, 0, "4096"},
		{400, `{"message":"This model's maximum context length is 8192 tokens"}`, provider.ContextFull, 0, "8192"},
		{400, `{"error":"This model's maximum prompt length is 131072"}`, provider.ContextFull, 0, "): This model"},
		{400, `[{"error":{"message":"The input token count (9) exceeds the maximum"}}]`, provider.ContextFull, 0, "(9)"},
		{500, `Please reduce the length of the messages`, provider.ContextFull, 0, "reduce"},
		{413, ``, provider.ContextFull, 0, "Too Large"},
		{429, `{"error":{"message":"Too many tokens per minute; reduce the length of the messages"}}`, provider.RateLimited, 3, "per minute"},
		{429, `{"error":{"message":"No more.","type":"insufficient_quota","code":null}}`, provider.QuotaSpent, 0, "No more; add credit"},
		{400, `{"error":{"message":"Your credit balance is too low"}}`, provider.QuotaSpent, 0, "add credit"},
		{402, `{}`, provider.QuotaSpent, 0, "add credit"},
		{401, ``, provider.Unauthorized, 0, "give an API key"},
		{400, "bad\r\n\x1b[31mfield", provider.BadRequest, 0, "bad [31mfield"},
		{404, `{"error":{"message":"no such model"}}`, provider.BadRequest, 0, "check the model's name"},
		{200, `{"error":{"type":"invalid_request_error","message":"bad field"}}`, provider.BadRequest, 0, "bad field"},
		{200, `{"error":{"type":"rate_limit_error","message":"slow down"}}`, provider.RateLimited, 3, "slow down"},
		{200, `{"error":{"code":402,"message":"pay"}}`, provider.QuotaSpent, 0, "pay"},
		{200, `{"error":{"message":"prompt is too long"}}`, provider.ContextFull, 0, "too long"},
	} {
		t.Run(tc.body, func(t *testing.T) {
			m, _ := formats[0].serve(t, wiretest.Answer(tc.status, tc.body))
			_ = ask(t.Context(), m).wantError(t, tc.kind, tc.retries, tc.says)
		})
	}
}

func TestLongErrorIsCut(t *testing.T) {
	m, _ := formats[0].serve(t, wiretest.Answer(400, strings.Repeat("é", 1<<20)))
	if e := ask(t.Context(), m).wantError(t, provider.BadRequest, 0); e.Message != strings.Repeat("é", 1000) {
		t.Errorf("got a message of %d bytes", len(e.Message))
	}
}

type closeCounter struct {
	http.RoundTripper
	closed int
}

func (c *closeCounter) CloseIdleConnections() { c.closed++ }

func TestFailureLeavesASharedClientAlone(t *testing.T) {
	server := wiretest.Serve(t, wiretest.Answer(400, ""))
	transport := &closeCounter{RoundTripper: server.Client().Transport}
	client := &http.Client{Transport: transport, Timeout: time.Hour}
	m := formats[0].model(t, provider.Options{BaseURL: server.URL, HTTPClient: client})
	_ = ask(t.Context(), m).wantError(t, provider.BadRequest, 0)
	if transport.closed != 0 || client.Timeout != time.Hour || client.CheckRedirect != nil {
		t.Errorf("the client was changed: %+v, %+v", client, transport)
	}
}
