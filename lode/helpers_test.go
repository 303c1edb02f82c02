package lode_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// usualChecks is how many cases a property gets, unless -rapid.checks asks for another number.
const usualChecks = "8"

func TestMain(m *testing.M) {
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", usualChecks), flag.Set("rapid.nofailfile", "true")
	goleak.VerifyTestMain(m)
}

// bubble runs a subtest on a fake clock, where waiting for ever is a failure.
func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

func open(t *testing.T, cfg lode.Config) *lode.Engine {
	t.Helper()
	e, err := lode.Open(t.Context(), cfg)
	ok(t, err)
	t.Cleanup(func() { ok(t, e.Close()) })
	return e
}

func create(t *testing.T, e *lode.Engine, spec lode.Spec) *lode.Session {
	t.Helper()
	s, err := e.Create(t.Context(), spec)
	ok(t, err)
	return s
}

func newSession(t *testing.T, cfg lode.Config) *lode.Session {
	t.Helper()
	return create(t, open(t, cfg), lode.Spec{})
}

// resume returns s as a new engine sees it.
func resume(t *testing.T, cfg lode.Config, s *lode.Session) *lode.Session {
	t.Helper()
	s, err := open(t, cfg).Session(t.Context(), s.ID())
	ok(t, err)
	return s
}

func run(t *testing.T, s *lode.Session, text string) lode.Result {
	t.Helper()
	result, err := s.Run(t.Context(), text)
	ok(t, err)
	return result
}

func send(t *testing.T, s *lode.Session, text string) (queued bool) {
	t.Helper()
	queued, err := s.Send(t.Context(), lode.Message{Text: text})
	ok(t, err)
	return queued
}

// await waits for the run, which must end for the given reason.
func await(t *testing.T, s *lode.Session, want lode.EventKind) lode.Result {
	t.Helper()
	result, err := s.Wait(t.Context())
	if success := want == lode.EventFinished || want == lode.EventQuestion || want == ""; result.Reason != want || success != (err == nil) {
		t.Fatalf("the run ended with %q and error %v, want %q", result.Reason, err, want)
	}
	return result
}

func status(t *testing.T, s *lode.Session) lode.Status {
	t.Helper()
	status, err := s.Status(t.Context())
	ok(t, err)
	return status
}

func logOf(t *testing.T, s *lode.Session) []lode.Entry {
	t.Helper()
	page, err := s.Log(t.Context(), lode.LogQuery{})
	ok(t, err)
	return page.Entries
}

// outline is the log in short: events by kind, the user's text in quotes, and
// other entries by type.
func outline(t *testing.T, s *lode.Session) string {
	t.Helper()
	var words []string
	for _, e := range logOf(t, s) {
		words = append(words, word(e))
	}
	return strings.Join(words, " ")
}

func word(e lode.Entry) string {
	switch e.Type {
	case lode.EntryEvent:
		return string(e.Kind)
	case lode.EntryUser:
		return "'" + e.Text + "'"
	}
	return string(e.Type)
}

// contents returns the content of every result in the log.
func contents(t *testing.T, s *lode.Session) (contents []string) {
	t.Helper()
	for _, e := range logOf(t, s) {
		for _, r := range e.Results {
			contents = append(contents, r.Content)
		}
	}
	return contents
}

func listed(t *testing.T, statuses iter.Seq2[lode.Status, error]) (ids []string) {
	t.Helper()
	for status, err := range statuses {
		ok(t, err)
		ids = append(ids, status.ID)
	}
	return ids
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.500q lacks %q", text, part)
		}
	}
}

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%.500q has %q", text, part)
	}
}

// eachHas checks that there are as many texts as parts, and each has its own.
func eachHas(t *testing.T, texts []string, parts ...string) {
	t.Helper()
	if len(texts) != len(parts) {
		t.Fatalf("got %q, want something like %q", texts, parts)
	}
	for i := range parts {
		has(t, texts[i], parts[i])
	}
}

func errOf[T any](_ T, err error) error { return err }

func fields(name, value string) lode.Fields {
	return lode.Fields{name: json.RawMessage(fmt.Sprintf("%q", value))}
}

// A fakeModel records its requests, and refuses those that a provider would.
type fakeModel struct {
	window int
	reply  turn

	mu       sync.Mutex
	requests []provider.Request
}

type turn func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error)

// plays returns a model that takes these turns, and then says "done".
func plays(turns ...turn) *fakeModel {
	return &fakeModel{reply: func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
		switch {
		case req.Summary:
			return &provider.Reply{Text: "the gist"}, nil
		case req.Turn < len(turns):
			return turns[req.Turn](ctx, req, emit)
		}
		return &provider.Reply{Text: "done"}, nil
	}}
}

func replies(r provider.Reply) turn {
	return func(context.Context, *provider.Request, func(provider.Delta)) (*provider.Reply, error) {
		return &r, nil
	}
}

