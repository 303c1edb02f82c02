package bedrock_test

import (
	"context"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/bedrock"
	"github.com/lode-agent/lode/provider/internal/cloud/cloudtest"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

const (
	sonnet    = "us.anthropic.claude-sonnet-5"
	usualHost = "bedrock-runtime.us-east-1.amazonaws.com"
	keys      = "AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=AKID AWS_SECRET_ACCESS_KEY=" + secretKey + " AWS_SESSION_TOKEN=" + sessionToken + " "
	apiKey    = "AWS_REGION=us-east-1 AWS_BEARER_TOKEN_BEDROCK=the-key "
)

func connect(t *testing.T, name string, opts provider.Options, variables, profiles string) provider.Model {
	t.Helper()
	cloudtest.Isolate(t)
	cloudtest.Setenv(t, strings.Fields(variables)...)
	cloudtest.Setenv(t, "AWS_CONFIG_FILE="+cloudtest.File(t, profiles), "AWS_SHARED_CREDENTIALS_FILE="+cloudtest.File(t, ""))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := bedrock.Connect(ctx, name, opts)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSignedCalls(t *testing.T) {
	const arn, escaped = "arn:aws:bedrock:us-east-1:123456789012:", "arn%3Aaws%3Abedrock%3Aus-east-1%3A123456789012%3A"
	for name, want := range map[string]string{
		sonnet: sonnet,
		"anthropic.claude-haiku-4-5-20251001-v1:0": "anthropic.claude-haiku-4-5-20251001-v1%3A0",
		arn + "inference-profile/" + sonnet:        escaped + "inference-profile%2F" + sonnet,
		arn + "application-inference-profile/a1b2": escaped + "application-inference-profile%2Fa1b2",
	} {
		d := new(double)
		m := connect(t, name, cloudtest.Serve(t, d), keys, "")
		req := wiretest.Ask(wiretest.User(strings.Repeat("long ", 10_000)))
		req.System, req.Messages[0].Images = "Be brief.", []provider.Image{wiretest.PNG(1)}
		reply := wiretest.Complete(t, m, req)
		reply.Replay, reply.Stop, reply.Usage = nil, "", wiretest.FixtureReply().Usage
		if diff := cmp.Diff(wiretest.FixtureReply(), reply); diff != "" {
			t.Error(diff)
		}
		got := d.calls[0]
		if got.url != usualHost+"/model/"+want+"/invoke-with-response-stream" || strings.Count(got.body, `"cache_control"`) != 2 ||
			!strings.Contains(got.body, `"media_type":"image/png"`) {
			t.Errorf("%s: sent %s %.300s", name, got.url, got.body)
		}
		if _, discovers := m.(provider.Discoverer); discovers || name == sonnet && m.Info().Price.Input != 3 {
			t.Errorf("discovers: %v; price %v", discovers, m.Info().Price)
		}
	}
}

func TestWhatConnectFinds(t *testing.T) {
	const profiles = "[profile work]\nregion=us-east-1\naws_access_key_id=AKID\naws_secret_access_key=" + secretKey +
		"\nservices=own\n[services own]\nbedrock_runtime =\n  endpoint_url = https://profile.test\n"
	const all, own = "AWS_ENDPOINT_URL=https://all.test ", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME=https://own.test/prefix/ "
	for variables, want := range map[string]string{
		apiKey: usualHost,
		keys + "AWS_SECRET_ACCESS_KEY=wrong " + apiKey: usualHost,
		apiKey + "AWS_REGION=eusc-de-east-1":           "bedrock-runtime.eusc-de-east-1.amazonaws.eu",
		keys + "AWS_USE_FIPS_ENDPOINT=true":            "bedrock-runtime-fips.us-east-1.amazonaws.com",
		keys + all + own:                               "own.test/prefix",
		"AWS_PROFILE=work":                             "profile.test",
		"AWS_PROFILE=work " + all:                      "all.test",

		keys + all + own + "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true": usualHost,
	} {
		d := new(double)
		wiretest.Complete(t, connect(t, sonnet, cloudtest.Serve(t, d), variables, profiles), wiretest.Ask())
		if got := d.calls[0].url; !strings.HasPrefix(got, want+"/model/") {
			t.Errorf("%s: called %s, want %s", variables, got, want)
		}
	}
}

// This test has the SDK's own client, so every address is the double's.
// The SDK does not apply AWS_ENDPOINT_URL to its logins.
func TestRoleBehindAPrivateAuthority(t *testing.T) {
	for _, redirected := range []bool{false, true} {
		d, elsewhere := new(double), new(double)
		server, other := httptest.NewTLSServer(d), httptest.NewTLSServer(elsewhere)
		t.Cleanup(server.Close)
		t.Cleanup(other.Close)
		if redirected {
			d.login = wiretest.Answer(307, "", "Location", other.URL)
		}
		bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		m := connect(t, sonnet, provider.Options{BaseURL: server.URL}, "AWS_REGION=us-east-1 AWS_MAX_ATTEMPTS=1 AWS_ENDPOINT_URL_STS="+server.URL+
			" AWS_ROLE_ARN=arn:aws:iam::123456789012:role/r AWS_WEB_IDENTITY_TOKEN_FILE="+cloudtest.File(t, "jwt")+
			" AWS_CA_BUNDLE="+cloudtest.File(t, string(bundle)), "")
		if redirected {
			cloudtest.Fails(t, m, provider.Unauthorized, "cannot get credentials")
		} else {
			wiretest.Complete(t, m, wiretest.Ask())
			wiretest.Complete(t, m, wiretest.Ask())
		}
		if d.logins != 1 || elsewhere.logins != 0 {
			t.Errorf("%d logins, and %d elsewhere", d.logins, elsewhere.logins)
		}
	}
}

func TestFailedCalls(t *testing.T) {
	start := strings.Join(chunks()[:5], "")
	for words, c := range map[string]struct {
		answer http.HandlerFunc
		kind   provider.ErrorKind
		calls  int
	}{
		"Too many tokens":     {refuse(429, "Too many tokens, please wait before trying again."), provider.RateLimited, 4},
		"Input is too long":   {refuse(400, "Input is too long for requested model."), provider.ContextFull, 1},
		"IAM allows":          {refuse(403, "You don't have access to the model"), provider.Unauthorized, 1},
		"the model's id":      {refuse(404, "Model not found"), provider.BadRequest, 1},
		"not following":       {wiretest.Answer(307, "", "Location", "https://elsewhere.test"), provider.BadRequest, 1},
		"throttlingException": {stream(start, exception("throttlingException", "Slow down")), provider.RateLimited, 4},
		"modelStreamError":    {stream(start, exception("modelStreamErrorException", "Oops")), provider.Unavailable, 4},
		"validationException": {stream(exception("validationException", "No")), provider.BadRequest, 1},
		"is too long":         {stream(exception("validationException", "Input is too long")), provider.ContextFull, 1},
		"InternalError: Oops": {stream(frame("", ":message-type", "error", ":error-code", "InternalError", ":error-message", "Oops")), provider.Unavailable, 4},
		"unusable response":   {stream(start[:len(start)-9]), provider.Unavailable, 4},
		"checksum":            {stream(strings.Replace(start, "abc", "abd", 1)), provider.Unavailable, 4},
	} {
		t.Run(words, func(t *testing.T) {
			d := &double{answers: slices.Repeat([]http.HandlerFunc{c.answer}, 4)}
			if cloudtest.Fails(t, connect(t, sonnet, cloudtest.Serve(t, d), keys, ""), c.kind, words); len(d.calls) != c.calls {
				t.Errorf("%d calls, want %d", len(d.calls), c.calls)
			}
		})
	}
}

func TestBadCredentials(t *testing.T) {
	for words, c := range map[string]struct{ variables, profiles string }{
		"x-amz-security-token:[redacted]": {keys + "AWS_SECRET_ACCESS_KEY=wrong", ""},
		"run aws sso login":               {"AWS_REGION=us-east-1", ""},
		"credential_process":              {"AWS_REGION=us-east-1", "[default]\ncredential_process=echo " + secretKey},
	} {
		m := connect(t, sonnet, cloudtest.Serve(t, new(double)), c.variables, c.profiles)
		if shown := cloudtest.Fails(t, m, provider.Unauthorized, words); strings.Contains(shown, secretKey) || strings.Contains(shown, sessionToken) {
			t.Error(shown)
		}
	}
}

func TestAbortWhileCredentialsAreFetched(t *testing.T) {
	ctx, abort := context.WithCancel(t.Context())
	m, err := bedrock.New(sonnet, bedrock.Options{
		Options: cloudtest.Serve(t, new(double)), Region: "us-east-1",
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			abort()
			<-t.Context().Done()
			return aws.Credentials{}, errors.New("too late")
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := provider.Complete(ctx, m, wiretest.Ask(), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBadSettings(t *testing.T) {
	key := provider.Options{Key: policy.NewSecret("k")}
	for want, c := range map[string]struct {
		name string
		opts bedrock.Options
	}{
		"set AWS_REGION":  {sonnet, bedrock.Options{Options: key}},
		"is not a region": {sonnet, bedrock.Options{Options: key, Region: "other.test/"}},
		"give either":     {sonnet, bedrock.Options{Region: "us-east-1"}},
		"no other model":  {"amazon.nova-pro-v1:0", bedrock.Options{Options: key, Region: "us-east-1"}},
		"an id such as":   {"claude-sonnet-5", bedrock.Options{Options: key, Region: "us-east-1"}},
	} {
		_, err := bedrock.New(c.name, c.opts)
		cloudtest.Says(t, err, want)
	}
}
