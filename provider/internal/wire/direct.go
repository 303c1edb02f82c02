package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/models"
	"github.com/lode-agent/lode/provider/internal/routing"
)

const maxRedirects = 5

var credentialInQuery = regexp.MustCompile(`(?i)(^|&)([^=&]*(key|token|secret|password|credential|auth)[^=&]*|sig|signature|code)=`)

// An Endpoint is where a format is served, and how its key is presented.
type Endpoint struct {
	Path      string // escaped
	Query     string
	KeyHeader string
	KeyPrefix string
	Header    http.Header // of every request
}

// direct is the [Transport] that posts straight to a server, with its key.
type direct struct {
	endpoint Endpoint
	base     *url.URL
	url      *url.URL // of the format's endpoint there
	target   Target
	key      policy.Secret
	client   http.Client
	cloud    Cloud // the client's transport, if it is one
}

// newDirect returns the route to the format's vendor, or to opts.BaseURL.
func newDirect(format Format, model string, opts provider.Options) (*direct, error) {
	endpoint, vendorURL := format.Endpoint, routing.VendorOf(format.API).BaseURL
	base, err := url.Parse(cmp.Or(strings.TrimSpace(opts.BaseURL), vendorURL))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" ||
		base.User != nil || base.Fragment != "" {
		// The URL is not quoted, as it may hold a credential.
		return nil, fmt.Errorf("the base URL is not valid: write it like %s, with no user or fragment", vendorURL)
	}
	if credentialInQuery.MatchString(base.RawQuery) {
		return nil, errors.New("the base URL's query seems to hold a credential, which would be stored and shown: give it as the API key")
	}
	base.Path = cmp.Or(base.Path, "/") // JoinPath leaves an empty path relative
	d := &direct{
		target:   Target{Model: model, Provider: models.ProviderAt(base)},
		endpoint: endpoint,
		base:     base,
		url:      base.JoinPath(endpoint.Path),
		key:      policy.NewSecret(strings.TrimSpace(opts.Key.Reveal())),
		client:   *cmp.Or(opts.HTTPClient, &http.Client{}),
	}
	if d.cloud, _ = d.client.Transport.(Cloud); d.cloud != nil {
		d.target.Provider = d.cloud.Dialect()
	}
	d.client.Timeout = 0
	d.client.CheckRedirect = sameOrigin(d.client.CheckRedirect)
	d.url.RawQuery = strings.Trim(base.RawQuery+"&"+endpoint.Query, "&")
	if host := strings.ToLower(base.Hostname()); strings.HasPrefix(vendorURL, "https://"+host+"/") && d.key.IsZero() {
		return nil, fmt.Errorf("no API key: %s needs one; give it, or the base URL of a server that does not", host)
	}
	if strings.ContainsFunc(d.key.Reveal(), func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the API key holds a line break or a character that is not ASCII: copy it again")
	}
	return d, nil
}

// sameOrigin follows a redirect only if it repeats the request on the same
// server, and next agrees. Left alone, net/http would send a key anywhere.
func sameOrigin(next func(*http.Request, []*http.Request) error) func(*http.Request, []*http.Request) error {
	return func(req *http.Request, via []*http.Request) error {
		first := via[0]
		if req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host ||
			req.Method != first.Method || len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		if next != nil {
			return next(req, via)
		}
		return nil
	}
}

// Target implements [Transport].
func (d *direct) Target(context.Context) (Target, error) { return d.target, nil }

// Send implements [Transport].
func (d *direct) Send(post *http.Request, req *provider.Request) (*http.Response, error) {
	post.URL = new(*d.url)
	post.Header.Set("Content-Type", "application/json")
	if d.target.Provider == "github-copilot" && slices.ContainsFunc(req.Messages, hasImages) {
		post.Header.Set("Copilot-Vision-Request", "true") // without which it refuses them
	}
	return d.do(post)
}

// do sends a request with the route's key.
func (d *direct) do(req *http.Request) (*http.Response, error) {
	req.Header.Set("User-Agent", "lode")
	for name := range d.endpoint.Header {
		req.Header.Set(name, d.endpoint.Header.Get(name))
	}
	if !d.key.IsZero() {
		req.Header.Set(d.endpoint.KeyHeader, d.endpoint.KeyPrefix+d.key.Reveal())
		if strings.Contains(d.base.RawQuery, "api-version=") { // Azure's dated APIs take a bearer for a token, and not a key
			req.Header.Set("Api-Key", d.key.Reveal())
		}
	}
	return d.client.Do(req)
}

// Redact implements [Transport].
func (d *direct) Redact(text string) string {
	if d.cloud != nil {
		text = d.cloud.Redact(text)
	}
	return d.key.Redact(text)
}

// Fix implements [Transport].
func (d *direct) Fix(e *provider.Error) string {
	if d.cloud != nil {
		return d.cloud.Fix(e)
	}
	network, _ := errors.AsType[*net.OpError](e.Err)
	switch {
	case e.Kind == provider.Unauthorized && d.key.IsZero():
		return "give an API key for " + d.url.Host
	case e.Kind == provider.Unauthorized:
		return "check that the API key is a current one for " + d.url.Host
	case e.Kind == provider.QuotaSpent:
		return "add credit to the account, or use another key"
	case e.Status == http.StatusNotFound:
		return "check the model's name, and that the base URL leads to " + d.url.String()
	case e.Status/100 == 3:
		return "change the base URL if you trust that address"
	case network != nil && network.Op == "dial":
		return "check the base URL, and that the server is running"
	default:
		return ""
	}
}
