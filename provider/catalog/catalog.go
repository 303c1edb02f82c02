// Package catalog knows providers and their models, for programs whose users
// choose the model: each provider's server, wire format and key variable, and
// each model's limits, levels of reasoning and prices. It links every format.
//
// Limits and prices are from Charm's catwalk (charm.land/catwalk, MIT License).
// A user's own file can change any of them: see [Load].
package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/gemini"
	"github.com/lode-agent/lode/provider/internal/models"
	"github.com/lode-agent/lode/provider/internal/routing"
	"github.com/lode-agent/lode/provider/openai"
	"github.com/lode-agent/lode/provider/pi"
	"github.com/lode-agent/lode/provider/responses"
)

// A Catalog is the built-in table with a user's changes. The zero Catalog has none.
type Catalog struct {
	providers map[string]providerEntry
	models    map[string]modelEntry // by "provider/name", or by name alone
}

// A Route says how to reach a model.
type Route struct {
	// API is the wire format, one of [APIs].
	API string
	// BaseURL is the provider's server. If it is empty, a direct call needs
	// one from the user: an empty one would mean the API's vendor's.
	BaseURL string
	// KeyVariable is the environment variable that usually holds the key to
	// that server, or empty. This package does not read it.
	KeyVariable string
	// Brokered says whether the broker liaison knows the provider.
	Brokered bool
	// Cloud says that the provider has credentials and addresses of its own
	// kind, and is reached through the package of its name, not through [New].
	Cloud bool
}

// A Provider serves models.
type Provider struct {
	Name        string `json:"name"`
	BaseURL     string `json:"baseUrl"` // empty if each user has their own
	KeyVariable string `json:"keyVariable"`
	Default     string `json:"default"` // the model that its key alone selects, if any
}

// A Model is what is known of one of a provider's models.
type Model struct {
	Provider string `json:"provider"` // empty if the user's entry is for any
	Name     string `json:"name"`
	provider.Profile
	// Ends is the last day that its maker has announced for it, such as "2026-11-30".
	Ends string `json:"ends,omitzero"`
}

// Lookup is [Catalog.Lookup] in the built-in table.
func Lookup(provider, model string) (Route, error) { return Catalog{}.Lookup(provider, model) }

// Lookup returns the route to a provider's model. Names are case-sensitive.
func (c Catalog) Lookup(provider, model string) (Route, error) {
	p := c.provider(provider)
	route := Route{BaseURL: p.BaseURL, KeyVariable: p.KeyVariable}
	api, err := routing.API(provider, model)
	route.API, route.Brokered = api, err == nil
	switch provider {
	case "azure":
		route.API, route.Cloud = routing.Responses, true
	case "bedrock":
		route.API, route.Cloud = routing.Anthropic, true
	case "vertex":
		if route.API, route.Cloud = routing.Gemini, true; Maker(model) == "anthropic" {
			route.API = routing.Anthropic
		}
	case "ollama", "llama.cpp":
		route.API = routing.OpenAI
	}
	if route.API = cmp.Or(c.providers[provider].API, route.API); route.API == "" {
		return Route{}, err
	}
	return route, nil
}

