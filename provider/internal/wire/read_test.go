package wire_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

func TestUntidyStreamReadsAsATidyOne(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		const text = "∀ n, n < n + 1"
		untidy := strings.NewReplacer("data: ", ": ping\r\n\r\nevent: ping\r\ndata: ping\r\n\r\ndata:", "\n", "\r\n")
		server := wiretest.Serve(t, wiretest.Stream("\uFEFF"+untidy.Replace(f.complete(text))))
		byteAtATime := wiretest.RoundTripper(func(r *http.Request) (*http.Response, error) {
			resp, err := server.Client().Transport.RoundTrip(r)
			if err == nil {
				resp.Body = struct {
					io.Reader
					io.Closer
				}{iotest.OneByteReader(resp.Body), resp.Body}
			}
			return resp, err
		})
		for _, client := range []*http.Client{nil, {Transport: byteAtATime}} {
			ask(t.Context(), f.model(t, provider.Options{BaseURL: server.URL, HTTPClient: client})).wantText(t, text, 0)
		}
	})
}

func TestLineOfMegabytes(t *testing.T) {
	text := strings.Repeat("x", 5<<20)
	m, _ := formats[0].serve(t, formats[0].says(text))
	ask(t.Context(), m).wantText(t, text, 0)
}

func TestEndlessResponseIsRefused(t *testing.T) {
	m, _ := formats[0].serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for padding := []byte(strings.Repeat(" ", 1<<20)); ; {
			if _, err := w.Write(padding); err != nil {
				return
			}
		}
	})
	_ = ask(t.Context(), m).wantError(t, provider.Unavailable, 0, "larger than 64 MiB")
}

func TestPlainJSONAnswer(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		for _, answer := range []http.HandlerFunc{wiretest.Answer(200, "\n "+f.whole), wiretest.Stream(f.whole)} {
			m, _ := f.serve(t, answer)
			ask(t.Context(), m).wantText(t, "hello", 0)
		}
	})
}

func TestConnectionIsReused(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		m, server := f.serve(t, f.says("hello"))
		const steps = 10
		connections := map[string]bool{}
		for range steps {
			wiretest.Complete(t, m, wiretest.Ask())
			connections[server.Last().RemoteAddr] = true
		}
		if len(connections) > steps/2 {
			t.Errorf("%d steps took %d connections", steps, len(connections))
		}
	})
}

func TestReplyDoesNotWaitForTheServerToHangUp(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		m, _ := f.serve(t, func(w http.ResponseWriter, r *http.Request) {
			f.says("hello")(w, r)
			<-r.Context().Done()
		})
		ask(t.Context(), m).wantText(t, "hello", 0)
	})
}

func TestStoppingMidStreamHangsUp(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		hungUp := make(chan struct{}, 2)
		m, server := f.serve(t, func(w http.ResponseWriter, r *http.Request) {
			wiretest.Stream(f.partial("hel"))(w, r)
			<-r.Context().Done()
			hungUp <- struct{}{}
		})
		for delta, err := range m.Stream(t.Context(), wiretest.Ask()) {
			if err != nil || delta.Text != "hel" {
				t.Fatalf("the first piece is %+v, %v", delta, err)
			}
			break
		}
		<-hungUp

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := provider.Complete(ctx, m, wiretest.Ask(), func(provider.Delta) { cancel() })
		<-hungUp
		if !errors.Is(err, context.Canceled) || len(server.Requests()) != 2 {
			t.Errorf("got %v after %d requests; want a cancellation after 2", err, len(server.Requests()))
		}
	})
}

func TestSilentServerTimesOut(t *testing.T) {
	server := wiretest.Serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	opts := provider.Options{BaseURL: server.URL, Timeout: 200 * time.Millisecond, Retry: retry.Policy{Attempts: 1}}
	e := ask(t.Context(), formats[0].model(t, opts)).wantError(t, provider.Unavailable, 0, "silent for 200ms")
	if errors.Is(e, context.Canceled) {
		t.Error("a stall passes for the caller's own abort")
	}
}

// trickle returns options for a server that sends one piece a minute. It is a
// pipe and not a socket, so that a test's clock can be a fake one.
func trickle(pieces ...string) provider.Options {
	transport := wiretest.RoundTripper(func(r *http.Request) (*http.Response, error) {
		body, w := io.Pipe()
		go func() {
			for _, piece := range pieces {
				select {
				case <-time.After(time.Minute):
					_, _ = io.WriteString(w, piece)
				case <-r.Context().Done():
				}
			}
			w.CloseWithError(r.Context().Err())
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	})
	return provider.Options{BaseURL: "http://127.0.0.1", HTTPClient: &http.Client{Transport: transport, Timeout: time.Second}}
}

func TestPingsDoNotBreakTheSilence(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		synctest.Test(t, func(t *testing.T) {
			pieces := []string{f.partial("hel")}
			for range 30 {
				pieces = append(pieces, ": ping\n\n"+wiretest.SSE(f.ping))
			}
			start := time.Now()
			_ = ask(t.Context(), f.model(t, trickle(pieces...))).wantError(t, provider.Unavailable, 3, "silent for 10m")
			if got := time.Since(start).Round(time.Second); got != 4*11*time.Minute {
				t.Errorf("four attempts took %v", got)
			}
		})
	})
}

func TestHealthyStreamOutlastsTheLimitOnSilence(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		synctest.Test(t, func(t *testing.T) {
			pieces := []string{wiretest.SSE(f.start...) + ":\n"}
			for range 30 {
				pieces = append(pieces, wiretest.SSE(fmt.Sprintf(f.text, "x")))
			}
			opts := trickle(append(pieces, wiretest.SSE(f.end...))...)
			opts.CallTimeout = 48 * time.Hour
			m := f.model(t, opts)
			ask(t.Context(), m).wantText(t, strings.Repeat("x", 30), 0)

			slowListener := func(d provider.Delta) {
				if d.Retry != nil {
					t.Errorf("the listener's slowness counted as silence: %v", d.Retry.Cause)
				}
				time.Sleep(time.Hour)
			}
			if _, err := provider.Complete(t.Context(), m, wiretest.Ask(), slowListener); err != nil {
				t.Error(err)
			}
		})
	})
}

func TestEndlessStreamEndsTheCall(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		synctest.Test(t, func(t *testing.T) {
			drip := slices.Repeat([]string{wiretest.SSE(fmt.Sprintf(f.text, "x"))}, 1000)
			m, start := f.model(t, trickle(append([]string{wiretest.SSE(f.start...) + ":\n"}, drip...)...)), time.Now()
			_ = ask(t.Context(), m).wantError(t, provider.Unavailable, 0, "not complete after 1h0m0s")
			if took := time.Since(start); took != time.Hour {
				t.Errorf("it ended after %v", took)
			}
		})
	})
}
