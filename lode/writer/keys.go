package writer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/catalog"
)

// keysOf pairs each key in the environment with the server that it is for. A
// server that takes none has a zero key. Where providers share a server, their
// keys are kept apart, by provider.
func (s *Settings) keysOf(values map[string]string) (keys, shared map[string]lode.Secret) {
	keys, shared = map[string]lode.Secret{}, map[string]lode.Secret{}
	all := s.Catalog.Providers()
	for _, p := range all {
		switch key := values[p.KeyVariable]; {
		case p.BaseURL == "":
		case slices.ContainsFunc(all, func(q catalog.Provider) bool { return q.BaseURL == p.BaseURL && q.KeyVariable != p.KeyVariable }):
			shared[p.Name] = lode.NewSecret(key)
		case key != "" || p.KeyVariable == "":
			keys[p.BaseURL] = lode.NewSecret(key)
		}
	}
	url, key := s.stated.BaseURL, values["LODE_MODEL_API_KEY"]
	if url != "" && (key != "" || keys[url].IsZero()) {
		keys[url] = lode.NewSecret(key)
	}
	return keys, shared
}

// sharesServer reports whether e's server has a key for each of several providers, and none for all.
func (s *Settings) sharesServer(e Endpoint) bool {
	_, shared := s.sharedKeys[s.serverOf(e).Name]
	return shared && s.Keys[e.BaseURL].IsZero()
}

// listedKey returns the key for e beside that of the default model, and whether its server is known.
func (s *Settings) listedKey(e Endpoint) (lode.Secret, bool) {
	key, listed := s.Keys[e.BaseURL]
	if s.sharesServer(e) {
		p := s.serverOf(e)
		key = s.sharedKeys[p.Name]
		listed = listed || !key.IsZero() || p.KeyVariable == ""
	}
	return key, listed
}

// keyFor returns the operator's key for e. It is zero for a server of the
// operator's own that needs none, and for a cloud that finds its credentials itself.
func (s *Settings) keyFor(e Endpoint) (lode.Secret, error) {
	cloud := s.isCloud(e)
	key, known := s.Key, e.BaseURL == s.Endpoint.BaseURL && (!cloud || e.Provider == s.Endpoint.Provider)
	if s.sharesServer(e) && s.serverOf(e) != s.serverOf(s.Endpoint) {
		known = false
	}
	other, listed := s.listedKey(e)
	if cloud { // its credentials go to no server that only a request names
		listed = e.BaseURL == "" || e.BaseURL == s.stated.BaseURL
	}
	if listed && s.Local && (!known || key.IsZero()) {
		key, known = other, true
	}
	var fix string
	switch vendorURL, _ := catalog.Defaults(e.API); {
	case known && key.IsZero() && e.BaseURL == vendorURL && e.Provider+s.stated.API+catalog.Maker(e.Name) == "":
		fix = "set LODE_MODEL_PROVIDER to say who serves " + e.Name + ", or else LODE_MODEL_API_KEY"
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
	if variable := s.serverOf(e).KeyVariable; variable != "" && s.Local {
		return ", or " + variable
	}
	return ""
}
