package client_test

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/client"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func connect(t *testing.T, cfg lode.Config, wrap func(http.Handler) http.HandlerFunc) (*lode.Engine, *client.Client, *httptest.Server) {
	engine, token := must(lode.Open(t.Context(), cfg)), lode.NewSecret("sesame")
	server := httptest.NewServer(wrap(httpapi.New(engine, httpapi.Options{Authorize: httpapi.Token(token)})))
	t.Cleanup(func() { engine.Close(); server.Close() })
	return engine, must(client.New(server.URL, client.Options{Token: token, Retry: retry.Policy{Wait: time.Millisecond}})), server
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheModelIsChosenAndSwitched(t *testing.T) {
	script := func(text string) provider.Model { return scripted.New(scripted.Say(text), scripted.Say(text)) }
	cfg := lode.Config{Model: script("default"), Models: map[string]provider.Model{"a": script("of a"), "b": script("of b")}, Sandbox: sandboxtest.Runner(t)}
	_, c, _ := connect(t, cfg, func(api http.Handler) http.HandlerFunc { return api.ServeHTTP })
	ctx := t.Context()
	s := must(c.Create(ctx, lode.Spec{Source: repotest.Bare(t, map[string]string{"a": ""}).Source(), Model: "a"}))
	same(t, must(s.Run(ctx, "Go.")).Text, "of a")
	is(t, s.Update(ctx, lode.Change{Model: "c"}), lode.ErrInvalid)
	is(t, s.Update(ctx, lode.Change{Model: "b"}), nil)
	same(t, must(s.Run(ctx, "Go.")).Text, "of b")
}

func TestLostResponsesRepeatNoSessionOrMessage(t *testing.T) {
	var lost sync.Map
	model := scripted.New(scripted.Use("ask_user", `{"text": "Which?"}`), scripted.Say("Done."))
	engine, c, _ := connect(t, lode.Config{Model: model, Sandbox: sandboxtest.Runner(t)}, func(api http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if _, seen := lost.LoadOrStore(r.Method+r.URL.Path, true); !seen && !strings.HasSuffix(r.URL.Path, "/answer") {
				api.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			api.ServeHTTP(w, r)
		}
	})
	ctx := t.Context()
	s := must(c.Create(ctx, lode.Spec{Source: repotest.Bare(t, map[string]string{"a": ""}).Source()}))
	same(t, len(must(c.List(ctx, 0))), 1)
	local := must(engine.Session(ctx, s.ID()))
	asked := must(s.Run(ctx, "Go."))
	same(t, asked, must(local.Wait(ctx)))
	is(t, s.Answer(ctx, "other", "a"), lode.ErrConflict)
	is(t, s.Answer(ctx, asked.Question.ID, "a"), nil)
	done := must(s.Wait(ctx))
	same(t, done, must(local.Wait(ctx)))
	same(t, len(done.Entries), 4)
	is(t, s.Update(ctx, lode.Change{Allow: lode.Allow()}), nil)
	is(t, s.Update(ctx, lode.Change{Allow: lode.Allow("todo")}), lode.ErrInvalid)
}

// halting writes half a reply, and the rest when told to.
type halting struct{ proceed chan struct{} }

func (halting) Info() provider.Info { return provider.Info{} }

func (m halting) Stream(ctx context.Context, _ *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		if !yield(provider.Delta{Text: "half"}, nil) {
			return
		}
		select {
		case <-m.proceed:
			yield(provider.Delta{Reply: &provider.Reply{Text: "half and half"}}, nil)
		case <-ctx.Done():
			yield(provider.Delta{}, ctx.Err())
		}
	}
}

func TestWatchResumesABrokenStream(t *testing.T) {
	model := halting{make(chan struct{})}
	engine, c, server := connect(t, lode.Config{Model: model}, func(api http.Handler) http.HandlerFunc { return api.ServeHTTP })
	s := c.Session(must(engine.Create(t.Context(), lode.Spec{Message: "Go."})).ID())
	var seen []string
	for u, err := range s.Watch(t.Context(), 1) {
		switch {
		case err != nil:
			is(t, err, lode.ErrNotFound)
		case u.AtRest:
			is(t, s.Delete(t.Context()), nil)
		case u.Entry != nil:
			seen = append(seen, string(u.Entry.Type))
		case u.Delta.Retry != nil:
			seen = append(seen, "void")
		default:
			if seen = append(seen, u.Delta.Text); len(seen) == 2 {
				server.CloseClientConnections()
			} else {
				close(model.proceed)
			}
		}
	}
	same(t, seen, []string{"user", "half", "void", "half", "assistant", "event"})
}

// A cutter plays a proxy that ends each quiet stream after a while, until the tenth has an entry.
type cutter struct {
	after   time.Duration
	streams int
}

func (c *cutter) RoundTrip(*http.Request) (*http.Response, error) {
	body, stream := io.Pipe()
	if c.streams++; c.streams == 10 {
		go func() { _, _ = io.WriteString(stream, "event: entry\ndata: {\"index\": 0, \"type\": \"user\"}\n\n") }()
	} else {
		time.AfterFunc(c.after, func() { stream.Close() })
	}
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestFollowOutlastsAProxyThatCutsQuietStreams(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for after, want := range map[time.Duration]error{time.Minute: nil, 0: io.ErrUnexpectedEOF} {
			c := must(client.New("http://lode.test", client.Options{HTTPClient: &http.Client{Transport: &cutter{after: after}}}))
			for _, err := range c.Session("id").Follow(t.Context(), 0) {
				is(t, err, want)
				break
			}
		}
	})
}

func TestTokenAsReadFromAFile(t *testing.T) {
	engine := must(lode.Open(t.Context(), lode.Config{}))
	defer engine.Close()
	server := httptest.NewServer(httpapi.New(engine, httpapi.Options{Authorize: httpapi.Token(lode.NewSecret("sesame\n"))}))
	defer server.Close()
	c := must(client.New(server.URL, client.Options{Token: lode.NewSecret("sesame\r\n"), Retry: retry.Policy{Attempts: 1}}))
	_, err := c.List(t.Context(), 0)
	is(t, err, nil)
	if _, err := client.New(server.URL, client.Options{Token: lode.NewSecret("two\nlines")}); err == nil {
		t.Error("a token of two lines was taken")
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	_, c, _ := connect(t, lode.Config{}, func(http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Error("the token followed a redirect")
			}
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}
	})
	_, err := c.List(t.Context(), 0)
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Status != http.StatusTemporaryRedirect {
		t.Errorf("error = %v", err)
	}
}
