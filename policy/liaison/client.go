package liaison

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy"
)

// maxReplyBytes allows for a body in hexadecimal, and its headers.
const maxReplyBytes = 2*maxBodyBytes + 1<<20

// Options are the optional settings of a [Client].
type Options struct {
	// HTTPClient carries the calls. Its timeout and redirect policy are not
	// used: a warrant goes to the broker's URL and nowhere else.
	HTTPClient *http.Client
	// Timeout bounds one exchange. Zero means 10 minutes.
	Timeout time.Duration
	// Wait is how long a call waits for its source to replace credentials
	// that are expired or missing. Zero means that it fails at once.
	Wait time.Duration
	// Waiting, if set, is told when a call starts to wait, and why.
	Waiting func(ctx context.Context, cause error)
}

// A Client talks to one broker. It is safe for concurrent use.
type Client struct {
	url  string
	http http.Client
	opts Options
}

// NewClient returns a client of the broker at baseURL. It makes no request.
func NewClient(baseURL string, opts Options) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" ||
		base.User != nil || base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("the broker's URL is not valid: write it like https://liaison.example.com, with no user, query or fragment")
	}
	c := &Client{url: base.JoinPath("v0", "egress").String(), http: *cmp.Or(opts.HTTPClient, &http.Client{}), opts: opts}
	c.http.Timeout = cmp.Or(opts.Timeout, 10*time.Minute)
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// charged is send, paid for in advance at the context's [policy.Meter].
// Only a refusal is known to have been free.
func (c *Client) charged(ctx context.Context, call Call, creds Credentials, w Warrant) (*Reply, error) {
	cost, _ := strconv.ParseInt(creds.cost, 10, 64) // digits; too many give the largest value
	if err := policy.Charge(ctx, cost); err != nil {
		return nil, err
	}
	reply, err := c.send(ctx, call, creds, w)
	if _, refused := errors.AsType[*Refusal](err); refused {
		_ = policy.Charge(ctx, -cost) // at worst the budget is a little tight
	}
	return reply, err
}

// send makes one exchange. net/http repeats a POST only if none of it was sent.
func (c *Client) send(ctx context.Context, call Call, creds Credentials, w Warrant) (*Reply, error) {
	body, err := call.encode(creds, w)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("User-Agent", "lode")
	resp, err := c.http.Do(post)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoReply, err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxReplyBytes))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoReply, err)
	}
	return decodeReply(resp.StatusCode, data, w)
}
