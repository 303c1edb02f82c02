package vertex_test

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/cloud/cloudtest"
	"github.com/lode-agent/lode/provider/internal/wiretest"
	"github.com/lode-agent/lode/provider/vertex"
)

const (
	claude, gemini = "claude-sonnet-4-6", "gemini-3.5-flash"
	token          = "google-token"
	user           = `{"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":"refresh",
		"token_uri":"https://login.test/token","quota_project_id":"quota"}`
)

var accountKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 1024)
	return key
})

func serviceAccount() string {
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(accountKey())})
	return fmt.Sprintf(`{"type":"service_account","project_id":"own","client_email":"a@own.test","private_key":%q,
		"token_uri":"https://login.test/token"}`, key)
}

// double is Google's token endpoint at login.test, and Vertex AI at any other host.
type double struct {
	login, answer http.HandlerFunc // replace the usual answers

	mu                sync.Mutex
	logins, calls     int
	url, body, charge string // of the last call
}

func (d *double) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.Host == "login.test" {
		d.giveToken(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	d.calls++
	d.url, d.body, d.charge = r.Host+r.RequestURI, string(body), r.Header.Get("X-Goog-User-Project")
	var members map[string]json.RawMessage
	_ = json.Unmarshal(body, &members)
	switch given := r.Header.Get("X-Goog-Api-Key") + "|" + r.Header.Get("Authorization"); {
	case d.answer != nil:
		d.answer(w, r)
	case given != "the-key|" && given != "|Bearer "+token:
		w.WriteHeader(http.StatusUnauthorized)
	case members["contents"] != nil && !strings.Contains(d.body, `"id":`):
		wiretest.Stream(wiretest.Fixture("gemini.sse"))(w, r)
	case members["model"] == nil && string(members["stream"]) == "true" && string(members["anthropic_version"]) == `"vertex-2023-10-16"`:
		wiretest.Stream(wiretest.Fixture("anthropic.sse"))(w, r)
	default:
		wiretest.Answer(400, `{"error":{"code":400,"message":"Invalid JSON payload received."}}`)(w, r)
	}
}

func (d *double) giveToken(w http.ResponseWriter, r *http.Request) {
	d.logins++
	switch refresh, assertion := r.FormValue("refresh_token"), r.FormValue("assertion"); {
	case d.login != nil:
		d.login(w, r)
	case refresh == "refresh" || validAssertion(assertion):
		grant(3600)(w, r)
	default:
		wiretest.Answer(400, `{"error":"invalid_grant"}`)(w, r)
	}
}

func grant(seconds int) http.HandlerFunc {
	return wiretest.Answer(200, fmt.Sprintf(`{"access_token":%q,"token_type":"Bearer","expires_in":%d}`, token, seconds))
}

func validAssertion(jwt string) bool {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return false
	}
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	sum := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	return rsa.VerifyPKCS1v15(&accountKey().PublicKey, crypto.SHA256, sum[:], signature) == nil &&
		strings.Contains(string(claims), `"scope":"https://www.googleapis.com/auth/cloud-platform"`)
}

func connect(t *testing.T, name string, opts provider.Options, credentials, variables string) provider.Model {
	t.Helper()
	cloudtest.Isolate(t)
	cloudtest.Setenv(t, "GOOGLE_APPLICATION_CREDENTIALS="+cloudtest.File(t, credentials), "GOOGLE_CLOUD_LOCATION=global")
	cloudtest.Setenv(t, strings.Fields(variables)...)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := vertex.Connect(ctx, name, opts)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestACallAndItsResult(t *testing.T) {
	for _, name := range []string{claude, gemini} {
		d := new(double)
		m := connect(t, name, cloudtest.Serve(t, d), serviceAccount(), "")
		reply := wiretest.Complete(t, m, wiretest.Ask())
		if diff := cmp.Diff(wiretest.FixtureReply().Text, reply.Text); diff != "" {
			t.Error(diff)
		}
		results := wiretest.Exchange(reply.Calls...)[1]
		results.Results[0].Images = []provider.Image{wiretest.PNG(1)}
		wiretest.Complete(t, m, wiretest.Ask(wiretest.Assistant(name, reply), results))
		if strings.Contains(d.body, `"cache_control"`) != (name == claude) || !strings.Contains(d.body, wiretest.FixtureSignature) ||
			!strings.Contains(d.body, `"iVBOR`) {
			t.Errorf("sent %s", d.body)
		}
		if _, discovers := m.(provider.Discoverer); discovers || d.logins != 1 || name == claude && m.Info().OutputLimit != 50_000 {
			t.Errorf("discovers: %v; %d logins; %+v", discovers, d.logins, m.Info())
		}
	}
}

func TestWhatConnectFinds(t *testing.T) {
	const (
		toClaude = "/publishers/anthropic/models/" + claude + ":streamRawPredict"
		toGemini = "/publishers/google/models/" + gemini + ":streamGenerateContent?alt=sse"
		both     = "GOOGLE_CLOUD_PROJECT=g GOOGLE_CLOUD_LOCATION=eu ANTHROPIC_VERTEX_PROJECT_ID=a CLOUD_ML_REGION=us-east5"
	)
	for _, c := range []struct{ name, credentials, variables, baseURL, key, url, charge string }{
		{name: claude, credentials: serviceAccount(), url: "aiplatform.googleapis.com/v1/projects/own/locations/global" + toClaude},
		{name: claude, credentials: user, variables: both, charge: "quota", url: "us-east5-aiplatform.googleapis.com/v1/projects/a/locations/us-east5" + toClaude},
		{name: gemini, credentials: user, variables: both, charge: "quota", url: "aiplatform.eu.rep.googleapis.com/v1beta1/projects/g/locations/eu" + toGemini},
		{name: gemini, credentials: user, baseURL: "https://own.test/v1/", charge: "quota", url: "own.test/v1/projects/quota/locations/global" + toGemini},
		{name: gemini, key: "the-key", variables: both, url: "aiplatform.googleapis.com/v1beta1" + toGemini},
		{
			name: "claude-haiku-4-5-20251001", credentials: serviceAccount(), variables: "GOOGLE_CLOUD_QUOTA_PROJECT=q", baseURL: "https://own.test", charge: "q",
			url: "own.test/v1/projects/own/locations/global/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict",
		},
	} {
		d := new(double)
		opts := cloudtest.Serve(t, d)
		opts.BaseURL, opts.Key = c.baseURL, policy.NewSecret(c.key)
		wiretest.Complete(t, connect(t, c.name, opts, c.credentials, c.variables), wiretest.Ask())
		if diff := cmp.Diff([]string{c.url, c.charge}, []string{d.url, d.charge}); diff != "" {
			t.Error(diff)
		}
	}
}

func TestMetadataServer(t *testing.T) {
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/token") {
			grant(3600)(w, r)
		} else {
			fmt.Fprint(w, "machine")
		}
	}))
	defer metadata.Close()
	d := new(double)
	m := connect(t, gemini, cloudtest.Serve(t, d), "", "GOOGLE_APPLICATION_CREDENTIALS= GCE_METADATA_HOST="+metadata.Listener.Addr().String())
	if wiretest.Complete(t, m, wiretest.Ask()); !strings.Contains(d.url, "/projects/machine/") {
		t.Errorf("called %s", d.url)
	}
}

