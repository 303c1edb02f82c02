package provider

import (
	"fmt"
	"time"
)

// An ErrorKind tells the caller of a model what to do about a failure.
type ErrorKind string

// The kinds of [Error].
const (
	Unauthorized ErrorKind = "unauthorized" // the credential is missing, wrong or expired
	RateLimited  ErrorKind = "rate limited" // try again later
	QuotaSpent   ErrorKind = "quota spent"  // waiting will not help
	ContextFull  ErrorKind = "context full" // shorten the conversation
	Unavailable  ErrorKind = "unavailable"  // the server, the network or the stream failed
	BadRequest   ErrorKind = "bad request"  // the server refuses this request
	Refused      ErrorKind = "refused"      // the model or a filter declined to answer
)

// An Error is a failed model call, after any retries. It never holds a credential.
type Error struct {
	Kind       ErrorKind
	Status     int           // the HTTP status, if there was one
	Message    string        // one line: the server's own words, and the fix if one is known
	RetryAfter time.Duration // how long the server asked to wait, if it did
	Err        error         // the underlying failure, if any
	Usage      Usage         // what the server reported of the failed attempts, and may bill
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("%s: %s", e.Kind, e.Message)
	}
	return fmt.Sprintf("%s (HTTP %d): %s", e.Kind, e.Status, e.Message)
}

// Unwrap returns the underlying failure.
func (e *Error) Unwrap() error { return e.Err }
