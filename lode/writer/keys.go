package writer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/catalog"
)

// UseModel makes "provider/name", such as "openai/gpt-5", the default model,
// with the key in that vendor's usual variable of environ. A provider whose
// server the catalog does not know is reached at LODE_MODEL_BASE_URL, with
// LODE_MODEL_API_KEY.
func (s *Settings) UseModel(name string, environ []string) error {
	vendor, model, _ := strings.Cut(name, "/")
	if vendor == "" || model == "" {
		return fmt.Errorf("the model %.64q must be written provider/name, like openai/gpt-5", name)
	}
	route, err := catalog.Lookup(vendor, model)
	if err != nil {
		return err
	}
	values := valuesOf(environ)
	values["LODE_MODEL_NAME"], values["LODE_MODEL_API"] = model, route.API
	keys := map[string]lode.Secret{}
	maps.Copy(keys, s.Keys)
	maps.Copy(keys, keysByURL(values))
	if s.Endpoint.BaseURL != "" && !s.Key.IsZero() { // it stays with its own server
		keys[s.Endpoint.BaseURL] = s.Key
	}
	if values["LODE_MODEL_BASE_URL"] = cmp.Or(route.BaseURL, values["LODE_MODEL_BASE_URL"]); values["LODE_MODEL_BASE_URL"] == "" {
		return fmt.Errorf("the server of %s is not known: set LODE_MODEL_BASE_URL, and LODE_MODEL_API_KEY if it needs a key", vendor)
	}
	v, err := readVariables(values)
	if err != nil {
		return err
	}
	e, err := v.endpoint()
	if err != nil {
		return err
	}
	key := keys[e.BaseURL]
	if key.IsZero() && route.BaseURL != "" && s.LiaisonURL == "" {
		return fmt.Errorf("no model credentials for %s: set %s", vendor,
			cmp.Or(route.KeyVariable, "LODE_MODEL_API_KEY, with LODE_MODEL_BASE_URL="+route.BaseURL))
	}
	s.Model, s.Endpoint, s.Key, s.Keys = nil, e, key, keys
	return nil
}

// keysByURL pairs each key in the environment with the server that it is for.
func keysByURL(values map[string]string) map[string]lode.Secret {
	keys := map[string]lode.Secret{}
	for name, value := range values {
		route, err := catalog.Lookup(strings.ToLower(strings.TrimSuffix(name, "_API_KEY")), "")
		if err == nil && route.KeyVariable == name && value != "" {
			keys[route.BaseURL] = lode.NewSecret(value)
		}
	}
	url, key := strings.TrimSuffix(values["LODE_MODEL_BASE_URL"], "/"), values["LODE_MODEL_API_KEY"]
	if url != "" && (key != "" || keys[url].IsZero()) {
		keys[url] = lode.NewSecret(key)
	}
	return keys
}

// keyFor returns the operator's key for e. It is zero for a server of the
// operator's own that needs none.
func (s *Settings) keyFor(e Endpoint) (lode.Secret, error) {
	key, known := s.Key, e.BaseURL == s.Endpoint.BaseURL
	if other, ok := s.Keys[e.BaseURL]; ok && s.Local && (!known || key.IsZero()) {
		key, known = other, true
	}
	var fix string
	switch vendorURL, _ := catalog.Defaults(e.API); {
	case known && key.IsZero() && e.BaseURL == vendorURL:
		fix = "set LODE_MODEL_API_KEY" + s.orVariable(e)
	case !known:
		fix = "set LODE_MODEL_NAME, LODE_MODEL_BASE_URL and LODE_MODEL_API_KEY for it" + s.orVariable(e)
	case !s.Local && e.Name != s.Endpoint.Name && !slices.Contains(s.AllowModels, e.Name):
		fix = "the server's own do not cover " + e.Name + "; add it to LODE_ALLOW_MODELS, or send model credentials"
	default:
		return key, nil
	}
	return lode.Secret{}, fmt.Errorf("no model credentials for %s: %s", e.BaseURL, fix)
}

// orVariable names the vendor's own variable, where that would do.
func (s *Settings) orVariable(e Endpoint) string {
	for _, vendor := range catalog.APIs() { // most are named for their vendor
		if route, err := catalog.Lookup(vendor, e.Name); err == nil && s.Local && route.BaseURL == e.BaseURL {
			return ", or " + route.KeyVariable
		}
	}
	return ""
}
