// Package azure reaches deployments of Azure OpenAI through the Responses API,
// with Microsoft Entra ID or an API key. It links Azure's identity library.
package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azpolicy "github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/cloud"
	"github.com/lode-agent/lode/provider/internal/models"
	"github.com/lode-agent/lode/provider/responses"
)

const (
	exampleEndpoint = "https://NAME.openai.azure.com"
	signIn          = "run az login, or set AZURE_OPENAI_API_KEY, or AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET"
)

// Options are a deployment's settings. It needs either Key or Credential.
type Options struct {
	provider.Options
	// Endpoint is the resource's address, such as "https://NAME.openai.azure.com".
	// A query such as "?api-version=2025-04-01-preview" selects that dated API
	// in place of /openai/v1. BaseURL, if set, replaces Endpoint.
	Endpoint string
	// Credential gives the tokens of Microsoft Entra ID.
	Credential azcore.TokenCredential
}

// Connect returns the deployment with this name, at opts.BaseURL or else
// AZURE_OPENAI_ENDPOINT. It uses opts.Key, or AZURE_OPENAI_API_KEY, or else
// [azidentity.DefaultAzureCredential], which is first asked when the model is called.
// The model does not keep the context.
func Connect(_ context.Context, name string, opts provider.Options) (provider.Model, error) {
	found := Options{Options: opts, Endpoint: os.Getenv("AZURE_OPENAI_ENDPOINT")}
	if found.Key.IsZero() {
		found.Key = policy.NewSecret(os.Getenv("AZURE_OPENAI_API_KEY"))
	}
	if found.Key.IsZero() {
		credential, err := azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{
			ClientOptions: azcore.ClientOptions{Transport: sentOnce{cloud.Client(opts.HTTPClient)}},
		})
		if err != nil {
			return nil, fmt.Errorf("azure: %w; %s", cloud.NoCredentials(err), signIn)
		}
		found.Credential = credential
	}
	return New(name, found)
}

// New returns the deployment with this name. It checks opts, but sends nothing
// and reads no variable. The limits and prices are those of the model of the
// same name; for a deployment that is named otherwise, set opts.Profile.
func New(name string, opts Options) (provider.Model, error) {
	model, err := newModel(name, opts)
	if err != nil {
		return nil, fmt.Errorf("azure: %w", err)
	}
	return model, nil
}

func newModel(name string, opts Options) (provider.Model, error) {
	endpoint, key := cmp.Or(opts.BaseURL, opts.Endpoint), strings.TrimSpace(opts.Key.Reveal())
	switch maker := models.FamilyOf(name).Maker; {
	case maker == "anthropic" || maker == "gemini":
		return nil, fmt.Errorf("%.64q is not served through Azure OpenAI: name a deployment that has the Responses API", name)
	case endpoint == "":
		return nil, errors.New("no endpoint: set AZURE_OPENAI_ENDPOINT (or Options.Endpoint) to " + exampleEndpoint)
	case (key == "") == (opts.Credential == nil):
		return nil, errors.New("give either an API key or a credential")
	}
	base, err := cloud.ParseURL(endpoint, exampleEndpoint)
	if err != nil {
		return nil, err
	}
	base.Path = apiRoot(base)
	route := cloud.Route{
		Provider: "azure", Base: base, SignIn: signIn,
		NotFound: "check that the name is that of a deployment at " + base.Host,
	}
	if opts.Credential != nil {
		route.Prepare = tokens(opts.Credential, scope(base.Hostname())).Authorize
		route.Denied = "check that the identity has the role Cognitive Services OpenAI User on " + base.Host
	} else {
		route.Prepare = moveKey
		route.Denied = "check that the API key is a current one for " + base.Host + ", and that the resource allows keys"
	}
	return cloud.New(route, responses.New, name, opts.Options)
}

// apiRoot returns the path that "responses" is below. The endpoint may be a
// resource's root, or any address of its API, as the portal shows them.
func apiRoot(endpoint *url.URL) string {
	prefix, rest, found := strings.Cut(endpoint.Path+"/", "/openai/")
	prefix = strings.TrimSuffix(prefix, "/")
	switch version := endpoint.Query().Get("api-version"); {
	case !found && strings.HasSuffix(prefix, "/v1"): // a gateway's own path
		return prefix
	case strings.HasPrefix(rest, "v1/") || version == "" || version == "v1" || version == "preview":
		return prefix + "/openai/v1"
	default:
		return prefix + "/openai"
	}
}

// moveKey puts the key where every version of the API looks for it.
func moveKey(req *http.Request) (policy.Secret, error) {
	req.Header.Set("Api-Key", strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "))
	req.Header.Del("Authorization")
	return policy.Secret{}, nil
}

// scope is the audience of tokens, which differs in the clouds of the US government and China.
func scope(host string) string {
	for _, domain := range []string{".azure.us", ".azure.cn"} {
		if strings.HasSuffix(strings.ToLower(host), domain) {
			return "https://cognitiveservices" + domain + "/.default"
		}
	}
	return "https://cognitiveservices.azure.com/.default"
}

func tokens(credential azcore.TokenCredential, scope string) *cloud.Tokens {
	return cloud.NewTokens(func(ctx context.Context) (cloud.Token, error) {
		token, err := credential.GetToken(ctx, azpolicy.TokenRequestOptions{Scopes: []string{scope}})
		return cloud.Token{Value: policy.NewSecret(token.Token), Expires: token.ExpiresOn}, err
	})
}

// sentOnce keeps net/http from preparing a redirect's body. The SDK's GetBody
// rewinds the one reader that may still be being sent, which is a data race.
type sentOnce struct{ client *http.Client }

func (s sentOnce) Do(req *http.Request) (*http.Response, error) {
	once := *req
	once.GetBody = nil
	return s.client.Do(&once)
}
