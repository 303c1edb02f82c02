package wire_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/internal/wiretest"
	"github.com/lode-agent/lode/provider/openai"
)

// A format is what the shared tests need in order to play a server of it.
type format struct {
	name  string
	new   func(string, provider.Options) (provider.Model, error)
	start []string // the events before the text
	text  string   // an event, with %q for its text
	end   []string
	ping  string
	whole string // a plain reply that says "hello"
}

var formats = []format{{
	name:  "openai",
	new:   func(name string, o provider.Options) (provider.Model, error) { return openai.New(name, o) },
	text:  `{"choices":[{"delta":{"content":%q}}]}`,
	end:   []string{`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, `[DONE]`},
	ping:  `{"choices":[{"delta":{"content":""}}]}`,
	whole: `{"error":null,"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`,
}, {
	name:  "anthropic",
	new:   func(name string, o provider.Options) (provider.Model, error) { return anthropic.New(name, o) },
	start: []string{`{"type":"message_start"}`, `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`},
	text:  `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%q}}`,
	end:   []string{`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`},
	ping:  `{"type":"ping"}`,
	whole: `{"error":null,"content":[{"type":"text","text":"hello"}],"stop_reason":"end_turn"}`,
}}

func eachFormat(t *testing.T, test func(*testing.T, format)) {
	for _, f := range formats {
		t.Run(f.name, func(t *testing.T) { test(t, f) })
	}
}

// partial returns a stream that has got as far as text.
func (f format) partial(text string) string {
	return wiretest.SSE(f.start...) + wiretest.SSE(fmt.Sprintf(f.text, text))
}

func (f format) complete(text string) string { return f.partial(text) + wiretest.SSE(f.end...) }

func (f format) says(text string) http.HandlerFunc { return wiretest.Stream(f.complete(text)) }

// model returns a model whose waits are tiny unless opts has a retry policy.
func (f format) model(t testing.TB, opts provider.Options) provider.Model {
	t.Helper()
	if opts.Retry == (retry.Policy{}) {
		opts.Retry.Wait = time.Microsecond
	}
	m, err := f.new("m", opts)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (f format) serve(t *testing.T, answers ...http.HandlerFunc) (provider.Model, *wiretest.Server) {
	server := wiretest.Serve(t, answers...)
	return f.model(t, provider.Options{BaseURL: server.URL}), server
}

// An outcome is all that a stream yielded.
type outcome struct {
	shown   string // the text that a listener is left with
	retries []provider.Retry
	reply   *provider.Reply
	err     error
}

func ask(ctx context.Context, m provider.Model) (o outcome) {
	o.reply, o.err = provider.Complete(ctx, m, wiretest.Ask(), func(d provider.Delta) {
		o.shown += d.Text
		if d.Retry != nil {
			o.shown, o.retries = "", append(o.retries, *d.Retry)
		}
	})
	return o
}

func (o outcome) wantText(t *testing.T, text string, retries int) {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	if o.reply.Text != text || o.shown != text || len(o.retries) != retries {
		t.Errorf("got %.40q, shown as %.40q, after %v; want %.40q after %d retries", o.reply.Text, o.shown, o.retries, text, retries)
	}
}

func (o outcome) wantError(t *testing.T, kind provider.ErrorKind, retries int, fragments ...string) *provider.Error {
	t.Helper()
	e, ok := errors.AsType[*provider.Error](o.err)
	if !ok || e.Kind != kind || len(o.retries) != retries {
		t.Fatalf("got %v after %d retries; want %q after %d", o.err, len(o.retries), kind, retries)
	}
	wantLine(t, e, fragments...)
	return e
}

func wantLine(t *testing.T, err error, fragments ...string) {
	t.Helper()
	if err == nil || strings.ContainsAny(err.Error(), "\r\n\x1b") {
		t.Fatalf("want a one-line error, got %q", err)
	}
	for _, fragment := range fragments {
		if !strings.Contains(err.Error(), fragment) {
			t.Errorf("%q lacks %q", err, fragment)
		}
	}
}
