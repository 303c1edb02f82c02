// Package liaisontest is a strict stand-in for liaison, the broker that holds
// the credentials of models and repository hosts.
//
// A [Broker] mints signed warrants and checks each call in the order that
// liaison 0.6 does: tag, caveats, credits, the four ceilings, bindings, and the
// allowlist of the payload. Repositories are real bare git repositories, shown
// in the shapes of GitHub and GitLab; models are handlers that the test supplies.
//
// Like liaison, it answers a refusal with a code alone. The reason is kept in
// its ledger: see [Broker.Refused].
//
// It shares no code with lode's client, so that each is a check on the other.
package liaisontest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// Options configures a [Broker]. The zero value is ready to use.
type Options struct {
	// Now is the broker's clock, to which [Broker.Advance] adds. Nil means [time.Now].
	Now func() time.Time
	// Delay is how long every call waits before it is checked, as over a network.
	Delay time.Duration
	// Addr is where to listen. Empty means a free port on loopback.
	Addr string
}

// A Broker is a running stand-in. Its methods are safe for concurrent use,
// also from the hooks and handlers that it calls.
type Broker struct {
	// URL is the base URL, without a trailing slash.
	URL string

	server  *http.Server
	life    context.Context // calls outlast a client that hangs up, but not this
	stop    context.CancelFunc
	running sync.WaitGroup
	rootKey []byte
	clock   func() time.Time
	delay   time.Duration

	mu           sync.Mutex
	ahead        time.Duration
	repositories map[string]*repository // by owner/name in lower case
	models       map[string]http.Handler
	orgs         map[string]Ceiling
	connections  map[string]Ceiling
	projections  map[projectionKey]projection
	credits      map[string]int // an absent organization never runs out
	faults       []*Fault
	limiter      limiter
	calls        []Call
	minted       int
	inFlight     int
	peak         int
}

// New starts a broker that stops when the test ends. If the test has failed by
// then, the reason for each refusal is logged.
func New(t testing.TB, opts Options) *Broker {
	t.Helper()
	b, err := Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			for _, call := range b.Refused() {
				t.Log("liaisontest:", call)
			}
		}
	})
	return b
}

// Start starts a broker outside a test. The caller closes it.
func Start(opts Options) (*Broker, error) {
	life, stop := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(life, "tcp", cmp.Or(opts.Addr, "127.0.0.1:0"))
	if err != nil {
		stop()
		return nil, fmt.Errorf("liaisontest: %w", err)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	b := &Broker{
		URL:          "http://" + listener.Addr().String(),
		life:         life,
		stop:         stop,
		rootKey:      bytes.Repeat([]byte{0x11}, 32),
		clock:        opts.Now,
		delay:        opts.Delay,
		repositories: map[string]*repository{},
		models:       map[string]http.Handler{},
		orgs:         map[string]Ceiling{},
		connections:  map[string]Ceiling{},
		projections:  map[projectionKey]projection{},
		credits:      map[string]int{},
	}
	b.server = &http.Server{Handler: http.HandlerFunc(b.route), ReadHeaderTimeout: time.Minute}
	b.running.Go(func() { _ = b.server.Serve(listener) }) // ends with Close
	return b, nil
}

// Close cancels the calls in progress, waits for them and stops listening.
func (b *Broker) Close() error {
	b.mu.Lock()
	b.stop() // under the lock, so that no call starts once the wait has begun
	b.mu.Unlock()
	err := b.server.Close()
	b.running.Wait()
	return err
}

func (b *Broker) route(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "POST /v0/egress":
		b.egress(w, r)
	case "GET /_health":
		_, _ = io.WriteString(w, "ok")
	default:
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, "not found")
	}
}

// AddRepository serves a bare git repository as owner/name, on both GitHub and
// GitLab. The test may go on changing it with git.
func (b *Broker) AddRepository(owner, name, bareDir string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fullName := owner + "/" + name
	b.repositories[strings.ToLower(fullName)] = newRepository(fullName, bareDir)
}

// AddModel connects a model provider, such as "anthropic".
//
// The handler gets each request that passed the checks, in the API that liaison
// picks for the provider and model, with the model and [UpstreamKey] added. Its
// path is /v1/messages, /v1/chat/completions, /v1/responses or
// /v1beta/models/{name}:generateContent. A handler that panics with
// [http.ErrAbortHandler] stands for a broken connection.
func (b *Broker) AddModel(provider string, upstream http.Handler) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.models[provider] = upstream
}

// Now reads the broker's clock, by which warrants are minted and expire.
func (b *Broker) Now() time.Time {
	now := b.clock()
	b.mu.Lock()
	defer b.mu.Unlock()
	return now.Add(b.ahead)
}

// Advance moves the broker's clock on.
func (b *Broker) Advance(d time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ahead += d
}
