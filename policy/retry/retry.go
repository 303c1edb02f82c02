// Package retry says which HTTP failures are worth another attempt, and how
// long to wait before it. It sends nothing itself, and whether a request is
// safe to repeat is for its sender to know.
package retry

import (
	"cmp"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// A Policy bounds the attempts at one request.
type Policy struct {
	// Attempts counts the first one too, so 1 turns retries off. Zero means 4.
	Attempts int
	// Wait is the longest pause after the first failure. It doubles after each
	// further one, and up to half of it is left out at random. Zero means 2 s.
	Wait time.Duration
	// MaxWait caps every pause. A server that asks for more is not tried
	// again. Zero means 60 s.
	MaxWait time.Duration
}

// Next reports whether another attempt follows the failed one, which counts
// from 1, and after what pause. Asked is the pause that the server asked for,
// or zero.
func (p Policy) Next(failed int, asked time.Duration) (wait time.Duration, ok bool) {
	limit := cmp.Or(p.MaxWait, time.Minute)
	if failed >= cmp.Or(p.Attempts, 4) || asked > limit {
		return 0, false
	}
	if asked > 0 {
		return asked, true
	}
	wait = limit
	if first, doublings := max(cmp.Or(p.Wait, 2*time.Second), 0), max(failed-1, 0); first <= limit>>doublings {
		wait = first << doublings
	}
	return wait - rand.N(wait/2+1), true
}

// Status reports whether a response's status may pass with time: 408, 429 or
// any 5xx, unless its X-Should-Retry header says otherwise.
func Status(code int, header http.Header) bool {
	if verdict, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		return verdict
	}
	return code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500
}

// Network reports whether a failure to get any response may pass with time.
// All may, but for an untrusted certificate and HTTPS spoken to an HTTP server.
func Network(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

// After returns the pause that a response asks for, or zero. It reads
// Retry-After-Ms, and Retry-After as seconds, whole or not, or as a date.
func After(header http.Header) time.Duration {
	if wait := duration(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	return duration(value, time.Second)
}

func duration(number string, unit time.Duration) time.Duration {
	const longest = 365 * 24 * time.Hour // far from overflow
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(longest)))
	}
	return 0
}