// Providers returns them all, those first whose default model is preferred.
func (c Catalog) Providers() []Provider {
	all := make([]Provider, 0, len(models.Providers())+len(c.providers))
	for _, p := range models.Providers() {
		all = append(all, c.provider(p.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(c.providers)) {
		if models.ProviderNamed(name).Name == "" {
			all = append(all, c.provider(name))
		}
	}
	return all
}

func (c Catalog) provider(name string) Provider {
	listed, own := models.ProviderNamed(name), c.providers[name]
	return Provider{name, cmp.Or(own.BaseURL, listed.BaseURL), cmp.Or(own.KeyVariable, listed.KeyVariable), cmp.Or(own.Default, listed.Default)}
}

// WithBaseURL returns a copy of c in which a provider has another server.
func (c Catalog) WithBaseURL(provider, baseURL string) Catalog {
	entry := c.providers[provider]
	entry.BaseURL = baseURL
	providers := map[string]providerEntry{}
	maps.Copy(providers, c.providers)
	providers[provider] = entry
	return Catalog{providers, c.models}
}

// Models returns the models of every provider, and then the user's own.
func (c Catalog) Models() (all []Model) {
	listed := map[string]bool{}
	for _, p := range models.Providers() {
		for _, m := range p.Models {
			all, listed[p.Name+"/"+m.Name] = append(all, c.Model(p.Name, m.Name)), true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.models)) {
		if !listed[key] {
			all = append(all, c.Model(c.Split(key)))
		}
	}
	return all
}

// Lists reports whether a provider is known to serve a model under exactly this name.
func (c Catalog) Lists(provider, name string) bool {
	_, own := c.models[provider+"/"+name]
	return own || name != "" && c.provider(provider).Default == name ||
		slices.ContainsFunc(models.ProviderNamed(provider).Models, func(m models.Model) bool { return m.Name == name })
}

// Split parts "provider/name". If there is no such provider, all of it is the name.
func (c Catalog) Split(model string) (provider, name string) {
	provider, name, _ = strings.Cut(model, "/")
	if _, own := c.providers[provider]; name != "" && (own || models.ProviderNamed(provider).Name != "") {
		return provider, name
	}
	return "", model
}

// Model returns what is known of a model, which may be nothing but its name.
// One that the provider does not list, or that has none, is taken as its maker's.
func (c Catalog) Model(provider, name string) Model {
	listed, _ := models.Find(provider, name)
	m := Model{provider, name, listed.Profile, listed.Ends}
	if m.Reasoning = slices.Clone(m.Reasoning); m.Price != nil {
		m.Price = new(*m.Price)
	}
	if m.Images != nil {
		m.Images = new(*m.Images)
	}
	for _, entry := range c.entries(provider, name) {
		entry.apply(&m.Profile)
	}
	return m
}

// Profile returns the value for [provider.Options.Profile]. It is nil unless
// the user has changed the model, as every format knows the built-in table.
func (c Catalog) Profile(provider, name string) *provider.Profile {
	if c.entries(provider, name) == nil {
		return nil
	}
	return new(c.Model(provider, name).Profile)
}

// entries returns the user's entries for a model, the most specific last.
func (c Catalog) entries(provider, name string) (found []modelEntry) {
	for _, key := range []string{name, cmp.Or(provider, Maker(name)) + "/" + name} {
		if entry, ok := c.models[key]; ok {
			found = append(found, entry)
		}
	}
	return found
}

// Maker returns "anthropic", "openai" or "gemini" for a name in one of their lines of models, or else "".
func Maker(model string) string { return models.FamilyOf(model).Maker }

// APIs returns the names of the wire formats.
func APIs() []string {
	return []string{routing.Anthropic, routing.OpenAI, routing.Responses, routing.Gemini, routing.Pi}
}

// Defaults returns what empty options mean for api, or zeros if it is unknown.
func Defaults(api string) (baseURL string, contextWindow int) {
	vendor := routing.VendorOf(api)
	return vendor.BaseURL, vendor.ContextWindow
}

// New returns the model with this name, spoken to in api.
func New(api, name string, opts provider.Options) (provider.Model, error) {
	switch api {
	case routing.Anthropic:
		return model(anthropic.New(name, opts))
	case routing.OpenAI:
		return model(openai.New(name, opts))
	case routing.Responses:
		return model(responses.New(name, opts))
	case routing.Gemini:
		return model(gemini.New(name, opts))
	case routing.Pi:
		return model(pi.New(name, opts))
	default:
		return nil, fmt.Errorf("unknown model API %.64q: use one of %s", api, strings.Join(APIs(), ", "))
	}
}

// model keeps a nil pointer from becoming an interface that is not nil.
func model(m provider.Model, err error) (provider.Model, error) {
	if err != nil {
		return nil, err
	}
	return m, nil
}
