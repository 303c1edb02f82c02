package writer

import (
	"cmp"
	"encoding/json"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider/catalog"
)

// launches returns what a retry is compared by. That has the model as it was
// asked for, since the catalog and the default may have changed in between.
func (s *Settings) launches(created lode.State, fields lode.Fields) ([]json.RawMessage, error) {
	a, err := accessOf(created)
	if err != nil {
		return nil, err
	}
	asked, err := askedEndpoint(fields)
	if err != nil {
		return nil, err
	}
	a.Model = storedEndpoint{}
	current, err := wire.Marshal(struct {
		Asked  Endpoint `json:"asked"`
		Access access   `json:"access"`
	}{asked, a})
	if err != nil {
		return nil, err
	}

	// Earlier sessions have it completed from the default of their time, which
	// was none, the variables as they were read then, or the host's own.
	forms, fromEnv := []json.RawMessage{current}, s.stated
	fromEnv.API = cmp.Or(fromEnv.API, "anthropic")
	for _, base := range []Endpoint{{}, fromEnv, s.Endpoint} {
		e := completedWithoutCatalog(asked, completedWithoutCatalog(base, Endpoint{}, ""), a.Identities[ModelSlot].Provider)
		if asked.isSet() && !e.isSet() {
			continue
		}
		a.Model = storedLimits{Endpoint: e}.decode()
		form, err := wire.Marshal(a)
		if err != nil {
			return nil, err
		}
		forms = append(forms, form)
	}
	return forms, nil
}

// completedWithoutCatalog completes e as lode did before it had a catalog of
// models. Stored digests depend on it, so it must not change.
func completedWithoutCatalog(e, base Endpoint, vendor string) Endpoint {
	if route, err := catalog.Lookup(vendor, cmp.Or(e.Name, base.Name)); err == nil {
		e.API, e.BaseURL = cmp.Or(e.API, route.API), cmp.Or(e.BaseURL, route.BaseURL)
	}
	switch e.API = cmp.Or(e.API, base.API); e.API {
	case "":
		return Endpoint{}
	case scriptedAPI:
		e, _ = asScripted(e, base, true)
	default:
		vendorURL, _ := catalog.Defaults(e.API)
		e.Name, e.BaseURL, e.Script = cmp.Or(e.Name, base.Name), cmp.Or(e.BaseURL, base.BaseURL, vendorURL), nil
	}
	maxTokens, window := generalLimits(e.API)
	return Endpoint{
		API: e.API, Name: e.Name, BaseURL: e.BaseURL, Script: e.Script,
		MaxTokens: cmp.Or(e.MaxTokens, base.MaxTokens, maxTokens), ContextWindow: cmp.Or(e.ContextWindow, base.ContextWindow, window),
	}
}
