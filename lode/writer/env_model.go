package writer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
)

// vendorServers are the variables with which the vendors' own tools are sent to
// a gateway. Whoever has set one does not expect their code to go round it.
var vendorServers = []struct{ provider, variable, version string }{
	{"anthropic", "ANTHROPIC_BASE_URL", "/v1"},
	{"openai", "OPENAI_BASE_URL", ""},
	{"gemini", "GOOGLE_GEMINI_BASE_URL", "/v1beta"},
}

// CatalogFromEnv returns the catalog that [FromEnv] would: the built-in one,
// with the changes in the file LODE_MODELS_FILE and the vendors' own variables
// for their base URLs.
func CatalogFromEnv(environ []string) (c catalog.Catalog, err error) {
	values := valuesOf(environ)
	if file := values["LODE_MODELS_FILE"]; file != "" {
		if c, err = catalog.Load(file); err != nil {
			return c, fmt.Errorf("LODE_MODELS_FILE: %w", err)
		}
	}
	for _, vendor := range vendorServers {
		if url := withoutFinalSlash(values[vendor.variable]); url != "" {
			c = c.WithBaseURL(vendor.provider, strings.TrimSuffix(url, vendor.version)+vendor.version)
		}
	}
	return c, nil
}

func withoutFinalSlash(url string) string {
	return strings.Replace(strings.TrimSuffix(url, "/"), "/?", "?", 1)
}

// readModels sets the default model and the keys.
func (s *Settings) readModels(v *variables, values map[string]string) error {
	s.state(v)
	s.Keys, s.Key = s.keysByURL(values), lode.NewSecret(v.ModelKey)
	s.Endpoint = Endpoint{Provider: v.ModelProvider, API: v.ModelAPI, Name: v.ModelName, BaseURL: s.stated.BaseURL}
	switch {
	case v.ModelProvider != "":
	case v.ModelName == "":
		s.Endpoint = s.chooseByKey(values)
	case v.ModelAPI == "" && (s.stated.BaseURL != "" || catalog.Maker(v.ModelName) == ""):
		s.Endpoint.API = "anthropic"
	}
	if err := s.resolveDefault(); err != nil {
		return inVariables(err)
	}
	// With a broker, sessions are expected to bring their own credentials.
	if found := s.Keys[s.Endpoint.BaseURL]; s.chosenBy != "" || s.Key.IsZero() && s.LiaisonURL == "" {
		s.Key = found
	}
	return nil
}

func (s *Settings) state(v *variables) {
	s.stated = Endpoint{
		API: v.ModelAPI, BaseURL: withoutFinalSlash(v.ModelBaseURL),
		MaxTokens: tokens(v.MaxTokens), ContextWindow: tokens(v.Window), ToolChoice: provider.ToolChoice(v.ToolChoice),
	}
	if temperature, err := strconv.ParseFloat(v.Temperature, 64); err == nil {
		s.stated.Temperature = &temperature
	}
}

// chooseByKey returns the default model of the first provider that has a key in
// the environment, and speaks the API that is asked for.
func (s *Settings) chooseByKey(values map[string]string) Endpoint {
	for _, p := range s.Catalog.Providers() {
		route, err := s.Catalog.Lookup(p.Name, p.Default)
		api := cmp.Or(s.stated.API, route.API)
		speaks := api == route.API || s.vendorURL(api) == p.BaseURL
		if err == nil && speaks && p.Default != "" && strings.TrimSpace(values[p.KeyVariable]) != "" && s.LiaisonURL == "" {
			s.chosenBy = p.KeyVariable
			return Endpoint{Provider: p.Name, API: api, Name: p.Default}
		}
	}
	return Endpoint{}
}

// inVariables rewords an error about an endpoint for someone who set variables.
func inVariables(err error) error {
	return errors.New(strings.NewReplacer(
		"model.api", "LODE_MODEL_API", "model.name", "LODE_MODEL_NAME", "model.baseUrl", "LODE_MODEL_BASE_URL",
		"model.maxTokens", "LODE_MODEL_MAX_TOKENS", "model.contextWindow", "LODE_MODEL_CONTEXT_WINDOW",
	).Replace(err.Error()))
}

// UseModel makes "provider/name", such as "openai/gpt-6.1-sol", the default
// model, with the key in that provider's usual variable of environ. If
// LODE_MODEL_BASE_URL is set, the model is reached there instead, with
// LODE_MODEL_API_KEY, and in LODE_MODEL_API if that is set.
func (s *Settings) UseModel(name string, environ []string) error {
	vendor, model, _ := strings.Cut(name, "/")
	if vendor == "" || model == "" {
		return fmt.Errorf("the model %.64q must be written provider/name, like openai/gpt-6.1-sol", name)
	}
	values := valuesOf(environ)
	v, err := readVariables(values)
	if err != nil {
		return err
	}
	next := *s
	next.state(&v)
	next.Keys = map[string]lode.Secret{}
	maps.Copy(next.Keys, s.Keys)
	maps.Copy(next.Keys, next.keysByURL(values))
	if s.Endpoint.BaseURL != "" && !s.Key.IsZero() { // it stays with its own server
		next.Keys[s.Endpoint.BaseURL] = s.Key
	}
	e, err := next.resolve(Endpoint{Provider: vendor, Name: model}, Endpoint{}, true)
	if err != nil {
		return inVariables(err)
	}
	next.Model, next.Endpoint, next.Key, next.chosenBy = nil, e, next.Keys[e.BaseURL], ""
	if p := next.provider(vendor); next.Key.IsZero() && p.KeyVariable != "" && p.BaseURL != "" && e.BaseURL == p.BaseURL && s.LiaisonURL == "" {
		return fmt.Errorf("no model credentials for %s: set %s", vendor, p.KeyVariable)
	}
	*s = next
	return nil
}

// ModelNote returns what the user should be told of the default model: that it
// was chosen for them, or that its maker has ended it. Otherwise it is empty.
func (s Settings) ModelNote() string {
	e := s.Endpoint
	if s.chosenBy != "" {
		return fmt.Sprintf("the model is %s/%s at %s, because %s is set", e.Provider, e.Name, e.BaseURL, s.chosenBy)
	}
	if end := s.Catalog.Model(s.providerOf(e), e.Name).Ends; end != "" && end < time.Now().Format(time.DateOnly) {
		return fmt.Sprintf("the model %s was to end on %s: see lode-cli models for current ones", e.Name, end)
	}
	return ""
}
