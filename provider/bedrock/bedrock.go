// Package bedrock reaches Claude on Amazon Bedrock through
// InvokeModelWithResponseStream, with AWS credentials or a Bedrock API key.
// It links the configuration, signer and event stream decoder of the AWS SDK.
package bedrock

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/internal/cloud"
)

const signIn = "run aws sso login, or set AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"

// claudeID matches the ids and ARNs of Claude, and the ARNs that do not say what they stand for.
var claudeID = regexp.MustCompile(`^([\w.:/-]*\banthropic\.claude[\w.:-]*|` +
	`arn:[\w-]+:bedrock:[\w-]+:\d+:(application-inference-profile|provisioned-model)/[\w.:-]+)$`)

// Options are a model's settings. It needs either Key, which is a Bedrock API
// key, or Credentials. BaseURL, if set, replaces the region's address.
type Options struct {
	provider.Options
	// Region is such as "us-east-1".
	Region string
	// Credentials sign each request. They are kept until they expire.
	Credentials aws.CredentialsProvider
}

// New returns the model with this id, such as "us.anthropic.claude-sonnet-5-5",
// or this ARN. It checks opts, but sends nothing and reads no variable.
func New(name string, opts Options) (provider.Model, error) {
	model, err := newModel(name, opts)
	if err != nil {
		return nil, fmt.Errorf("bedrock: %w", err)
	}
	return model, nil
}

func newModel(name string, opts Options) (provider.Model, error) {
	key := policy.NewSecret(strings.TrimSpace(opts.Key.Reveal()))
	switch {
	case !claudeID.MatchString(name):
		return nil, fmt.Errorf("%.128q is not one of Bedrock's names for Claude, and lode calls no other model there: "+
			"give an id such as us.anthropic.claude-sonnet-5-5, or an ARN", name)
	case opts.Region == "" && (opts.BaseURL == "" || key.IsZero()):
		return nil, errors.New("no region: set AWS_REGION, or region in the AWS profile (or Options.Region)")
	case opts.Region != "" && !cloud.IsRegion(opts.Region):
		return nil, fmt.Errorf("%.32q is not a region: write it like us-east-1", opts.Region)
	case key.IsZero() == (opts.Credentials == nil):
		return nil, errors.New("give either a Bedrock API key or credentials")
	}
	base, err := cloud.ParseURL(cmp.Or(opts.BaseURL, address("bedrock-runtime", opts.Region)), address("bedrock-runtime", "REGION"))
	if err != nil {
		return nil, err
	}

	authorize := func(req *http.Request) (policy.Secret, error) {
		req.Header.Set("Authorization", "Bearer "+key.Reveal())
		return key, nil
	}
	who := "the Bedrock API key is current, is for this region,"
	if opts.Credentials != nil {
		authorize, who = newSigner(opts.Credentials, opts.Region).sign, "the AWS credentials are current,"
	}
	path := "model/" + url.QueryEscape(name) + "/invoke-with-response-stream" // PathEscape would leave colons
	return cloud.New(cloud.Route{
		Provider: "bedrock", Base: base,
		Dialect: "anthropic", // so that prompts are cached even if an ARN does not say that it is Claude
		Prepare: func(req *http.Request) (policy.Secret, error) {
			if err := cloud.AdaptClaude(req, path, `"anthropic_version":"bedrock-2023-05-31"`); err != nil {
				return policy.Secret{}, err
			}
			return authorize(req)
		},
		Adapt:    translateStream,
		SignIn:   signIn,
		Denied:   "check that " + who + " and that IAM allows bedrock:InvokeModelWithResponseStream on this model",
		NotFound: "check the model's id, and that " + base.Host + " serves it",
	}, anthropic.New, name, opts.Options)
}

func address(service, region string) string {
	domain := "amazonaws.com"
	switch {
	case strings.HasPrefix(region, "cn-"):
		domain = "amazonaws.com.cn"
	case strings.HasPrefix(region, "eusc-"):
		domain = "amazonaws.eu"
	}
	return "https://" + service + "." + region + "." + domain
}
