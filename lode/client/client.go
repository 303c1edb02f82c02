// Package client drives a lode server, with the types and errors of package
// [lode]: a refusal matches [lode.ErrNotFound] and the rest under [errors.Is].
//
// Requests that are safe to repeat are retried. Creations, messages, changes, answers,
// forks and aborts are, because they carry a key, which is made up if the caller gives none.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
	"github.com/lode-agent/lode/policy/retry"
)

// Options configure a [Client]. Every field is optional.
type Options struct {
	// Token is sent as a bearer token, less any white space around it.
	Token lode.Secret
	// HTTPClient sends the requests, but follows no redirect. It should have
	// no Timeout, which would cut polls and streams short; use contexts.
	HTTPClient *http.Client
	// Retry bounds the attempts at one request, or at resuming one stream.
	Retry retry.Policy
}

// A Client talks to one server. It is safe for concurrent use.
type Client struct {
	base string
	opts Options
	http http.Client
}

// New returns a client of the server at baseURL, which includes any prefix
// that the API is mounted under.
func New(baseURL string, opts Options) (*Client, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(baseURL, "?#") {
		return nil, errors.New("the server's URL must be http:// or https://, a host and perhaps a path")
	}
	opts.Token = lode.NewSecret(strings.TrimSpace(opts.Token.Reveal())) // as read from a file
	if strings.ContainsFunc(opts.Token.Reveal(), unicode.IsControl) {
		return nil, errors.New("the token holds a line break or another control character")
	}
	c := &Client{base: strings.TrimRight(baseURL, "/"), opts: opts, http: *cmp.Or(opts.HTTPClient, http.DefaultClient)}
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// The refusals that only a server makes.
var (
	// ErrUnauthorized means that the token is wrong or missing.
	ErrUnauthorized = fault.ErrUnauthorized
	// ErrForbidden means that the request goes beyond what the caller may do.
	ErrForbidden = fault.ErrForbidden
)

// An Error is a refusal by the server, or by a proxy in front of it.
type Error struct {
	Status  int    // the HTTP status
	Code    string // the kind of cause; empty if it was not lode that answered
	Message string

	retryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Is reports whether target is the sentinel that the code stands for.
func (e *Error) Is(target error) bool {
	kind := fault.ByCode(e.Code).Err
	return kind != nil && errors.Is(kind, target) || kind == fault.ErrTooLarge && target == lode.ErrInvalid
}

type request struct {
	method, path string
	body         []byte
	repeatable   bool // a second attempt is harmless even if the first arrived
}

func get(path string) request { return request{method: http.MethodGet, path: path, repeatable: true} }

// call sends req, with retries, and decodes the response's JSON.
func call[T any](ctx context.Context, c *Client, req request) (T, error) {
	return fetch(ctx, c, req, func(body io.Reader) (out T, err error) {
		err = json.NewDecoder(body).Decode(&out)
		return out, err
	})
}

// fetch sends req until read has taken a whole response, or no attempt is left.
func fetch[T any](ctx context.Context, c *Client, req request, read func(io.Reader) (T, error)) (T, error) {
	for failed := 1; ; failed++ {
		var out T
		resp, err := c.send(ctx, req)
		if err == nil {
			out, err = read(resp.Body)
			resp.Body.Close()
			if err == nil {
				return out, nil
			}
			err = fmt.Errorf("read the server's response: %w", err)
		}
		if err := c.pause(ctx, req, failed, err); err != nil {
			return out, err
		}
	}
}

// send makes one attempt. Any status but a success is an *Error.
func (c *Client) send(ctx context.Context, req request) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, req.method, c.base+req.path, bytes.NewReader(req.body))
	if err != nil {
		return nil, err
	}
	if req.body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	if !c.opts.Token.IsZero() {
		r.Header.Set("Authorization", "Bearer "+c.opts.Token.Reveal())
	}
	resp, err := c.http.Do(r)
	if err != nil || resp.StatusCode/100 == 2 {
		return resp, err
	}
	defer resp.Body.Close()
	var body wire.Error
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&body) // a proxy's page is not JSON
	message := c.opts.Token.Redact(cmp.Or(body.Error, "the server answered "+resp.Status))
	return nil, &Error{resp.StatusCode, body.Code, message, retry.After(resp.Header)}
}

// pause waits for the next attempt, or returns why there is none.
func (c *Client) pause(ctx context.Context, req request, failed int, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	again, asked := req.repeatable && retry.Network(cause), time.Duration(0)
	if refusal, ok := errors.AsType[*Error](cause); ok {
		asked = refusal.retryAfter
		again = refusal.Is(lode.ErrLimit) || // nothing was done
			req.repeatable && (refusal.Is(lode.ErrClosed) || refusal.Code == "" && retry.Status(refusal.Status, nil))
	}
	wait, ok := c.opts.Retry.Next(failed, asked)
	if !again || !ok {
		return cause
	}
	return sleep(ctx, wait)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
