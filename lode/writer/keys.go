package writer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/catalog"
)

// keysByURL pairs each key in the environment with the server that it is for.
// A server that takes none has a zero key.
func (s *Settings) keysByURL(values map[string]string) map[string]lode.Secret {
	keys := map[string]lode.Secret{}
	for _, p := range s.Catalog.Providers() {
		if key := values[p.KeyVariable]; p.BaseURL != "" && keys[p.BaseURL].IsZero() && (key != "" || p.KeyVariable == "") {
			keys[p.BaseURL] = lode.NewSecret(key)
		}
	}
	url, key := s.stated.BaseURL, values["LODE_MODEL_API_KEY"]
	if url != "" && (key != "" || keys[url].IsZero()) {
		keys[url] = lode.NewSecret(key)
	}
	return keys
}

// keyFor returns the operator's key for e. It is zero for a server of the
// operator's own that needs none, and for a cloud that finds its credentials itself.
func (s *Settings) keyFor(e Endpoint) (lode.Secret, error) {
	cloud := s.isCloud(e)
	key, known := s.Key, e.BaseURL == s.Endpoint.BaseURL && (!cloud || e.Provider == s.Endpoint.Provider)
	other, listed := s.Keys[e.BaseURL]
	if cloud { // its credentials go to no server that only a request names
		listed = e.BaseURL == "" || e.BaseURL == s.stated.BaseURL
	}
	if listed && s.Local && (!known || key.IsZero()) {
		key, known = other, true
	}
	var fix string
	switch vendorURL, _ := catalog.Defaults(e.API); {
	case known && key.IsZero() && e.BaseURL == vendorURL:
		fix = "set LODE_MODEL_API_KEY" + s.orVariable(e)
	case !known && cloud:
		fix = "set LODE_MODEL_PROVIDER and LODE_MODEL_NAME for it"
	case !known:
		fix = "set LODE_MODEL_NAME, LODE_MODEL_BASE_URL and LODE_MODEL_API_KEY for it" + s.orVariable(e)
	case !s.Local && e.Name != s.Endpoint.Name && !slices.Contains(s.AllowModels, e.Name):
		fix = "the server's own do not cover " + e.Name + "; add it to LODE_ALLOW_MODELS, or send model credentials"
	default:
		return key, s.checkCloud(e)
	}
	return lode.Secret{}, fmt.Errorf("no model credentials for %s: %s", cmp.Or(e.BaseURL, e.Provider), fix)
}

// orVariable names the provider's own variable, where that would do.
func (s *Settings) orVariable(e Endpoint) string {
	if variable := s.providerAt(e.BaseURL).KeyVariable; variable != "" && s.Local {
		return ", or " + variable
	}
	return ""
}
