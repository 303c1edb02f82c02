package lode_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/providertest"
)

// counting is a model as an embedder might wrap it, which notes how many messages it is shown.
type counting struct {
	*anthropic.Model
	shown *[]int
}

func (c counting) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	*c.shown = append(*c.shown, len(req.Messages))
	return c.Model.Stream(ctx, req)
}

// spooling is one that has said that it can do without the earlier messages.
type spooling struct{ counting }

func (spooling) Spools(provider.Model) bool { return true }

func TestASpoolChangesNoByteOfARequest(t *testing.T) {
	const steps = 8
	// Each happens just before the request with its number is answered.
	mishaps := map[int]func(w http.ResponseWriter, spool string) (answered bool){
		2: func(w http.ResponseWriter, _ string) bool { w.WriteHeader(http.StatusServiceUnavailable); return true },
		4: func(_ http.ResponseWriter, spool string) bool { _ = os.Remove(spool); return false },
		6: func(_ http.ResponseWriter, spool string) bool { _ = os.Truncate(spool, 100); return false },
	}
	var script playbook
	script.set(slices.Repeat([]providertest.Reply{callsDump(5000)}, steps)...)
	double := providertest.New("anthropic", providertest.Options{Answer: script.answer})
	replies := map[int]*httptest.ResponseRecorder{} // are played again, since the double's signatures are random
	converse := func(wrap func(counting) provider.Model) (requests []string, shown []int) {
		dir, spool := t.TempDir(), new(string)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			requests, r.Body = append(requests, fmt.Sprintf("%d bytes, %x", len(body), sha256.Sum256(body))), io.NopCloser(bytes.NewReader(body))
			n := len(requests)
			if mishap := mishaps[n]; mishap != nil && mishap(w, *spool) {
				return
			} else if replies[n] == nil {
				replies[n] = httptest.NewRecorder()
				double.ServeHTTP(replies[n], r)
			}
			w.WriteHeader(replies[n].Code)
			_, _ = w.Write(replies[n].Body.Bytes())
		}))
		defer server.Close()
		model, err := anthropic.New("claude-opus-5-5", provider.Options{BaseURL: server.URL + "/v1", HTTPClient: server.Client(), Retry: retry.Policy{Wait: 1}})
		ok(t, err)
		e := open(t, lode.Config{Dir: dir, Model: wrap(counting{model, &shown}), Tools: []lode.Tool{dumpTool("Say a lot.")}})
		s := create(t, e, lode.Spec{})
		*spool = filepath.Join(dir, "sessions", s.ID(), "conversation.spool")
		same(t, len(run(t, s, "Go.").Entries), 2*steps+4)
		ok(t, e.Close())
		is(t, errOf(os.Stat(*spool)), os.ErrNotExist)
		return requests, shown
	}

	want, shown := converse(func(c counting) provider.Model { return c })
	same(t, shown, []int{1, 3, 5, 7, 9, 11, 13, 15, 17})
	got, shown := converse(func(c counting) provider.Model { return spooling{c} })
	same(t, got, want)
	same(t, slices.Max(shown), 3)
}
