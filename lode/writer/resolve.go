package writer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider/catalog"
)

func (s *Settings) noModel() error {
	if s.hasStrayKey() {
		return errors.New("no model is set: " + strayKeyNote)
	}
	return errors.New("no model is set: set a provider's key, such as ANTHROPIC_API_KEY, " +
		"or LODE_MODEL_NAME and LODE_MODEL_API_KEY, or name one in the request's model field")
}

// resolveDefault completes and checks the operator's default, if there is one.
func (s *Settings) resolveDefault() (err error) {
	if s.Endpoint.isSet() {
		s.Endpoint, err = s.resolve(s.Endpoint, Endpoint{}, true)
	}
	return err
}

// endpointFor returns the endpoint of a new session, which is not set if the
// session is to use s.Model. Vendor is the provider of its model credentials.
func (s *Settings) endpointFor(e Endpoint, vendor string) (Endpoint, error) {
	base := s.Endpoint
	switch {
	case vendor == "" && !e.isSet() && s.Model != nil:
		if !e.equal(Endpoint{}) {
			return e, errors.New("the host's own model cannot be adjusted: name a model, or leave the model field out")
		}
		return e, nil
	case s.chosenBy != "" && e.API+e.BaseURL != "": // a key that was only found says nothing of other servers
		base = Endpoint{}
	}
	return s.resolveFor(vendor, e.tunedLike(base), base)
}

// switchedEndpoint returns the endpoint of a session that has current, and asks for e.
func (s *Settings) switchedEndpoint(e, current Endpoint, vendor string) (Endpoint, error) {
	if !current.isSet() || e.Provider != "" || e.API != "" && e.API != current.API {
		return s.endpointFor(e, vendor)
	}
	if maker := catalog.Maker(e.Name); vendor+e.API+e.BaseURL == "" && maker != "" && s.atOtherMaker(current, maker) {
		return e, fmt.Errorf("%.64q is no model of %s, and a name alone stays on the session's server: write %s/NAME to leave it",
			e.Name, s.serverOf(current).Name, maker)
	}
	if cmp.Or(e.Name, current.Name) == current.Name && cmp.Or(e.BaseURL, current.BaseURL) == current.BaseURL {
		e = e.tunedLike(current)
	}
	return s.resolveFor(vendor, e, current)
}

// resolveFor lets the provider of a session's credentials decide the route, as the broker will.
func (s *Settings) resolveFor(vendor string, e, base Endpoint) (Endpoint, error) {
	if vendor != "" {
		route, err := catalog.Lookup(vendor, cmp.Or(e.Name, base.Name))
		switch {
		case err != nil:
			return e, fmt.Errorf("model credentials: %w", err)
		case !route.Brokered:
			return e, fmt.Errorf("model credentials: the broker has no provider %q", vendor)
		case e.Provider != "" && e.Provider != vendor:
			return e, fmt.Errorf("the model is one of %s, and the session's credentials are for %s", e.Provider, vendor)
		}
		e.Provider, e.API, e.BaseURL = "", cmp.Or(e.API, route.API), cmp.Or(e.BaseURL, route.BaseURL)
	}
	e, err := s.resolve(e, base, s.Local)
	if err != nil {
		return e, err
	}
	return e, s.checkSettings(e)
}

// resolve completes e from base and the operator's settings, and checks it.
func (s *Settings) resolve(e, base Endpoint, local bool) (_ Endpoint, err error) {
	e = e.tunedLike(s.stated)
	switch {
	case e.Provider != "":
		e, err = s.atProvider(e)
	case cmp.Or(e.API, base.API) == scriptedAPI:
		e, err = asScripted(e, base, local)
	default:
		e, err = s.besideBase(e, base)
	}
	if err != nil {
		return e, err
	}
	if e.API != scriptedAPI {
		if e.Script = nil; !slices.Contains(catalog.APIs(), e.API) {
			return e, fmt.Errorf("model.api is %q, and must be one of %s", e.API, strings.Join(catalog.APIs(), ", "))
		}
	}
	// The operator's own servers may speak plain HTTP.
	return e, e.check(local || e.BaseURL == base.BaseURL || e.BaseURL == s.ownServer().BaseURL)
}

// ownServer returns the API and base URL of the server to which the operator
// has sent models' requests in place of their providers', or zero.
func (s *Settings) ownServer() Endpoint {
	switch e := s.Endpoint; {
	case s.stated.BaseURL != "":
		return Endpoint{API: s.stated.API, BaseURL: s.stated.BaseURL}
	case e.BaseURL != "" && e.API != scriptedAPI && s.providerAt(e.BaseURL).Name == "":
		return Endpoint{API: e.API, BaseURL: e.BaseURL}
	default:
		return Endpoint{}
	}
}

