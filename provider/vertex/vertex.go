// Package vertex reaches Claude and Gemini on Google Cloud's Vertex AI, with
// Google's credentials or, for Gemini, an API key. It links golang.org/x/oauth2/google.
package vertex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/gemini"
	"github.com/lode-agent/lode/provider/internal/cloud"
	"github.com/lode-agent/lode/provider/internal/models"
)

const signIn = "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS"

var (
	modelID   = regexp.MustCompile(`^(claude|gemini)[\w.@-]*$`)
	projectID = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
	// snapshot is the date in Anthropic's own ids, which Vertex AI writes after an @.
	snapshot = regexp.MustCompile(`-(\d{8})$`)
)

// Options are a model's settings. It needs either Credentials or Key, which
// serves only Gemini. BaseURL, if set, replaces the location's address.
type Options struct {
	provider.Options
	// Project is the id of a Google Cloud project. Empty means that of the
	// credentials, or of the key.
	Project string
	// Location is "global", a multi-region ("us" or "eu"), or a region such as
	// "us-east5". A key needs none, unless there is a Project.
	Location string
	// Credentials must have the scope https://www.googleapis.com/auth/cloud-platform.
	Credentials *google.Credentials
	// QuotaProject is charged for the quota. Empty means the one that the
	// credentials name, if any.
	QuotaProject string
}

// New returns the model with this name, such as "claude-sonnet-5-5" or
// "gemini-3.5-flash". It checks opts, but sends nothing and reads no variable.
func New(name string, opts Options) (provider.Model, error) {
	return open(name, opts, func(context.Context) (*oauth2.Token, error) { return opts.Credentials.TokenSource.Token() })
}

func open(name string, opts Options, source tokenSource) (provider.Model, error) {
	model, err := newModel(name, opts, source)
	if err != nil {
		return nil, fmt.Errorf("vertex: %w", err)
	}
	return model, nil
}

func newModel(name string, opts Options, source tokenSource) (provider.Model, error) {
	if err := opts.checkAccess(name); err != nil {
		return nil, err
	}
	route := cloud.Route{
		Provider: "vertex", SignIn: signIn,
		Prepare:  func(*http.Request) (policy.Secret, error) { return policy.Secret{}, nil }, // the format sends the key
		Denied:   "check that the API key is a current one for Vertex AI",
		NotFound: "check the model's name, that the location serves it, and that it is enabled in the project's Model Garden",
	}
	if c := opts.Credentials; c != nil {
		opts.QuotaProject = cmp.Or(opts.QuotaProject, quotaProject(c))
		opts.Project = cmp.Or(opts.Project, c.ProjectID, opts.QuotaProject)
		route.Prepare = authorizer(source, opts.QuotaProject)
		route.Denied = "check that the Vertex AI API is enabled in " + opts.Project + ", and that the account has roles/aiplatform.user there"
	}
	var err error
	if route.Base, err = opts.base(isClaude(name)); err != nil {
		return nil, err
	}
	if !isClaude(name) {
		return cloud.New(route, gemini.New, name, opts.Options)
	}
	authorize, path := route.Prepare, "models/"+snapshot.ReplaceAllString(name, "@$1")+":streamRawPredict"
	route.Prepare = func(req *http.Request) (policy.Secret, error) {
		if err := cloud.AdaptClaude(req, path, `"anthropic_version":"vertex-2023-10-16","stream":true`); err != nil {
			return policy.Secret{}, err
		}
		return authorize(req)
	}
	return cloud.New(route, anthropic.New, name, opts.Options)
}

func isClaude(name string) bool { return models.FamilyOf(name).Maker == "anthropic" }

func checkName(name string) error {
	if !modelID.MatchString(name) {
		return fmt.Errorf("%.64q is neither Claude nor Gemini, and lode calls no other model there: "+
			"give a name such as claude-sonnet-5-5 or gemini-3.5-flash", name)
	}
	return nil
}

// checkAccess refuses a model that the key or credentials cannot reach.
func (o Options) checkAccess(name string) error {
	switch err := checkName(name); {
	case err != nil:
		return err
	case o.Key.IsZero() == (o.Credentials == nil):
		return errors.New("give either an API key or credentials")
	case o.Credentials != nil && o.Credentials.TokenSource == nil:
		return errors.New("the credentials have no token source")
	case o.Credentials == nil && isClaude(name):
		return errors.New("an API key does not reach Claude: leave it out, and " + signIn)
	case o.Credentials == nil && o.QuotaProject != "":
		return errors.New("an API key uses the quota of its own project: leave the quota project out")
	default:
		return nil
	}
}

// base returns the address that the publisher's models are below.
func (o Options) base(claude bool) (*url.URL, error) {
	keyAlone := o.Credentials == nil && o.Project == "" && o.Location == ""
	switch {
	case keyAlone:
	case o.Project == "":
		return nil, errors.New("no project: set GOOGLE_CLOUD_PROJECT (or Options.Project)")
	case o.Location == "":
		return nil, errors.New("no location: set GOOGLE_CLOUD_LOCATION (or Options.Location) to global, us, eu or a region")
	case !projectID.MatchString(o.Project):
		return nil, fmt.Errorf("%.64q is not the id of a project", o.Project)
	case !cloud.IsRegion(o.Location):
		return nil, fmt.Errorf("%.32q is not a location: use global, us, eu or a region such as us-east5", o.Location)
	}
	base, err := cloud.ParseURL(cmp.Or(o.BaseURL, address(o.Location)), address("global"))
	if err != nil {
		return nil, err
	}
	version, publisher := "/v1beta1", "google" // the versions that each maker's own SDK calls
	if claude {
		version, publisher = "/v1", "anthropic"
	}
	if !strings.HasSuffix(base.Path, "/v1") && !strings.HasSuffix(base.Path, "/v1beta1") {
		base.Path += version
	}
	if !keyAlone {
		base.Path += "/projects/" + o.Project + "/locations/" + o.Location
	}
	base.Path += "/publishers/" + publisher
	return base, nil
}

func address(location string) string {
	switch location {
	case "", "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	default:
		return "https://" + location + "-aiplatform.googleapis.com"
	}
}