func TestATokenNearItsEndIsReplaced(t *testing.T) {
	d := &double{login: grant(60)}
	m := connect(t, gemini, cloudtest.Serve(t, d), user, "")
	wiretest.Complete(t, m, wiretest.Ask())
	if wiretest.Complete(t, m, wiretest.Ask()); d.logins != 2 {
		t.Errorf("%d logins", d.logins)
	}
}

func TestAbortEndsTheLogin(t *testing.T) {
	ctx, abort := context.WithCancel(t.Context())
	ended := make(chan struct{})
	d := &double{login: func(_ http.ResponseWriter, r *http.Request) {
		abort()
		<-r.Context().Done()
		close(ended)
	}}
	m := connect(t, claude, cloudtest.Serve(t, d), serviceAccount(), "")
	if _, err := provider.Complete(ctx, m, wiretest.Ask(), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-ended
}

func TestFailures(t *testing.T) {
	redirect := wiretest.Answer(307, "", "Location", "https://elsewhere.test/")
	for words, c := range map[string]struct {
		double *double
		kind   provider.ErrorKind
		calls  int
	}{
		"gcloud auth":           {&double{login: wiretest.Answer(400, `{"error":"invalid_grant"}`)}, provider.Unauthorized, 0},
		"307":                   {&double{login: redirect}, provider.Unauthorized, 0},
		"not following":         {&double{answer: redirect}, provider.BadRequest, 1},
		"roles/aiplatform.user": {&double{answer: wiretest.Answer(403, "not "+token)}, provider.Unauthorized, 1},
		"Model Garden":          {&double{answer: wiretest.Answer(404, "")}, provider.BadRequest, 1},
		"Quota exceeded":        {&double{answer: wiretest.Answer(429, `[{"error":{"code":429,"message":"Quota exceeded for tokens per minute"}}]`)}, provider.RateLimited, 4},
	} {
		d := c.double
		shown := cloudtest.Fails(t, connect(t, claude, cloudtest.Serve(t, d), serviceAccount(), ""), c.kind, words)
		if strings.Contains(shown, token) || strings.Contains(shown, "API key") || d.logins != 1 || d.calls != c.calls {
			t.Errorf("%d logins, %d calls: %s", d.logins, d.calls, shown)
		}
	}
}

func TestNoCredentials(t *testing.T) {
	cloudtest.Isolate(t)
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", t.TempDir()+"/missing.json")
	_, err := vertex.Connect(t.Context(), claude, cloudtest.Serve(t, new(double)))
	cloudtest.Says(t, err, "unauthorized", "missing.json", "run gcloud auth")
}

func TestBadSettings(t *testing.T) {
	key := provider.Options{Key: policy.NewSecret("k")}
	own := &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}
	for want, c := range map[string]struct {
		name string
		opts vertex.Options
	}{
		"set GOOGLE_CLOUD_PROJECT":  {claude, vertex.Options{Credentials: own, Location: "us"}},
		"set GOOGLE_CLOUD_LOCATION": {claude, vertex.Options{Credentials: own, Project: "p"}},
		"is not a location":         {claude, vertex.Options{Credentials: own, Project: "p", Location: "other.test/"}},
		"not the id of a project":   {claude, vertex.Options{Credentials: own, Project: "My Project", Location: "us"}},
		"no token source":           {claude, vertex.Options{Credentials: new(google.Credentials)}},
		"does not reach Claude":     {claude, vertex.Options{Options: key}},
		"give either":               {gemini, vertex.Options{}},
		"neither Claude nor Gemini": {"llama-4", vertex.Options{Options: key}},
	} {
		_, err := vertex.New(c.name, c.opts)
		cloudtest.Says(t, err, want)
	}
}
