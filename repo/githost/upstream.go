package githost

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/internal/git"
)

const (
	maxAttempts     = 50
	upstreamTimeout = 2 * time.Minute
)

// An Upstream is another repository whose main is the source of truth.
type Upstream struct {
	// URL is as in [repo.Source], and so holds no password. Empty means no upstream.
	URL string
	// Username and Token are offered to the host of an https URL. An empty
	// Username means "x-access-token".
	Username string
	Token    policy.Secret
	// CAFile and Environ are as in [repo.GitOptions]. Proxies and ssh agents need Environ.
	CAFile  string
	Environ []string
	// Every is how often to look for new commits unasked. Zero means five minutes.
	Every time.Duration
}

// UpstreamStatus says how this process has fared with the upstream.
type UpstreamStatus struct {
	Configured          bool       `json:"configured"`
	URL                 *string    `json:"url"`
	LastAttemptAt       *time.Time `json:"last_attempt_at"`
	LastSuccessAt       *time.Time `json:"last_success_at"`
	LastError           *string    `json:"last_error"`
	ConsecutiveFailures int        `json:"consecutive_failures"`
	// Diverged means that pushes are refused until an operator acts. LastError says why.
	Diverged bool `json:"diverged"`
}

// An Attempt is one exchange with the upstream.
type Attempt struct {
	At         time.Time `json:"at"`
	OK         bool      `json:"ok"`
	DurationMS int64     `json:"duration_ms"`
	// Outcome is in-sync, adopted, fast-forwarded, pushed, diverged, rewound or failed.
	Outcome string  `json:"outcome"`
	Error   *string `json:"error"`
	// Reason is boot, session, fetch, sweep, manual or landing.
	Reason string `json:"reason"`
}

// Upstream returns the upstream's status. It never waits.
func (h *Host) Upstream() UpstreamStatus {
	if h.upstream == nil {
		return UpstreamStatus{}
	}
	h.upstream.mu.Lock()
	defer h.upstream.mu.Unlock()
	return h.upstream.status
}

// Attempts returns the last 50 exchanges with the upstream, newest first. It is never nil.
func (h *Host) Attempts() []Attempt {
	if h.upstream == nil {
		return []Attempt{}
	}
	h.upstream.mu.Lock()
	defer h.upstream.mu.Unlock()
	return append([]Attempt{}, h.upstream.attempts...)
}

type upstream struct {
	Upstream
	address string // what git is given
	// seenRef is where the upstream's main was when the two last agreed. It tells
	// an upstream that was rewound from one that never had the host's commits.
	seenRef string

	mu         sync.Mutex
	status     UpstreamStatus
	attempts   []Attempt
	refreshing chan struct{} // not nil during a shared refresh, and closed after it
}

func newUpstream(cfg Upstream) (*upstream, error) {
	if cfg.URL == "" {
		return nil, nil
	}
	source, err := repo.Source{URL: cfg.URL}.Clean()
	if err != nil {
		return nil, err
	}
	if cfg.Every < 0 {
		return nil, fmt.Errorf("the time between refreshes must be positive, not %v", cfg.Every)
	}
	if cfg.CAFile != "" {
		if cfg.CAFile, err = filepath.Abs(cfg.CAFile); err != nil {
			return nil, err
		}
	}
	cfg.Every = cmp.Or(cfg.Every, 5*time.Minute)
	u := &upstream{
		Upstream: cfg,
		address:  source.URL,
		seenRef:  fmt.Sprintf("refs/upstream/seen/%.8x", sha256.Sum256([]byte(source.URL))),
		status:   UpstreamStatus{Configured: true, URL: &source.URL},
	}
	if dir, ok := source.LocalDir(); ok {
		u.address = dir
	}
	return u, new(git.Command).OfferToken(u.address, u.Username, u.Token)
}

// run runs a git subcommand that talks to the upstream.
func (u *upstream) run(ctx context.Context, r repository, timeout time.Duration, args ...string) error {
	cmd := r.command(args...)
	cmd.Env, cmd.Timeout = slices.Concat(git.Env(u.Environ), []string{"GIT_DIR=."}, r.objectEnv()), timeout
	if u.CAFile != "" {
		cmd.Env = append(cmd.Env, "GIT_SSL_CAINFO="+u.CAFile)
	}
	if err := cmd.OfferToken(u.address, u.Username, u.Token); err != nil {
		return err
	}
	err := cmd.Run(ctx, nil)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		failure.Stderr = u.Token.Redact(failure.Stderr)
	}
	return err
}

// fetch copies the upstream's main to fetchedRef, and reports whether there is one.
func (u *upstream) fetch(ctx context.Context, r repository, timeout time.Duration) (exists bool, err error) {
	err = u.run(ctx, r, timeout, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-maintenance", "--no-write-fetch-head",
		"--", u.address, "+"+mainRef+":"+fetchedRef)
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Stderr, "couldn't find remote ref") {
		return false, nil
	}
	return err == nil, err
}

// push moves the upstream's main from one commit to a descendant. The lease
// forces nothing; it is there because a plain push would also take a rewound branch.
func (u *upstream) push(ctx context.Context, r repository, timeout time.Duration, from, to string) error {
	return u.run(ctx, r, timeout, "push", "--quiet", "--no-signed", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease="+mainRef+":"+from, "--", u.address, to+":"+mainRef)
}

func (u *upstream) record(reason string, start time.Time, outcome string, err error) {
	a := Attempt{At: start.UTC(), OK: err == nil, DurationMS: time.Since(start).Milliseconds(), Outcome: outcome, Reason: reason}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.status.LastAttemptAt = &a.At
	if err == nil {
		u.status = UpstreamStatus{Configured: true, URL: u.status.URL, LastAttemptAt: &a.At, LastSuccessAt: &a.At}
	} else {
		a.Outcome, a.Error = "failed", new(err.Error())
		if d, ok := errors.AsType[divergence](err); ok {
			a.Outcome, u.status.Diverged = d.outcome, true
		}
		u.status.LastError = a.Error
		u.status.ConsecutiveFailures++
	}
	u.attempts = slices.Insert(u.attempts[:min(len(u.attempts), maxAttempts-1)], 0, a)
}
