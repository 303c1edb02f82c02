package azure_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/azure"
	"github.com/lode-agent/lode/provider/internal/cloud/cloudtest"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

const clientSecret, token = "Abc8Q~made.up-0123456789_secretOfTheClient", "entra-token"

// double is Entra ID at login.test, and a resource at any other host.
type double struct {
	scope         string
	login, answer http.HandlerFunc // replace the usual answers
	logins, calls atomic.Int32
	url           atomic.Value // of the last call
}

func (d *double) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const tenant = "https://login.test/tenant"
	switch {
	case strings.HasSuffix(r.URL.Path, "/discovery/instance"):
		fmt.Fprintf(w, `{"tenant_discovery_endpoint":"%s/v2.0/.well-known/openid-configuration",
			"metadata":[{"preferred_network":"login.test","preferred_cache":"login.test","aliases":["login.test"]}]}`, tenant)
	case strings.HasSuffix(r.URL.Path, "/openid-configuration"):
		fmt.Fprintf(w, `{"issuer":"%[1]s/v2.0","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/oauth2/v2.0/token"}`, tenant)
	case r.Host == "login.test":
		d.giveToken(w, r)
	default:
		d.call(w, r)
	}
}

func (d *double) giveToken(w http.ResponseWriter, r *http.Request) {
	d.logins.Add(1)
	switch {
	case d.login != nil:
		d.login(w, r)
	case r.FormValue("grant_type") != "client_credentials" || r.FormValue("client_id") != "client" ||
		r.FormValue("client_secret") != clientSecret || !strings.Contains(r.FormValue("scope"), d.scope):
		wiretest.Answer(401, `{"error":"invalid_client","error_description":"AADSTS7000215: not `+r.FormValue("client_secret")+`"}`)(w, r)
	default:
		wiretest.Answer(200, `{"token_type":"Bearer","expires_in":3599,"access_token":"`+token+`"}`)(w, r)
	}
}

func (d *double) call(w http.ResponseWriter, r *http.Request) {
	d.calls.Add(1)
	d.url.Store(r.Host + r.RequestURI)
	switch given := r.Header.Get("Api-Key") + "|" + r.Header.Get("Authorization"); {
	case d.answer != nil:
		d.answer(w, r)
	case given != "the-key|" && given != "|Bearer "+token:
		wiretest.Answer(401, `{"error":{"code":"401","message":"Access denied to `+given+`"}}`)(w, r)
	default:
		wiretest.Stream(wiretest.Fixture("responses.sse"))(w, r)
	}
}

