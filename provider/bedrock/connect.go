package bedrock

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/cloud"
)

// Connect returns the model with this id or ARN, with the region, endpoint and
// credentials that [config.LoadDefaultConfig] finds in variables and profiles.
// The credentials are first asked for when the model is called, and not at all
// if opts.Key or AWS_BEARER_TOKEN_BEDROCK is set. The model does not keep ctx.
func Connect(ctx context.Context, name string, opts provider.Options) (provider.Model, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(loginClient(opts.HTTPClient)), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("bedrock: %w; check AWS_PROFILE and the AWS configuration", cloud.NoCredentials(err))
	}
	found := Options{Options: opts, Region: cfg.Region}
	if found.Key.IsZero() {
		found.Key = policy.NewSecret(os.Getenv("AWS_BEARER_TOKEN_BEDROCK"))
	}
	if found.Key.IsZero() {
		found.Credentials = cfg.Credentials
	}
	if found.BaseURL == "" {
		found.BaseURL = configuredEndpoint(ctx, cfg)
	}
	if own, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		if transport := own.GetTransport(); transport.TLSClientConfig != nil && transport.TLSClientConfig.RootCAs != nil { // from AWS_CA_BUNDLE
			found.HTTPClient = &http.Client{Transport: transport}
		}
	}
	return New(name, found)
}

// loginClient returns the client that fetches credentials, which follows no
// redirect. Only the SDK's own type can take AWS_CA_BUNDLE, and the choice of a
// proxy is the one place where that type lets a request be refused.
func loginClient(given *http.Client) config.HTTPClient {
	if given != nil {
		return cloud.Client(given)
	}
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.Proxy = func(req *http.Request) (*url.URL, error) {
			if req.Response != nil {
				return nil, errors.New("not following a redirect")
			}
			return http.ProxyFromEnvironment(req)
		}
	})
}

// A source is the variables or the profile, as the SDK has read them.
type source interface {
	GetServiceBaseEndpoint(ctx context.Context, service string) (string, bool, error)
	GetUseFIPSEndpoint(context.Context) (aws.FIPSEndpointState, bool, error)
}

// configuredEndpoint returns what replaces the region's usual address, or "".
// As in the SDK's clients, variables come before the profile, and within each
// this service's endpoint before that of all services.
func configuredEndpoint(ctx context.Context, cfg aws.Config) string {
	ignore, _, _ := config.GetIgnoreConfiguredEndpoints(ctx, cfg.ConfigSources)
	fips := aws.FIPSEndpointStateUnset
	for _, s := range cfg.ConfigSources {
		s, ok := s.(source)
		if !ok {
			continue
		}
		if endpoint, found, _ := s.GetServiceBaseEndpoint(ctx, "Bedrock Runtime"); found && !ignore {
			return endpoint
		}
		if env, ok := s.(config.EnvConfig); ok && env.BaseEndpoint != "" && !ignore {
			return env.BaseEndpoint
		}
		if state, found, _ := s.GetUseFIPSEndpoint(ctx); found && fips == aws.FIPSEndpointStateUnset {
			fips = state
		}
	}
	if cfg.BaseEndpoint == nil && fips == aws.FIPSEndpointStateEnabled && cfg.Region != "" {
		return address("bedrock-runtime-fips", cfg.Region)
	}
	return aws.ToString(cfg.BaseEndpoint)
}
