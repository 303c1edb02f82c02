package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/sandbox"
)

// A link is the connection to one server, made again if it breaks.
type link struct {
	Server
	opts Options

	mu      sync.Mutex
	session *sdk.ClientSession
	closed  bool
}

func (l *link) open(ctx context.Context) (*sdk.ClientSession, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, errors.New("the client is closed")
	} else if l.session != nil {
		return l.session, nil
	} else if err := l.check(); err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	stderr := sandbox.NewTail(500)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "lode", Version: "1"}, nil).Connect(ctx, l.transport(stderr), nil)
	if said := strings.TrimSpace(stderr.String()); err != nil && said != "" {
		err = fmt.Errorf("%w: %s", err, said)
	}
	l.session = session
	return session, err
}

func (l *link) transport(stderr *sandbox.Tail) sdk.Transport {
	if l.URL != "" {
		client := *cmp.Or(l.opts.HTTPClient, http.DefaultClient)
		client.Transport = withHeaders{cmp.Or(client.Transport, http.DefaultTransport), l.Headers}
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		return &sdk.StreamableClientTransport{Endpoint: l.URL, HTTPClient: &client, DisableStandaloneSSE: true}
	}
	cmd := exec.Command(l.Command, l.Args...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = []string{}, stderr, time.Second
	for _, name := range []string{"PATH", "HOME", "USER", "LANG", "TMPDIR"} {
		if value := lookup(l.opts.Environ, name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range l.Env {
		cmd.Env = append(cmd.Env, name+"="+value.Reveal())
	}
	return &sdk.CommandTransport{Command: cmd, TerminateDuration: 2 * time.Second}
}

// dropIfBroken tells a call that failed from a connection that has, and lets
// the next call make a new one.
func (l *link) dropIfBroken(ctx context.Context, session *sdk.ClientSession) {
	if _, err := session.ListTools(ctx, nil); err == nil || ctx.Err() != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session == session {
		_ = session.Close() // it is broken already
		l.session = nil
	}
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed = true; l.session != nil {
		_ = l.session.Close() // how a server exits is of no use to the caller
	}
}

// redact removes what looks like the server's keys: its long variables and
// headers, and the last word of each, as after "Bearer".
func (l *link) redact(text string) string {
	const shortestKey = 12
	for _, secret := range slices.AppendSeq(slices.Collect(maps.Values(l.Env)), maps.Values(l.Headers)) {
		value := secret.Reveal()
		if key := value[strings.LastIndexByte(value, ' ')+1:]; len(key) >= shortestKey && !strings.HasPrefix(key, "/") {
			text = policy.NewSecret(key).Redact(text)
		}
	}
	return text
}

type withHeaders struct {
	next    http.RoundTripper
	headers map[string]policy.Secret
}

func (w withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range w.headers {
		req.Header.Set(name, value.Reveal())
	}
	return w.next.RoundTrip(req)
}
