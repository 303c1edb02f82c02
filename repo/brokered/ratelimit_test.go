package brokered_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

func TestACheckoutOutlastsARateLimit(t *testing.T) {
	const window = 500 * time.Millisecond
	for name, limit := range map[string]liaisontest.RateLimit{
		"primary":       {Requests: 5, Window: window, Hint: liaisontest.ResetTime},
		"primary, 429":  {Requests: 5, Window: window, Hint: liaisontest.ResetTime, Status: 429},
		"secondary":     {Requests: 5, Window: window, Hint: liaisontest.RetryAfter},
		"message only":  {Requests: 5, Window: window},
		"at the tree":   {Requests: 1, Window: window / 2},
		"calls at once": {Concurrent: 1},
	} {
		for _, provider := range []string{"github", "gitlab"} {
			t.Run(provider+", "+name, func(t *testing.T) {
				t.Parallel()
				count := 6
				if limit.Requests == 1 {
					count = 1
				}
				w := newWorld(t, numbered(count), liaisontest.Grant{Provider: provider}, 10*time.Millisecond)
				w.opts.Retry.Wait = 4 * time.Millisecond
				w.SetRateLimit(limit)
				must(t, w.clone())
				equal(t, "a file", w.read("F0.lean"), "def f := 0\n")
			})
		}
	}
}

func TestALimitThatLastsTooLongFailsAndKeepsWhatWasRead(t *testing.T) {
	for _, provider := range []string{"github", "gitlab"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, numbered(5), liaisontest.Grant{Provider: provider}, 0)
			w.opts.Cache, w.opts.Parallel = t.TempDir(), 1
			w.SetRateLimit(liaisontest.RateLimit{Requests: 5, Window: time.Hour, Hint: liaisontest.ResetTime})
			says(t, w.clone(), "gave up on the host's rate limit: try again in ")
			equal(t, "files asked for", w.count("file"), 4)

			w.Advance(time.Hour)
			w.grant(liaisontest.Grant{Provider: provider})
			must(t, w.clone())
			equal(t, "files asked for in all", w.count("file"), 6)
		})
	}
}

func TestAMissingPermissionFailsAtOnce(t *testing.T) {
	for skip, calls := range []int{1, 3, 4} { // at the branch, the tree and the file; the last two are hidden
		w := newWorld(t, numbered(1), liaisontest.Grant{}, 0)
		w.Inject(liaisontest.Fault{
			Skip: skip, Times: -1, Status: 403, Body: `{"message":"Resource not accessible by integration"}`,
			Header: http.Header{"X-Ratelimit-Remaining": {"4999"}, "X-Ratelimit-Reset": {"4000000000"}},
		})
		says(t, w.clone(), "not accessible")
		equal(t, "calls", len(w.Calls()), calls)
	}
}

func TestARateLimitedCommitIsSentOnce(t *testing.T) {
	w := cloned(t, liaisontest.Grant{})
	w.write("a", "ours\n")
	w.Inject(liaisontest.Fault{View: "commit", Status: 403})
	w.Inject(liaisontest.Fault{View: "branch", Skip: 1, Status: 403, Body: "secondary rate limit"})
	_, err := w.publish()
	says(t, err, "limiting requests")
	equal(t, "commits sent", w.count("commit"), 1)
	_, err = w.publish()
	must(t, err)
	equal(t, "history", w.history(), "Ours, First commit")
}
