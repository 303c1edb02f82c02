package vertex

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/cloud"
)

const scope = "https://www.googleapis.com/auth/cloud-platform"

// Connect returns the model with this name, with Google's application default
// credentials, in GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION. For Claude,
// ANTHROPIC_VERTEX_PROJECT_ID and CLOUD_ML_REGION come first. With opts.Key it
// reads none of these, and calls the global endpoint. The model does not keep ctx.
func Connect(ctx context.Context, name string, opts provider.Options) (provider.Model, error) {
	if !opts.Key.IsZero() || checkName(name) != nil {
		return New(name, Options{Options: opts}) // with no search for credentials
	}
	credentials, err := findCredentials(ctx, opts.HTTPClient)
	if err != nil {
		return nil, fmt.Errorf("vertex: %w; %s", cloud.NoCredentials(err), signIn)
	}
	found := Options{
		Options: opts, Credentials: credentials,
		Project:      os.Getenv("GOOGLE_CLOUD_PROJECT"),
		Location:     cmp.Or(os.Getenv("GOOGLE_CLOUD_LOCATION"), os.Getenv("GOOGLE_CLOUD_REGION")),
		QuotaProject: os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"),
	}
	if isClaude(name) {
		found.Project = cmp.Or(os.Getenv("ANTHROPIC_VERTEX_PROJECT_ID"), found.Project)
		found.Location = cmp.Or(os.Getenv("CLOUD_ML_REGION"), found.Location)
	}
	// Credentials keep the context that they were found in, so each token has
	// its own. That also picks up a new login.
	return open(name, found, func(ctx context.Context) (*oauth2.Token, error) {
		credentials, err := findCredentials(ctx, opts.HTTPClient)
		if err != nil {
			return nil, err
		}
		return credentials.TokenSource.Token()
	})
}

func findCredentials(ctx context.Context, base *http.Client) (*google.Credentials, error) {
	client := cloud.Client(base)
	client.Transport = loginTransport{ctx, client.Transport}
	return google.FindDefaultCredentials(context.WithValue(ctx, oauth2.HTTPClient, client), scope)
}

// loginTransport gives requests a context, as the library sends a service account's with none.
type loginTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t loginTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(req.WithContext(t.ctx))
}
