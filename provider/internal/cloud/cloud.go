// Package cloud is what the packages azure, bedrock and vertex share: an HTTP
// transport below a wire format, which adapts and authorizes its requests.
package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wire"
)

// keptSecrets is how many of the latest credentials are redacted. A long reply
// can outlast the one that it was asked for with.
const keptSecrets = 8

// A Route says how a cloud differs from the vendor of a format.
type Route struct {
	Provider string // in the catalog's words
	Dialect  string // the provider to encode for, if that is another
	Base     *url.URL

	// Prepare changes a request in place, and returns the credential that it added, if any.
	Prepare func(*http.Request) (policy.Secret, error)
	// Adapt, if set, changes a response in place.
	Adapt func(*http.Response)

	// What a user can do if there are no credentials, if the cloud refuses
	// them, and if it does not have the model.
	SignIn, Denied, NotFound string
}

// New returns the model that newModel makes, on a route.
func New[M provider.Model](route Route, newModel func(string, provider.Options) (M, error), name string, opts provider.Options) (provider.Model, error) {
	if opts.Broker != nil {
		return nil, errors.New("the broker does not reach this cloud: leave it out")
	}
	client := Client(opts.HTTPClient)
	client.Transport = &transport{route: route, next: client.Transport}
	opts.HTTPClient, opts.Provider, opts.BaseURL = client, route.Provider, route.Base.String()
	m, err := newModel(name, opts)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // without the format's name
	}
	return model{m}, nil
}

// model hides Discover, since a cloud has no page of limits to ask for.
type model struct{ provider.Model }

// Client returns a copy of a client, which may be nil, that follows no
// redirect. One could take a credential elsewhere, in a header or in the body.
func Client(base *http.Client) *http.Client {
	client := *cmp.Or(base, &http.Client{})
	if client.Transport == nil {
		client.Transport = http.DefaultTransport
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client
}

// ParseURL reads the address of a cloud. Its error has an example, and not the
// address, which may hold a credential.
func ParseURL(address, example string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.Fragment != "" {
		return nil, fmt.Errorf("the endpoint is not valid: write it like %s, with no user or fragment", example)
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
	return u, nil
}

var region = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// IsRegion reports whether name is safe as part of a host's name.
func IsRegion(name string) bool { return region.MatchString(name) }

type transport struct {
	route Route
	next  http.RoundTripper

	mu      sync.Mutex
	secrets []policy.Secret
}

var _ wire.Cloud = (*transport)(nil)

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	secret, err := t.route.Prepare(req)
	if err != nil {
		_ = req.Body.Close()
		return nil, cmp.Or(req.Context().Err(), err)
	}
	t.remember(secret)
	resp, err := t.next.RoundTrip(req)
	if err == nil && t.route.Adapt != nil {
		t.route.Adapt(resp)
	}
	return resp, err
}

func (t *transport) remember(secret policy.Secret) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.ContainsFunc(t.secrets, func(s policy.Secret) bool { return s.Reveal() == secret.Reveal() }) {
		t.secrets = append(t.secrets[max(len(t.secrets)+1-keptSecrets, 0):], secret)
	}
}

func (t *transport) Dialect() string { return cmp.Or(t.route.Dialect, t.route.Provider) }

func (t *transport) Redact(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, secret := range t.secrets {
		text = secret.Redact(text)
	}
	return text
}

func (t *transport) Fix(e *provider.Error) string {
	network, _ := errors.AsType[*net.OpError](e.Err)
	switch {
	case errors.Is(e.Err, errNoCredentials):
		return t.route.SignIn
	case e.Kind == provider.Unauthorized:
		return t.route.Denied
	case e.Kind == provider.QuotaSpent:
		return "check the account's quota and billing"
	case e.Status == http.StatusNotFound:
		return t.route.NotFound
	case e.Status/100 == 3:
		return "change the endpoint if you trust that address"
	case network != nil && network.Op == "dial":
		return "check that " + t.route.Base.Host + " is the right host"
	default:
		return ""
	}
}
