package writer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/scripted"
)

// An Endpoint describes a model and where to reach it. It is the "model" field
// of a session request.
type Endpoint struct {
	// API is one of [catalog.APIs], or "scripted".
	API  string `json:"api"`
	Name string `json:"name"`
	// BaseURL defaults to that of the API's own vendor.
	BaseURL string `json:"baseUrl"`
	// MaxTokens bounds one reply: 256 to 128,000, by default 8192.
	MaxTokens int `json:"maxTokens,omitzero"`
	// ContextWindow is at least 8000. The default is 200,000 for anthropic,
	// and otherwise 128,000.
	ContextWindow int `json:"contextWindow,omitzero"`
	// Script is what the scripted model plays.
	Script []scripted.Reply `json:"script,omitzero"`
}

const scriptedAPI = "scripted"

func (e Endpoint) isSet() bool { return e.API != "" || e.Name != "" }

// requestedEndpoint reads the "model" field, whose names are case-sensitive.
func requestedEndpoint(request lode.Fields) (e Endpoint, err error) {
	var (
		f                 lode.Fields
		maxTokens, window *int
	)
	if err := request.Decode("model", &f); err != nil {
		return e, err
	}
	err = cmp.Or(f.Decode("api", &e.API), f.Decode("name", &e.Name), f.Decode("baseUrl", &e.BaseURL),
		f.Decode("maxTokens", &maxTokens), f.Decode("contextWindow", &window), f.Decode("script", &e.Script))
	if err != nil {
		return e, fmt.Errorf("model.%w", err)
	}
	if err := checkCallNames(f); err != nil {
		return e, err
	}
	// An explicit zero is out of range, not a wish for the default.
	if maxTokens != nil {
		e.MaxTokens = cmp.Or(*maxTokens, -1)
	}
	if window != nil {
		e.ContextWindow = cmp.Or(*window, -1)
	}
	return e, nil
}

// resolve completes e from the operator's default, and checks it.
func (e Endpoint) resolve(base Endpoint, local bool) (Endpoint, error) {
	e.API = cmp.Or(e.API, base.API)
	vendorURL, window := catalog.Defaults(e.API)
	switch {
	case e.API == "":
		return e, errors.New("no model is set: set LODE_MODEL_NAME and LODE_MODEL_API_KEY, or name one in the request's model field")
	case e.API == scriptedAPI && !local:
		return e, errors.New("the scripted model is for local mode only")
	case e.API == scriptedAPI:
		if base.API != scriptedAPI {
			base.Name, base.BaseURL = "", ""
		}
		e.Name, e.BaseURL = cmp.Or(e.Name, base.Name, scriptedAPI), cmp.Or(e.BaseURL, base.BaseURL, "http://scripted")
		if e.Script == nil {
			e.Script = base.Script
		}
	case !slices.Contains(catalog.APIs(), e.API):
		return e, fmt.Errorf("model.api is %q, and must be one of %s", e.API, strings.Join(catalog.APIs(), ", "))
	default:
		e.Name, e.BaseURL, e.Script = cmp.Or(e.Name, base.Name), cmp.Or(e.BaseURL, base.BaseURL, vendorURL), nil
	}
	e.MaxTokens = cmp.Or(e.MaxTokens, base.MaxTokens, 8192)
	e.ContextWindow = cmp.Or(e.ContextWindow, base.ContextWindow, window, 128_000)
	return e, e.check(local || e.BaseURL == base.BaseURL) // the operator's own server may speak plain HTTP
}

var (
	modelName = regexp.MustCompile(`^[!-~]{1,256}$`)
	baseURL   = regexp.MustCompile(`^https?://[^/@?#\x00-\x20\x7f]+(/[^/@?#\x00-\x20\x7f]+)*$`)
)

func (e Endpoint) check(local bool) error {
	isDots := func(segment string) bool { return segment == "." || segment == ".." }
	switch {
	case !modelName.MatchString(e.Name):
		return errors.New("model.name must be 1 to 256 printable ASCII characters, without spaces")
	case e.MaxTokens < 256 || e.MaxTokens > 128_000:
		return errors.New("model.maxTokens must be 256 to 128000")
	case e.ContextWindow < 8000:
		return errors.New("model.contextWindow must be at least 8000")
	case e.API == scriptedAPI:
		return nil
	case len(e.BaseURL) > 1024 || !baseURL.MatchString(e.BaseURL) || slices.ContainsFunc(strings.Split(e.BaseURL, "/"), isDots):
		return errors.New("model.baseUrl must be like https://host/v1, without a user, a query or a final slash")
	case !local && !strings.HasPrefix(e.BaseURL, "https://"):
		return errors.New("model.baseUrl must start with https://, except in local mode")
	}
	return nil
}

// checkCallNames requires a name of each call in a script. Any string will do,
// the empty one too, since a script may play a model that makes mistakes.
func checkCallNames(model lode.Fields) error {
	var script []struct{ Calls []struct{ Name *string } }
	err := model.Decode("script", &script)
	for _, reply := range script {
		for _, call := range reply.Calls {
			if call.Name == nil {
				return errors.New("model.script has a call without a name")
			}
		}
	}
	return err
}
