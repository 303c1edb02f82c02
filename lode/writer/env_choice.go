package writer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider/catalog"
)

const strayKeyNote = "LODE_MODEL_API_KEY is set and nothing says which server it is for, so no key chooses a model: " +
	"set LODE_MODEL_PROVIDER or LODE_MODEL_NAME, or unset it"

// hasStrayKey reports whether the operator's key is for no known server.
func (s *Settings) hasStrayKey() bool {
	return !s.Key.IsZero() && !s.Endpoint.isSet() && s.stated.BaseURL == "" && s.Model == nil
}

// keyedProviders returns those that have a key in the environment.
func (s *Settings) keyedProviders(values map[string]string) []catalog.Provider {
	return slices.DeleteFunc(s.Catalog.Providers(), func(p catalog.Provider) bool { return strings.TrimSpace(values[p.KeyVariable]) == "" })
}

// speaks reports whether p serves a model in the API that is asked for, if one is.
func (s *Settings) speaks(p catalog.Provider, name string) bool {
	route, err := s.Catalog.Lookup(p.Name, name)
	return err == nil && (s.stated.API == "" || s.stated.API == route.API || vendorOf(s.stated.API) == p.Name)
}

// chooseByKey returns the default model of the first provider that has a key in
// the environment. With LODE_MODEL_API_KEY and no base URL there is none: that
// key may be any provider's, so it can be neither sent nor passed over.
func (s *Settings) chooseByKey(values map[string]string) Endpoint {
	if s.LiaisonURL != "" || !s.Key.IsZero() && s.stated.BaseURL == "" {
		return Endpoint{}
	}
	for _, p := range s.keyedProviders(values) {
		if p.Default != "" && s.speaks(p, p.Default) {
			s.chosenBy = p.KeyVariable
			return Endpoint{Provider: p.Name, API: s.stated.API, Name: p.Default}
		}
	}
	return Endpoint{}
}

// placeName says who serves LODE_MODEL_NAME, where LODE_MODEL_PROVIDER does not.
func (s *Settings) placeName(e Endpoint, values map[string]string) (Endpoint, error) {
	asWritten, maker := e, catalog.Maker(e.Name)
	if strings.Contains(e.Name, "/") { // its maker would not know it in this form
		maker = ""
	}
	if e.BaseURL != "" || maker == "" {
		asWritten.API = cmp.Or(e.API, "anthropic")
	}
	if e.BaseURL != "" || s.LiaisonURL != "" || e.API == scriptedAPI || s.hasGateway(vendorOf(e.API)) {
		return asWritten, nil
	}

	keyed := s.keyedProviders(values)
	hasKey := func(name string) bool { return slices.Contains(keyed, s.provider(name)) }
	prefix, rest := s.Catalog.Split(e.Name)
	if e.API != "" && prefix != vendorOf(e.API) && (!s.Key.IsZero() || !s.speaks(s.provider(prefix), rest)) {
		prefix = "" // the name and the key are for the API's own vendor
	}
	split := Endpoint{Provider: prefix, API: e.API, Name: rest}
	lister := slices.IndexFunc(keyed, func(p catalog.Provider) bool { return s.Catalog.Lists(p.Name, e.Name) && s.speaks(p, e.Name) })
	anyGateway := slices.ContainsFunc(s.Catalog.Providers(), func(p catalog.Provider) bool { return s.hasGateway(p.Name) })
	switch {
	case hasKey(maker):
		return asWritten, nil
	case hasKey(prefix) && s.Catalog.Lists(prefix, rest):
		return split, nil
	case lister >= 0 && s.Key.IsZero() && !anyGateway: // which may be meant to serve it
		s.chosenBy = keyed[lister].KeyVariable
		return Endpoint{Provider: keyed[lister].Name, API: e.API, Name: e.Name}, nil
	case prefix != "" && (s.Key.IsZero() || s.Catalog.Lists(prefix, rest)):
		return split, nil
	case prefix == "" && (maker != "" || e.API != "" || !s.Key.IsZero() || len(keyed) == 0): // no key that was only found goes astray
		return asWritten, nil
	}
	return e, fmt.Errorf("it is not known who serves LODE_MODEL_NAME, %.64q: set LODE_MODEL_PROVIDER, or LODE_MODEL_BASE_URL and LODE_MODEL_API", e.Name)
}
