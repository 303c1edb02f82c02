// Package client calls a hub's HTTP API.
//
// Every error that comes of a request is an [*api.Error].
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/policy"
)

// Options configure a [Client].
type Options struct {
	Token policy.Secret
	// HTTPClient should have no timeout, since a command can run for ten minutes.
	// Nil means [http.DefaultClient].
	HTTPClient *http.Client
}

// A Client is safe for concurrent use. It repeats no request.
type Client struct {
	base  string
	token policy.Secret
	http  *http.Client
}

// New returns a client of the hub at a base URL, such as https://lode.example/hub.
func New(baseURL string, opts Options) (*Client, error) {
	u, err := url.Parse(baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, api.Errorf(api.Invalid, "a hub's URL looks like https://host/hub, with no user or query")
	}
	if strings.ContainsFunc(opts.Token.Reveal(), func(r rune) bool { return r < ' ' }) {
		return nil, api.Errorf(api.Unauthorized, "the token has a control character")
	}
	return &Client{strings.TrimRight(baseURL, "/"), opts.Token, cmp.Or(opts.HTTPClient, http.DefaultClient)}, nil
}

// send returns the body of a successful response, which the caller closes.
func (c *Client) send(ctx context.Context, method, path string, header http.Header, body io.Reader) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, api.Errorf(api.Invalid, "%v", err)
	}
	if req.Header = header; !c.token.IsZero() {
		header.Set("Authorization", "Bearer "+c.token.Reveal())
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, api.Errorf(api.Unavailable, "cannot reach the hub at %s: %v", c.base, errors.Unwrap(err))
	}
	if resp.StatusCode < 300 {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	var failure api.Failure
	if json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(&failure) != nil || failure.Error == nil ||
		failure.Error.Code < api.Unavailable || failure.Error.Code > api.Invalid {
		return nil, c.foreign(resp)
	}
	return nil, failure.Error
}

// foreign explains a refusal by something other than the hub, such as a proxy.
func (c *Client) foreign(resp *http.Response) error {
	switch {
	case resp.StatusCode == http.StatusRequestHeaderFieldsTooLarge:
		return api.Errorf(api.Invalid, "the command is too long for the header that carries it: send a script as its input")
	case resp.StatusCode == http.StatusRequestEntityTooLarge:
		return api.Errorf(api.Invalid, "a proxy in front of %s refused the request as too large", c.base)
	case resp.StatusCode >= http.StatusInternalServerError:
		return api.Errorf(api.Unavailable, "cannot reach the hub at %s: a server in front of it answered %s", c.base, resp.Status)
	}
	return api.Errorf(api.Unavailable, "%s answered %s, and not as a hub does: is /hub missing from the URL, or LODE_HUB=1 from the server?", c.base, resp.Status)
}

// call sends request, unless it is nil, as JSON.
func call[Reply any](ctx context.Context, c *Client, method, path string, request any) (reply Reply, err error) {
	var sent io.Reader
	header := http.Header{}
	if request != nil {
		text, err := json.Marshal(request)
		if err != nil {
			return reply, api.Errorf(api.Invalid, "%v", err)
		}
		sent = bytes.NewReader(text)
		header.Set("Content-Type", "application/json")
		header.Set("Accept", "application/json, text/event-stream") // as MCP requires
	}
	body, err := c.send(ctx, method, path, header, sent)
	if err != nil {
		return reply, err
	}
	defer body.Close()
	return reply, unreadable(json.NewDecoder(body).Decode(&reply))
}

func unreadable(err error) error {
	if err == nil {
		return nil
	}
	return api.Errorf(api.Unavailable, "the hub's reply broke off or is not valid: %v", err)
}

// segment keeps a name from changing the path around it.
func segment(name string) string {
	return "/" + strings.ReplaceAll(url.PathEscape(cmp.Or(name, "-")), ".", "%2E")
}
