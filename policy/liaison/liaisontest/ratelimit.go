package liaisontest

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// A RateLimit is a git host's limit on repository calls, each of which counts
// as one request. The host's refusal is treated like [Fault.Status].
type RateLimit struct {
	// Requests is how many calls are served in a Window. Zero means any number.
	Requests int
	// Concurrent is how many calls may be at the broker at once. Zero means any number.
	Concurrent int
	// Window is the time, on the broker's clock, after which the count starts again.
	Window time.Duration
	// Status is that of a refusal. Zero means 403 on GitHub and 429 on GitLab.
	Status int
	// Hint is how a refusal tells when to try again.
	Hint Hint
}

// A Hint is a way for a host to tell when its limit ends.
type Hint int

const (
	// NoHint leaves only the message in the body.
	NoHint Hint = iota
	// RetryAfter gives the seconds to wait, as GitHub's secondary limits may.
	RetryAfter
	// ResetTime says that no request remains and when the window ends, as GitHub's primary limit does.
	ResetTime
)

// A limiter is a RateLimit and its current window.
type limiter struct {
	RateLimit
	ends time.Time
	used int
}

// SetRateLimit makes the git hosts enforce a limit. The zero value lifts it.
func (b *Broker) SetRateLimit(limit RateLimit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limiter = limiter{RateLimit: limit}
}

// limited counts a call, and returns the host's refusal if it is over the limit.
func (b *Broker) limited(provider string) (_ Fault, over bool) {
	now := b.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	l := &b.limiter
	if !now.Before(l.ends) {
		l.ends, l.used = now.Add(l.Window), 0
	}
	if (l.Requests == 0 || l.used < l.Requests) && (l.Concurrent == 0 || b.inFlight <= l.Concurrent) {
		l.used++
		return Fault{}, false
	}

	f, prefix := Fault{Status: cmp.Or(l.Status, http.StatusTooManyRequests), Header: http.Header{}, Body: "Retry later\n"}, ""
	if provider == "github" {
		f.Status, f.Body, prefix = cmp.Or(l.Status, http.StatusForbidden), `{"message":"You have exceeded a secondary rate limit."}`, "X-"
		if l.Hint == ResetTime {
			f.Body = `{"message":"API rate limit exceeded for user ID 1."}`
		}
	}
	const roundUp = time.Second - 1
	f.Header.Set("Date", now.UTC().Format(http.TimeFormat))
	switch l.Hint {
	case NoHint:
	case RetryAfter:
		f.Header.Set("Retry-After", strconv.Itoa(int((l.ends.Sub(now)+roundUp)/time.Second)))
	case ResetTime:
		f.Header.Set(prefix+"RateLimit-Remaining", "0")
		f.Header.Set(prefix+"RateLimit-Reset", strconv.FormatInt(l.ends.Add(roundUp).Unix(), 10))
	}
	return f, true
}
