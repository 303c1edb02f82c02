// Package brokered reaches a GitHub or GitLab repository through liaison, for a
// host that holds warrants and no git credentials.
//
// The broker serves a branch's head, a commit's tree and single files, and no
// history. So each fetch makes one local commit with the head's files, and each
// push sends the difference as a plan that the broker commits.
package brokered

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/repo"
)

// Options are the optional settings of [New].
type Options struct {
	// Cache is a directory that keeps fetched files by id, each organization's
	// apart. Give each owner a directory of its own. Empty means no cache.
	Cache string
	// CacheBytes bounds Cache; the files used longest ago go first. Zero means 256 MiB.
	CacheBytes int64
	// Parallel is how many files are read at once, until the host limits the
	// rate. Zero means 16.
	Parallel int
	// FetchBytes bounds the files that one fetch brings in. Zero means 64 MiB.
	FetchBytes int64
	// PlanBytes is the largest commit that the broker takes, as JSON.
	// Zero means [liaison.UsualPayloadLimit].
	PlanBytes int
	// Retry applies to reads, never to a commit. A zero Wait means half a second.
	// A read that meets a rate limit is repeated regardless of Attempts, unless
	// that is 1, and MaxWait bounds its pauses only if it is set. When GitHub
	// does not say how long its limit lasts, the first pause is 120 times Wait.
	Retry retry.Policy
	// RateLimitWait bounds the time that one fetch spends paused for the host's
	// rate limits. Zero means 15 minutes.
	RateLimitWait time.Duration
}

// New returns the remote that reads and writes through route.
func New(route *liaison.Route, opts Options) repo.Remote {
	opts.CacheBytes = cmp.Or(opts.CacheBytes, 256<<20)
	opts.Parallel = max(cmp.Or(opts.Parallel, 16), 1)
	opts.FetchBytes = cmp.Or(opts.FetchBytes, 64<<20)
	opts.PlanBytes = cmp.Or(opts.PlanBytes, liaison.UsualPayloadLimit)
	opts.Retry.Wait = cmp.Or(opts.Retry.Wait, 500*time.Millisecond)
	opts.RateLimitWait = cmp.Or(opts.RateLimitWait, 15*time.Minute)
	return &remote{route, opts}
}

type remote struct {
	route *liaison.Route
	opts  Options
}

// Check reports whether credentials of this identity could reach the source,
// which is in canonical form. It sends nothing.
func Check(source repo.Source, identity liaison.Identity) error {
	_, err := locate(source, identity)
	return err
}

// Provider returns the broker's name for the host of a source in canonical
// form: "github", "gitlab", or "" if the broker does not reach it.
func Provider(source repo.Source) string {
	for _, provider := range []string{"github", "gitlab"} {
		if strings.HasPrefix(source.URL, "https://"+provider+".com/") {
			return provider
		}
	}
	return ""
}

// locate returns the source's owner and name.
func locate(source repo.Source, identity liaison.Identity) ([]string, error) {
	provider := Provider(source)
	if provider == "" {
		return nil, errors.New("the broker reaches only repositories on github.com and gitlab.com")
	}
	if identity.Provider != provider {
		return nil, fmt.Errorf("the warrant's provider is %.64q, and this repository needs %q", identity.Provider, provider)
	}
	path := strings.TrimSuffix(strings.TrimPrefix(source.URL, "https://"+provider+".com/"), ".git")
	selector := strings.Split(path, "/")
	if len(selector) != 2 {
		return nil, fmt.Errorf("the broker reaches only repositories named owner/name, not %s", path)
	}
	if source.Branch != "" {
		return selector, checkBranch(source.Branch)
	}
	return selector, nil
}