// connect finds a service principal, and whatever else the variables say.
func connect(t *testing.T, d *double, variables ...string) provider.Model {
	t.Helper()
	cloudtest.Isolate(t)
	cloudtest.Setenv(t, "AZURE_OPENAI_ENDPOINT=https://r.test", "AZURE_AUTHORITY_HOST=https://login.test",
		"AZURE_TENANT_ID=tenant", "AZURE_CLIENT_ID=client", "AZURE_CLIENT_SECRET="+clientSecret)
	cloudtest.Setenv(t, variables...)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := azure.Connect(ctx, "gpt-5", cloudtest.Serve(t, d))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEntraID(t *testing.T) {
	for _, domain := range []string{"azure.com", "azure.us", "azure.cn"} {
		d := &double{scope: "https://cognitiveservices." + domain + "/.default"}
		m := connect(t, d, "AZURE_OPENAI_ENDPOINT=https://r.openai."+domain)
		for range 2 {
			if diff := cmp.Diff(wiretest.FixtureReply().Calls, wiretest.Complete(t, m, wiretest.Ask()).Calls); diff != "" {
				t.Error(diff)
			}
		}
		if _, discovers := m.(provider.Discoverer); discovers || d.logins.Load() != 1 || m.Info().Price.CacheRead != 0.25 || !m.Info().Images {
			t.Errorf("discovers: %v; %d logins; price %v", discovers, d.logins.Load(), m.Info().Price)
		}
	}
}

func TestEndpointsWithAKey(t *testing.T) {
	const dated = "?api-version=2025-04-01-preview"
	for endpoint, want := range map[string]string{
		"":                          "/openai/v1/responses",
		"/":                         "/openai/v1/responses",
		"/openai":                   "/openai/v1/responses",
		"/openai/v1/":               "/openai/v1/responses",
		"/openai/v1/responses":      "/openai/v1/responses",
		"?api-version=preview":      "/openai/v1/responses?api-version=preview",
		dated:                       "/openai/responses" + dated,
		"/openai/responses" + dated: "/openai/responses" + dated,
		"/team":                     "/team/openai/v1/responses",
		"/team/v1":                  "/team/v1/responses",

		"/openai/deployments/d/chat/completions" + dated: "/openai/responses" + dated,
	} {
		d := new(double)
		wiretest.Complete(t, connect(t, d, "AZURE_OPENAI_ENDPOINT=https://r.test"+endpoint, "AZURE_OPENAI_API_KEY=the-key"), wiretest.Ask())
		if got := d.url.Load(); got != "r.test"+want || d.logins.Load() != 0 {
			t.Errorf("%q: called %s after %d logins, want %s", endpoint, got, d.logins.Load(), want)
		}
	}
}

func TestOptionsComeBeforeVariables(t *testing.T) {
	cloudtest.Isolate(t)
	cloudtest.Setenv(t, "AZURE_OPENAI_ENDPOINT=https://r.test", "AZURE_OPENAI_API_KEY=another")
	d := new(double)
	opts := cloudtest.Serve(t, d)
	opts.BaseURL, opts.Key = "https://own.test", policy.NewSecret("the-key")
	m, err := azure.Connect(t.Context(), "my deployment", opts)
	if err != nil {
		t.Fatal(err)
	}
	if wiretest.Complete(t, m, wiretest.Ask()); d.url.Load() != "own.test/openai/v1/responses" {
		t.Errorf("called %s", d.url.Load())
	}
}

func TestFailures(t *testing.T) {
	redirect := wiretest.Answer(307, "", "Location", "https://elsewhere.test/")
	for name, c := range map[string]struct {
		double        *double
		variable      string
		kind          provider.ErrorKind
		words         string
		logins, calls int32
	}{
		"no credentials":    {&double{}, "AZURE_TENANT_ID=", provider.Unauthorized, "run az login", 0, 0},
		"wrong secret":      {&double{}, "AZURE_CLIENT_SECRET=" + clientSecret + "x", provider.Unauthorized, "AADSTS7000215", 1, 0},
		"wrong key":         {&double{}, "AZURE_OPENAI_API_KEY=" + token, provider.Unauthorized, "a current one for r.test", 0, 1},
		"no role":           {&double{answer: wiretest.Answer(403, "not "+token)}, "", provider.Unauthorized, "OpenAI User", 1, 1},
		"no deployment":     {&double{answer: wiretest.Answer(404, "")}, "", provider.BadRequest, "a deployment at r.test", 1, 1},
		"token in a stream": {&double{answer: wiretest.Events(`{"type":"error","message":"` + token + `"}`)}, "", provider.Unavailable, "[redacted]", 1, 4},
		"call redirected":   {&double{answer: redirect}, "", provider.BadRequest, "not following", 1, 1},
		"login redirected":  {&double{login: redirect}, "", provider.Unauthorized, "307", 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			d := c.double
			shown := cloudtest.Fails(t, connect(t, d, strings.Fields(c.variable)...), c.kind, c.words)
			if strings.Contains(shown, token) || strings.Contains(shown, clientSecret) || d.logins.Load() != c.logins || d.calls.Load() != c.calls {
				t.Errorf("%d logins, %d calls: %s", d.logins.Load(), d.calls.Load(), shown)
			}
		})
	}
}

func TestBadSettings(t *testing.T) {
	key := provider.Options{Key: policy.NewSecret("k")}
	for want, c := range map[string]struct {
		name string
		opts azure.Options
	}{
		"set AZURE_OPENAI_ENDPOINT":    {"d", azure.Options{Options: key}},
		"like https://NAME.openai":     {"d", azure.Options{Options: key, Endpoint: "r.test"}},
		"either an API key":            {"d", azure.Options{Endpoint: "https://r.test"}},
		"not served":                   {"claude-opus-5", azure.Options{Options: key, Endpoint: "https://r.test"}},
		"azure: the model has no name": {"", azure.Options{Options: key, Endpoint: "https://r.test"}},
		"the broker":                   {"d", azure.Options{Options: provider.Options{Key: key.Key, Broker: new(liaison.Route)}, Endpoint: "https://r.test"}},
	} {
		_, err := azure.New(c.name, c.opts)
		cloudtest.Says(t, err, want)
	}
}