func fails(err error) turn {
	return func(context.Context, *provider.Request, func(provider.Delta)) (*provider.Reply, error) {
		return nil, err
	}
}

func says(text string) turn { return replies(provider.Reply{Text: text}) }

// uses calls tools, each given as its name and optionally, after a space, its arguments.
func uses(calls ...string) turn {
	var r provider.Reply
	for _, call := range calls {
		name, arguments, found := strings.Cut(call, " ")
		if !found {
			arguments = "{}"
		}
		r.Calls = append(r.Calls, provider.Call{Name: name, Arguments: arguments})
	}
	return replies(r)
}

func (m *fakeModel) Info() provider.Info {
	return provider.Info{Name: "fake", MaxTokens: 1000, ContextWindow: m.window}
}

func (m *fakeModel) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		m.mu.Lock()
		m.requests = append(m.requests, *req)
		m.mu.Unlock()
		if err := checkPairing(req.Messages); err != nil {
			yield(provider.Delta{}, err)
			return
		}
		reply, err := m.reply(ctx, req, func(d provider.Delta) { yield(d, nil) })
		yield(provider.Delta{Reply: reply}, err)
	}
}

func (m *fakeModel) seen() []provider.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *fakeModel) last() provider.Request {
	seen := m.seen()
	return seen[len(seen)-1]
}

func checkPairing(messages []*provider.Message) error {
	var open []provider.Call
	ids := map[string]bool{"": true}
	for i, m := range messages {
		if !slices.EqualFunc(open, m.Results, func(c provider.Call, r provider.Result) bool { return c.ID == r.ID }) {
			return fmt.Errorf("calls and results do not pair up at message %d", i)
		}
		open = m.Calls
		for _, call := range open {
			if ids[call.ID] {
				return fmt.Errorf("the id %q is not unique", call.ID)
			}
			ids[call.ID] = true
		}
	}
	if len(open) > 0 {
		return errors.New("the last calls have no results")
	}
	return nil
}

func offered(req provider.Request) (names []string) {
	for _, t := range req.Tools {
		names = append(names, t.Name)
	}
	return names
}

// A gate holds up a tool, a hook or a model until it is opened.
type gate struct{ reached, opened chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 16), make(chan struct{})} }

func (g gate) open() { close(g.opened) }

func (g gate) pass(ctx context.Context) error {
	select {
	case g.reached <- struct{}{}:
	default: // nobody is counting
	}
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// tool returns the tool "slow".
func (g gate) tool() lode.Tool {
	return lode.NewTool("slow", "Wait.", func(ctx context.Context, _ struct{}) (string, error) { return "waited", g.pass(ctx) })
}

func (g gate) before(next turn) turn {
	return func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
		if err := g.pass(ctx); err != nil {
			return nil, err
		}
		return next(ctx, req, emit)
	}
}

// A trace lists what happened, in order.
type trace struct {
	mu    sync.Mutex
	words []string
}

func (tr *trace) add(word string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.words = append(tr.words, word)
}

// take returns and forgets what has happened.
func (tr *trace) take() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	words := tr.words
	tr.words = nil
	return strings.Join(words, " ")
}

// tool returns a tool that adds its name to the trace.
func (tr *trace) tool(name string) lode.Tool {
	return lode.NewTool(name, "Leave a trace.", func(context.Context, struct{}) (string, error) {
		tr.add(name)
		return name + " ran", nil
	})
}

var errDiskFull = errors.New("the disk is full")

// A spyStore traces its synced commits, and fails all commits while it is full.
type spyStore struct {
	lode.Store
	trace
	full atomic.Bool
	lost chan struct{}
}

func newSpyStore() *spyStore { return &spyStore{Store: lode.NewMemoryStore()} }

func (s *spyStore) see(c lode.Commit) error {
	if s.full.Load() {
		return errDiskFull
	} else if !c.Lazy {
		s.add("sync")
	}
	return nil
}

func (s *spyStore) Create(ctx context.Context, id lode.Identity, first lode.Commit) (lode.Lease, error) {
	if err := s.see(first); err != nil {
		return nil, err
	}
	lease, err := s.Store.Create(ctx, id, first)
	return spyLease{lease, s, s.lost}, err
}

func (s *spyStore) Acquire(ctx context.Context, id string) (lode.Lease, error) {
	lease, err := s.Store.Acquire(ctx, id)
	return spyLease{lease, s, nil}, err
}

type spyLease struct {
	lode.Lease
	store *spyStore
	lost  chan struct{}
}

func (l spyLease) Lost() <-chan struct{} { return l.lost }

func (l spyLease) Commit(ctx context.Context, c lode.Commit) error {
	if err := l.store.see(c); err != nil {
		return err
	}
	return l.Lease.Commit(ctx, c)
}

// crash ends an engine as a kill would: nothing more reaches the store.
func (s *spyStore) crash(t *testing.T, e *lode.Engine) {
	s.full.Store(true)
	ok(t, e.Close())
	s.full.Store(false)
}
