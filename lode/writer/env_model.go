package writer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/settings"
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
	values := settings.Values(environ)
	if file := values["LODE_MODELS_FILE"]; file != "" {
		if c, err = catalog.Load(file); err != nil {
			return c, fmt.Errorf("LODE_MODELS_FILE: %w", err)
		}
	}
	for _, vendor := range vendorServers {
		if url := withoutFinalSlash(values[vendor.variable]); url != "" {
			path, _, _ := strings.Cut(url, "?")
			c = c.WithBaseURL(vendor.provider, strings.TrimSuffix(path, vendor.version)+vendor.version+url[len(path):])
		}
	}
	return c, nil
}

func withoutFinalSlash(url string) string {
	return strings.Replace(strings.TrimSuffix(url, "/"), "/?", "?", 1)
}

// readModels sets the default model and the keys.
func (s *Settings) readModels(v *variables, values map[string]string) (err error) {
	s.state(v)
	s.Keys, s.sharedKeys = s.keysOf(values)
	s.Key = v.ModelKey
	s.Endpoint = Endpoint{Provider: v.ModelProvider, API: v.ModelAPI, Name: v.ModelName, BaseURL: s.stated.BaseURL}
	switch {
	case v.ModelProvider != "":
	case v.ModelName == "":
		s.Endpoint = s.chooseByKey(values)
	default:
		if s.Endpoint, err = s.placeName(s.Endpoint, values); err != nil {
			return err
		}
	}
	if err := s.resolveDefault(); err != nil {
		return inVariables(err)
	}
	// With a broker, sessions are expected to bring their own credentials.
	if s.Key.IsZero() && s.LiaisonURL == "" {
		s.Key, _ = s.listedKey(s.Endpoint)
	}
	return nil
}

func (s *Settings) state(v *variables) {
	s.stated = Endpoint{
		Provider: v.ModelProvider, API: v.ModelAPI, Name: v.ModelName, BaseURL: withoutFinalSlash(v.ModelBaseURL),
		MaxTokens: tokens(v.MaxTokens), ContextWindow: tokens(v.Window), ToolChoice: provider.ToolChoice(v.ToolChoice), Temperature: v.Temperature,
	}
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
// LODE_MODEL_API_KEY. LODE_MODEL_API applies there, and at that API's own vendor.
func (s *Settings) UseModel(name string, environ []string) error {
	vendor, model, _ := strings.Cut(name, "/")
	if vendor == "" || model == "" {
		return fmt.Errorf("the model %.64q must be written provider/name, like openai/gpt-6.1-sol", name)
	}
	values := settings.Values(environ)
	v, err := settings.Read[variables](environ)
	if err != nil {
		return err
	}
	next := *s
	next.state(&v)
	next.Keys = map[string]lode.Secret{}
	maps.Copy(next.Keys, s.Keys)
	found, shared := next.keysOf(values)
	maps.Copy(next.Keys, found)
	next.sharedKeys = shared
	if s.Endpoint.BaseURL != "" && !s.Key.IsZero() { // it stays with its own server
		if next.sharesServer(s.Endpoint) {
			shared[next.serverOf(s.Endpoint).Name] = s.Key
		} else {
			next.Keys[s.Endpoint.BaseURL] = s.Key
		}
	}
	e, err := next.resolve(Endpoint{Provider: vendor, Name: model}, Endpoint{}, true)
	if err != nil {
		return inVariables(err)
	}
	if v.ModelAPI != "" && v.ModelAPI != e.API && v.ModelName+v.ModelProvider == "" { // it can be meant for no other model
		return fmt.Errorf("LODE_MODEL_API is %s, and %s serves %s in the API %s: unset it, or set LODE_MODEL_BASE_URL too", v.ModelAPI, vendor, model, e.API)
	}
	next.Model, next.Endpoint, next.chosenBy = nil, e, ""
	next.Key, _ = next.listedKey(e)
	if p := next.provider(vendor); next.Key.IsZero() && p.KeyVariable != "" && p.BaseURL != "" && e.BaseURL == p.BaseURL && s.LiaisonURL == "" {
		return fmt.Errorf("no model credentials for %s: set %s", vendor, p.KeyVariable)
	}
	*s = next
	return nil
}

// ModelNote returns what the user should be told of the default model: that it
// was chosen for them or could not be, that their key is not sent to it, or that
// its maker has ended it. Otherwise it is empty.
func (s Settings) ModelNote() string {
	e := s.Endpoint
	if s.hasStrayKey() {
		return strayKeyNote
	}
	if p := s.provider(cmp.Or(e.Provider, catalog.Maker(e.Name))); s.withholdsKeyOf(p) {
		var orGateway string
		for _, vendor := range vendorServers {
			if vendor.provider == p.Name {
				orGateway = ", or set " + vendor.variable + " in place of LODE_MODEL_BASE_URL"
			}
		}
		return fmt.Sprintf("the model is %s at %s, and no key is sent there, as %s is for %s only: set LODE_MODEL_API_KEY if it needs one%s",
			e.Name, e.BaseURL, p.KeyVariable, p.BaseURL, orGateway)
	}
	if s.chosenBy != "" {
		return fmt.Sprintf("the model is %s/%s at %s, because %s is set", e.Provider, e.Name, e.BaseURL, s.chosenBy)
	}
	if end := s.Catalog.Model(s.providerOf(e), e.Name).Ends; end != "" && end < time.Now().Format(time.DateOnly) {
		return fmt.Sprintf("the model %s was to end on %s: see lode-cli models for current ones", e.Name, end)
	}
	return ""
}

// withholdsKeyOf reports whether p has a key, and the default model is called elsewhere without one.
func (s *Settings) withholdsKeyOf(p catalog.Provider) bool {
	key, _ := s.listedKey(Endpoint{Provider: p.Name, BaseURL: p.BaseURL})
	return !key.IsZero() && s.Key.IsZero() && s.LiaisonURL == "" && s.stated.BaseURL != "" && s.Endpoint.BaseURL == s.stated.BaseURL
}

// ResumeModel returns the fields of a [lode.Change] that give a stored session
// the limits that the environment states, and a note for the user if it names
// another model. The session keeps its server, so it is an error if the
// environment names another.
func (s Settings) ResumeModel(status lode.Status) (change lode.Fields, note string, err error) {
	stored, err := askedEndpoint(status.Fields)
	if err != nil || !stored.isSet() {
		return nil, "", err
	}
	if stored.API != scriptedAPI {
		url, listedBy := s.stated.BaseURL, cmp.Or(stored.Provider, new(Settings).serverOf(stored).Name)
		if url == "" && s.hasGateway(listedBy) {
			url = s.provider(listedBy).BaseURL
		}
		if url != "" && url != stored.BaseURL {
			return nil, "", fmt.Errorf("the session's model %s is at %s, and the environment now says %s: "+
				"add --model PROVIDER/NAME to move the session there, or take that setting away", stored.Name, cmp.Or(stored.BaseURL, stored.Provider), url)
		}
		named := s.Endpoint
		if s.stated.Name+s.stated.Provider != "" && (named.Name != stored.Name || named.API != stored.API || named.BaseURL != stored.BaseURL) {
			note = fmt.Sprintf("the session keeps its model, %s (%s), though the environment names %s (%s): add --model PROVIDER/NAME to switch",
				stored.Name, stored.API, named.Name, named.API)
		}
	}
	if limits := (Endpoint{}).tunedLike(s.stated); !limits.equal(Endpoint{}) {
		change = lode.Fields{}
		change["model"], err = json.Marshal(limits)
	}
	return change, note, err
}
