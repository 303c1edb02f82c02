package brokered

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/lode-agent/lode/policy/retry"
)

// errGaveUp marks a read that will wait no longer for a rate limit.
var errGaveUp = errors.New("gave up")

// A limit is a sign that the host wants fewer requests.
type limit struct {
	asked   time.Duration // the pause that it named, or zero
	backoff time.Duration // otherwise the first pause, which doubles while the limit lasts
}

// limitMessage matches GitHub's words for its limits, the older ones too.
var limitMessage = regexp.MustCompile(`(?i)rate limit|abuse detection`)

// limitIn returns the limit that err reports, if it is the host's answer to too
// many requests. GitHub's 403 for a missing permission has rate-limit headers
// too, but with requests remaining.
func (h *hosted) limitIn(err error) (l limit, ok bool) {
	reply, ok := errors.AsType[hostError](err)
	if !ok || reply.Status != http.StatusForbidden && reply.Status != http.StatusTooManyRequests {
		return l, false
	}
	l = limit{asked: retry.After(reply.Header), backoff: h.opts.Retry.Wait}
	timed := reply.Header.Get("Retry-After") != ""
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} { // GitHub, GitLab
		if reply.Header.Get(prefix+"Remaining") == "0" {
			l.asked, timed = max(l.asked, untilReset(reply.Header, prefix+"Reset")), true
		}
	}
	if h.identity.Provider == "github" && !timed {
		l.backoff *= 120 // by default a minute, the least that GitHub asks for
	}
	return l, timed || reply.Status == http.StatusTooManyRequests || limitMessage.Match(reply.Body)
}

// untilReset returns the time left until the Unix time in a header, by the
// host's clock if it gives that.
func untilReset(header http.Header, name string) time.Duration {
	reset, err := strconv.ParseUint(header.Get(name), 10, 32)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(time.Unix(int64(reset), 0).Sub(now), 0)
}

// attempt reads a view once, when the throttle lets it. If that meets a rate
// limit, it slows all reads down and reports that this one should be repeated.
func (h *hosted) attempt(ctx context.Context, path string, v view, out any) (again bool, err error) {
	round, err := h.throttle.enter(ctx)
	if err != nil {
		return false, err
	}
	err = h.view(ctx, path, v, out)
	defer h.throttle.leave(round, err == nil)

	l, limited := h.limitIn(err)
	hidden := refused(err, "resource_denied") && (v.Name == "tree" || v.Name == "" && h.identity.Provider == "github")
	if !limited && !hidden || h.opts.Retry.Attempts == 1 {
		return false, err
	}
	defer h.throttle.hold()()
	first := h.throttle.endRound(round)
	if hidden && first {
		// The broker hides the host's answer in a read of several steps, but relays that about a branch.
		probe := h.view(ctx, "", view{Name: "branch", Ref: h.branch}, new(struct{}))
		if l, limited = h.limitIn(probe); limited {
			err = probe
		} else if reply, ok := errors.AsType[hostError](probe); ok && reply.Status/100 == 4 {
			return false, probe
		}
	}
	if !limited {
		// A tree has lasting reasons to be refused. A file that the tree lists has
		// none, so the limit may be on requests at once, or on one endpoint.
		if v.Name == "tree" {
			return false, err
		}
		l = limit{backoff: h.opts.Retry.Wait}
	}
	switch tooLong := h.throttle.pause(l); {
	case tooLong == nil:
		return true, err
	case limited:
		return false, fmt.Errorf("%w on the host's rate limit: %w (%w)", errGaveUp, tooLong, err)
	default:
		return false, fmt.Errorf("%w on what may be the host's rate limit: %w (%w)", errGaveUp, tooLong, err)
	}
}
