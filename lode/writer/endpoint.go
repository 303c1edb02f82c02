package writer

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
)

// An Endpoint describes a model and where to reach it. It is the "model" field
// of a session request.
type Endpoint struct {
	// Provider is a name in the catalog, such as "openrouter" or "bedrock".
	// It gives the defaults of API, Name and BaseURL.
	Provider string `json:"provider,omitzero"`
	// API is one of [catalog.APIs], or "scripted".
	API  string `json:"api"`
	Name string `json:"name"`
	// BaseURL defaults to that of the API's own vendor.
	BaseURL string `json:"baseUrl"`
	// MaxTokens bounds one reply, from 256 to 128,000, and ContextWindow is at
	// least 8000. Zero means the model's own: see [provider.Options], which
	// has the next three as well.
	MaxTokens     int                 `json:"maxTokens,omitzero"`
	ContextWindow int                 `json:"contextWindow,omitzero"`
	Reasoning     string              `json:"reasoning,omitzero"`
	Temperature   *float64            `json:"temperature,omitzero"`
	ToolChoice    provider.ToolChoice `json:"toolChoice,omitzero"`
	// Script is what the scripted model plays.
	Script []scripted.Reply `json:"script,omitzero"`
}

const scriptedAPI = "scripted"

func (e Endpoint) isSet() bool { return e.Provider != "" || e.API != "" || e.Name != "" }

func (e Endpoint) equal(other Endpoint) bool { return reflect.DeepEqual(e, other) }

// tunedLike takes from other the settings that e leaves open.
func (e Endpoint) tunedLike(other Endpoint) Endpoint {
	e.MaxTokens, e.ContextWindow = cmp.Or(e.MaxTokens, other.MaxTokens), cmp.Or(e.ContextWindow, other.ContextWindow)
	e.Reasoning, e.Temperature = cmp.Or(e.Reasoning, other.Reasoning), cmp.Or(e.Temperature, other.Temperature)
	e.ToolChoice = cmp.Or(e.ToolChoice, other.ToolChoice)
	return e
}

// requestedEndpoint reads the "model" field. It may also be a string:
// "provider/name", or a name alone.
func (s *Settings) requestedEndpoint(request lode.Fields) (Endpoint, error) {
	e, err := askedEndpoint(request)
	if request.Decode("model", new(string)) == nil {
		e.Provider, e.Name = s.Catalog.Split(e.Name)
	}
	return e, err
}

// askedEndpoint is the "model" field as it was written, with a string as its
// Name. The members' names are case-sensitive.
func askedEndpoint(request lode.Fields) (e Endpoint, err error) {
	var (
		f                 lode.Fields
		name              *string
		maxTokens, window *int
	)
	if request.Decode("model", &name) == nil && name != nil {
		if *name == "" {
			return e, errors.New("model is an empty string: write provider/name, or leave the field out")
		}
		return Endpoint{Name: *name}, nil
	}
	if err := request.Decode("model", &f); err != nil {
		return e, err
	}
	err = cmp.Or(f.Decode("provider", &e.Provider), f.Decode("api", &e.API), f.Decode("name", &e.Name), f.Decode("baseUrl", &e.BaseURL),
		f.Decode("maxTokens", &maxTokens), f.Decode("contextWindow", &window), f.Decode("reasoning", &e.Reasoning),
		f.Decode("temperature", &e.Temperature), f.Decode("toolChoice", &e.ToolChoice), f.Decode("script", &e.Script))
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

var (
	modelName = regexp.MustCompile(`^[!-~]{1,256}$`)
	baseURL   = regexp.MustCompile(`^https?://[^/@?#\x00-\x20\x7f]+(/[^/@?#\x00-\x20\x7f]+)*(\?[\w.~-]+=[\w.~%-]*(&[\w.~-]+=[\w.~%-]*)*)?$`)
)

func (e Endpoint) check(local bool) error {
	isDots := func(segment string) bool { return segment == "." || segment == ".." }
	switch {
	case !modelName.MatchString(e.Name):
		return errors.New("model.name must be 1 to 256 printable ASCII characters, without spaces")
	case e.MaxTokens != 0 && (e.MaxTokens < 256 || e.MaxTokens > 128_000):
		return errors.New("model.maxTokens must be 256 to 128000")
	case e.ContextWindow != 0 && e.ContextWindow < 8000:
		return errors.New("model.contextWindow must be at least 8000")
	case e.API == scriptedAPI, e.BaseURL == "": // a cloud's package finds its own
		return nil
	case len(e.BaseURL) > 1024 || !baseURL.MatchString(e.BaseURL) || slices.ContainsFunc(strings.Split(strings.Replace(e.BaseURL, "?", "/", 1), "/"), isDots):
		return errors.New("model.baseUrl must be like https://host/v1, without a user or a final slash, and with any query as ?name=value")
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
