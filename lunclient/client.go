package lunclient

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

	"github.com/hashicorp/go-retryablehttp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/retry"
)

// ErrNoReply means that a request was attempted and no usable answer came back.
// If it was a call, its effects may or may not have happened.
var ErrNoReply = errors.New("no usable reply from lun")

// An Error is an answer whose status is not one of success.
type Error struct {
	// Status is, for example, 409 for a build that is not ready, or 504 for a call that ran too long.
	Status int
	// Body is the start of the answer, usually {"error": "…"}.
	Body string
}

func (e *Error) Error() string { return fmt.Sprintf("lun answered %d: %s", e.Status, e.Body) }

// Options are the optional settings of a [Client].
type Options struct {
	// Token is sent as a bearer token.
	Token policy.Secret
	// HTTPClient carries the requests. Its timeout and redirect policy are not
	// used: tokens and warrants go to lun's URL and nowhere else.
	HTTPClient *http.Client
	// Retry bounds the attempts at a submit or a GET. Calls are never retried.
	Retry retry.Policy
	// Timeout bounds one attempt. Zero means 2 minutes.
	Timeout time.Duration
	// BuildTimeout bounds the wait for a build. Zero means 1 hour.
	BuildTimeout time.Duration
	// PollInterval is the longest pause between two polls of a build; the first
	// pauses are shorter. Zero means 3 seconds.
	PollInterval time.Duration
	// MaxReply bounds an answer, in bytes. Zero means 64 MiB.
	MaxReply int64
}

// A Client talks to one lun. It is safe for concurrent use.
type Client struct {
	base string
	http *http.Client
	opts Options
}

// New returns a client of the lun at baseURL. It makes no request.
func New(baseURL string, opts Options) (*Client, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(baseURL, "?#") {
		return nil, errors.New("lun's URL must be http:// or https:// and a host, without a user, query or fragment")
	}
	if strings.ContainsFunc(opts.Token.Reveal(), func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, errors.New("lun's token has a control character, such as a line ending: remove it")
	}
	if min(opts.Timeout, opts.BuildTimeout, opts.PollInterval) < 0 || opts.MaxReply < 0 {
		return nil, errors.New("lun's timeouts and limits must not be negative")
	}
	opts.Timeout = cmp.Or(opts.Timeout, 2*time.Minute)
	opts.BuildTimeout = cmp.Or(opts.BuildTimeout, time.Hour)
	opts.PollInterval = cmp.Or(opts.PollInterval, 3*time.Second)
	opts.MaxReply = cmp.Or(opts.MaxReply, 64<<20)

	carrier := *cmp.Or(opts.HTTPClient, &http.Client{})
	carrier.Timeout = opts.Timeout
	carrier.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: strings.TrimRight(baseURL, "/"), http: &carrier, opts: opts}, nil
}

// Health returns an error unless lun is up. It does not test the token.
func (c *Client) Health(ctx context.Context) error {
	_, err := c.send(ctx, request{path: "/_health", retry: c.opts.Retry})
	return err
}

// A request is a POST of body as JSON, or a GET if body is nil.
type request struct {
	path     string
	body     any
	retry    retry.Policy
	warrants []liaison.Warrant // those in body, to be kept out of errors
}

// send returns the body of a successful answer.
func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	req, err := c.newRequest(ctx, r)
	if err != nil {
		return nil, err
	}
	resp, err := c.retrying(r.retry).Do(req)
	if resp != nil {
		defer resp.Body.Close()
	}
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(resp.Body, c.opts.MaxReply+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoReply, err)
	case resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusAccepted:
		return nil, &Error{Status: resp.StatusCode, Body: c.excerpt(body, r.warrants)}
	case int64(len(body)) > c.opts.MaxReply:
		return nil, fmt.Errorf("%w: it is larger than %d bytes", ErrNoReply, c.opts.MaxReply)
	}
	return body, nil
}

func (c *Client) newRequest(ctx context.Context, r request) (*retryablehttp.Request, error) {
	method, payload := http.MethodGet, any(nil)
	if r.body != nil {
		var body bytes.Buffer
		out := json.NewEncoder(&body)
		out.SetEscapeHTML(false)
		if err := out.Encode(r.body); err != nil {
			return nil, fmt.Errorf("encode the request to lun: %w", err)
		}
		if body.Len() > maxRequestBytes {
			return nil, errors.New("the request is larger than the 16 MiB that lun takes")
		}
		method, payload = http.MethodPost, body.Bytes()
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, method, c.base+r.path, payload)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	if !c.opts.Token.IsZero() {
		req.Header.Set("Authorization", "Bearer "+c.opts.Token.Reveal())
	}
	return req, nil
}

// retrying returns a client for one request, which follows p.
func (c *Client) retrying(p retry.Policy) *retryablehttp.Client {
	var failed int
	var pause time.Duration
	return &retryablehttp.Client{
		HTTPClient:   c.http,
		RetryMax:     1 << 30, // p decides
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return pause },
		CheckRetry: func(ctx context.Context, resp *http.Response, err error) (again bool, _ error) {
			failed++
			switch {
			case ctx.Err() != nil:
			case err != nil && retry.Network(err):
				pause, again = p.Next(failed, 0)
			case err == nil && resp.StatusCode >= http.StatusBadRequest && retry.Status(resp.StatusCode, resp.Header):
				pause, again = p.Next(failed, retry.After(resp.Header))
			}
			return again, nil
		},
	}
}

// excerpt returns the start of a refusal on one line, less the secrets that it may quote.
func (c *Client) excerpt(body []byte, warrants []liaison.Warrant) string {
	text := c.opts.Token.Redact(string(body))
	for _, w := range warrants {
		var sealed struct{ Tag string }
		if json.Unmarshal(w.Reveal(), &sealed) == nil {
			text = policy.NewSecret(sealed.Tag).Redact(text)
		}
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(fmt.Sprintf("%.2000s", text), "\uFFFD")), " ")
}

// exchange sends r and decodes the answer into reply. It also returns the answer as it came.
func (c *Client) exchange(ctx context.Context, r request, reply any) (json.RawMessage, error) {
	body, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoReply, err)
	}
	return body, nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