// atProvider completes an endpoint that names its provider. Where the operator
// has a server of their own, that stands in for every provider's.
func (s *Settings) atProvider(e Endpoint) (Endpoint, error) {
	if e.Name = cmp.Or(e.Name, s.provider(e.Provider).Default); e.Name == "" {
		return e, fmt.Errorf("model.name is missing, and the provider %.64q has no default model", e.Provider)
	}
	route, err := s.Catalog.Lookup(e.Provider, e.Name)
	if err != nil {
		return e, err
	}
	if own := s.ownServer(); e.BaseURL == "" && own.BaseURL != "" {
		e.API, e.BaseURL = cmp.Or(e.API, own.API), own.BaseURL
	}
	if vendorOf(s.stated.API) == e.Provider {
		e.API = cmp.Or(e.API, s.stated.API)
	}
	switch e.API, e.BaseURL = cmp.Or(e.API, route.API), cmp.Or(e.BaseURL, route.BaseURL); {
	case e.API == scriptedAPI || route.Cloud && e.API != route.API:
		return e, fmt.Errorf("model.api is %q, and %s serves %s in the API %q", e.API, e.Provider, e.Name, route.API)
	case e.BaseURL == "" && !route.Cloud:
		return e, fmt.Errorf("the server of %s is not known: set LODE_MODEL_BASE_URL, and LODE_MODEL_API_KEY if it needs a key", e.Provider)
	}
	return e, nil
}

// besideBase completes an endpoint that names no provider. It is on the server of
// base, unless that is one maker's and the model is another's.
func (s *Settings) besideBase(e, base Endpoint) (Endpoint, error) {
	e.Name = cmp.Or(e.Name, base.Name)
	own, maker := s.ownServer(), catalog.Maker(e.Name)
	unplaced := e.API+e.BaseURL+own.BaseURL == ""
	moves := unplaced && maker != "" && (!base.isSet() || s.atOtherMaker(base, maker))
	atMaker := unplaced && e.Name != base.Name && s.isAtItsMaker(base) && !s.hasGateway(catalog.Maker(base.Name))
	if prefix, _, ok := strings.Cut(e.Name, "/"); ok && (moves || atMaker) { // no maker's own names have a slash
		return e, fmt.Errorf("%.64q is no name at a model's maker: if %.64q is meant as its provider, see lode-cli models --providers, and write provider/name or model.provider",
			e.Name, prefix)
	}
	if moves {
		route, err := s.Catalog.Lookup(maker, e.Name)
		e.API, e.BaseURL = route.API, route.BaseURL
		return e, err
	}
	if e.BaseURL == "" && base.Provider != "" && cmp.Or(e.API, base.API) == base.API {
		e.Provider, e.BaseURL = base.Provider, base.BaseURL
		if e.Name == base.Name {
			e.API = base.API
		} else if base.BaseURL == own.BaseURL {
			e.API = cmp.Or(e.API, own.API)
		}
		return s.atProvider(e)
	}
	if e.API = cmp.Or(e.API, base.API, own.API); e.API == "" {
		return e, s.noModel()
	}
	if base.API == scriptedAPI {
		base.BaseURL = ""
	}
	e.BaseURL = cmp.Or(e.BaseURL, base.BaseURL, own.BaseURL, s.vendorURL(e.API))
	return e, nil
}

func (s *Settings) atOtherMaker(base Endpoint, maker string) bool {
	return s.isAtItsMaker(base) && catalog.Maker(base.Name) != maker
}

func (s *Settings) isAtItsMaker(e Endpoint) bool {
	at := s.serverOf(e).Name
	return at != "" && at == catalog.Maker(e.Name)
}

func asScripted(e, base Endpoint, local bool) (Endpoint, error) {
	if !local {
		return e, errors.New("the scripted model is for local mode only")
	}
	if base.API != scriptedAPI {
		base = Endpoint{}
	}
	e.API, e.Name, e.BaseURL = scriptedAPI, cmp.Or(e.Name, base.Name, scriptedAPI), cmp.Or(e.BaseURL, base.BaseURL, "http://scripted")
	if e.Script == nil {
		e.Script = base.Script
	}
	return e, nil
}

// vendorURL returns the server of an API's maker, as the operator's catalog has it.
func (s *Settings) vendorURL(api string) string {
	builtIn, _ := catalog.Defaults(api)
	return cmp.Or(s.provider(vendorOf(api)).BaseURL, builtIn)
}

// vendorOf returns the provider that made an API, or "".
func vendorOf(api string) string {
	builtIn, _ := catalog.Defaults(api)
	return new(Settings).providerAt(builtIn).Name
}

// hasGateway reports whether the operator has moved a built-in provider's server.
func (s *Settings) hasGateway(provider string) bool {
	builtIn := new(Settings).provider(provider)
	return builtIn.Name != "" && builtIn.BaseURL != s.provider(provider).BaseURL
}

// serverOf returns the provider whose server e is at, or zero. Several may share a gateway.
func (s *Settings) serverOf(e Endpoint) catalog.Provider {
	for _, name := range []string{e.Provider, vendorOf(e.API)} {
		if p := s.provider(name); p.BaseURL == e.BaseURL && e.BaseURL != "" {
			return p
		}
	}
	return s.providerAt(e.BaseURL)
}

func (s *Settings) provider(name string) catalog.Provider {
	return s.findProvider(func(p catalog.Provider) bool { return p.Name == name })
}

func (s *Settings) providerAt(baseURL string) catalog.Provider {
	return s.findProvider(func(p catalog.Provider) bool { return p.BaseURL == baseURL && baseURL != "" })
}

func (s *Settings) findProvider(match func(catalog.Provider) bool) catalog.Provider {
	all := s.Catalog.Providers()
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return catalog.Provider{}
}

// providerOf returns the name under which the catalog has e's model, or "".
func (s *Settings) providerOf(e Endpoint) string {
	return cmp.Or(e.Provider, s.serverOf(e).Name)
}
