package vertex

import (
	"context"
	"encoding/json"
	"net/http"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/internal/cloud"
)

type tokenSource func(context.Context) (*oauth2.Token, error)

// fetch stops waiting when ctx ends, even if the source does not: the metadata
// server's and a caller's own take no context.
func (source tokenSource) fetch(ctx context.Context) (cloud.Token, error) {
	var token *oauth2.Token
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = source(ctx)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return cloud.Token{}, ctx.Err()
	case err := <-done:
		if err != nil {
			return cloud.Token{}, err
		}
		return cloud.Token{Value: policy.NewSecret(token.AccessToken), Expires: token.Expiry}, nil
	}
}

func authorizer(source tokenSource, quotaProject string) func(*http.Request) (policy.Secret, error) {
	tokens := cloud.NewTokens(source.fetch)
	return func(req *http.Request) (policy.Secret, error) {
		if quotaProject != "" {
			req.Header.Set("X-Goog-User-Project", quotaProject)
		}
		return tokens.Authorize(req)
	}
}

// quotaProject returns the one that gcloud has recorded beside a user's credentials.
func quotaProject(c *google.Credentials) string {
	var file struct {
		ID string `json:"quota_project_id"`
	}
	_ = json.Unmarshal(c.JSON, &file) // not all credentials come from a file
	return file.ID
}
