package wire_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

// step adds a call and its result to req.
func step(req *provider.Request, output string) {
	messages := wiretest.Exchange(provider.Call{ID: "c" + strconv.Itoa(len(req.Messages)), Name: "ls", Arguments: "{}"})
	messages[1].Results[0].Content = output
	req.Messages = append(req.Messages, messages...)
}

// sink returns a model, as on its vendor's server, whose requests are read and forgotten.
func (f format) sink(t testing.TB) provider.Model {
	answer := f.says("ok")
	server := &wiretest.Server{Server: httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		answer(w, r)
	}))}
	t.Cleanup(server.Close)
	return f.model(t, provider.Options{Key: key, HTTPClient: server.StandIn()})
}

func TestEarlierTurnsAreNotEncodedAgain(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		server := wiretest.Serve(t, f.says("ok"))
		m, req := f.model(t, provider.Options{Key: key, HTTPClient: server.StandIn()}), wiretest.Ask()
		wiretest.Complete(t, m, req)

		req.Messages[0].Text = "tampered" // shows only if it is encoded again
		step(req, "new")
		wiretest.Complete(t, m, req)
		if body := server.Last().Body; strings.Contains(body, "tampered") || !strings.Contains(body, "new") {
			t.Errorf("got %s", body)
		}
	})
}

func TestStepCopiesNeitherHistoryNorPrompt(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		const size = 2 << 20
		large := strings.Repeat("x", size)
		m, req := f.sink(t), wiretest.Ask()
		req.System, req.Tools[0].Description = large, large
		step(req, large)
		wiretest.Complete(t, m, req)

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		step(req, "small")
		wiretest.Complete(t, m, req)
		runtime.ReadMemStats(&after)
		if got := after.TotalAlloc - before.TotalAlloc; got >= size/2 {
			t.Errorf("a small step allocated %d bytes", got)
		}
	})
}

func TestPrefixIsByteStable(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		m, server := f.serve(t, f.says("ok"))
		req, prefix := wiretest.Ask(), ""
		req.System = "Be brief."
		for i := range 5 {
			if i == 3 { // as after a restart
				m, req = f.model(t, provider.Options{BaseURL: server.URL}), reloaded(req)
			}
			wiretest.Complete(t, m, req)
			body := server.Last().Body
			if !strings.HasPrefix(body, prefix) {
				t.Fatalf("step %d:\n%s\ndoes not start with\n%s", i, body, prefix)
			}
			prefix = strings.TrimSuffix(body, "]}")
			step(req, "out")
		}
	})
}

// reloaded returns a copy of req that has no cached encodings.
func reloaded(req *provider.Request) *provider.Request {
	fresh := *req
	fresh.Messages = nil
	for _, m := range req.Messages {
		fresh.Messages = append(fresh.Messages, &provider.Message{Role: m.Role, Text: m.Text, Calls: m.Calls, Results: m.Results})
	}
	return &fresh
}

func TestNoChangeIsHiddenByACache(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		m, server := f.serve(t, f.says("ok"))
		req := wiretest.Ask()
		step(req, "out")
		wiretest.Complete(t, m, req)
		for _, tc := range []struct {
			change func()
			want   string
		}{
			{func() { req.System = "Be brief." }, "Be brief."},
			{func() { req.MaxTokens = 77 }, `"max_tokens":77`},
			{func() { req.MaxTokens = 1 << 20 }, `"max_tokens":32000`},
			{func() { req.Tools[0].Description = "Other." }, "Other."},
			{func() { copy(req.Tools[0].Schema, `{"TYPE"`) }, "TYPE"},
			{func() { req.Tools = nil }, "removed from replay"},
		} {
			tc.change()
			wiretest.Complete(t, m, req)
			if body := server.Last().Body; !strings.Contains(body, tc.want) {
				t.Errorf("%s lacks %s", body, tc.want)
			}
		}
	})
}

func TestRepairLeavesMessagesAlone(t *testing.T) {
	history := func() *provider.Request {
		req := wiretest.Ask(wiretest.Exchange(provider.Call{ID: "a:0", Name: "ls", Arguments: "{"}, provider.Call{ID: "b", Name: "rm"})...)
		req.Messages[2].Results[0].Content = " "
		return req
	}
	eachFormat(t, func(t *testing.T, f format) {
		m, _ := f.serve(t, f.says("ok"))
		req := history()
		wiretest.Complete(t, m, req)
		if diff := cmp.Diff(history(), req, cmpopts.IgnoreUnexported(provider.Message{})); diff != "" {
			t.Error(diff)
		}
	})
}

func TestBlankConversationIsNotSent(t *testing.T) {
	m, server := formats[0].serve(t, formats[0].says("ok"))
	_, err := provider.Complete(t.Context(), m, &provider.Request{Messages: []*provider.Message{wiretest.User(" ")}}, nil)
	wantLine(t, err, "the conversation is empty")
	if len(server.Requests()) != 0 {
		t.Error("a request was sent")
	}
}

// Benchmark200Steps runs a conversation that grows by 4 KiB a step, over
// loopback HTTP. The "reencoded" runs defeat the messages' caches, to compare with.
func Benchmark200Steps(b *testing.B) {
	output := strings.Repeat("theorem t : a < b := by\n  simp\n", 132)
	for _, f := range formats {
		for _, mode := range []string{"cached", "reencoded"} {
			b.Run(fmt.Sprintf("%s/%s", f.name, mode), func(b *testing.B) {
				m := f.sink(b)
				b.ReportAllocs()
				for b.Loop() {
					req := wiretest.Ask()
					for range 200 {
						if mode == "reencoded" {
							req = reloaded(req)
						}
						wiretest.Complete(b, m, req)
						step(req, output)
					}
				}
			})
		}
	}
}
