package writer

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/openai"
	"github.com/lode-agent/lode/provider/scripted"
)

// A format is a wire format and its own vendor's defaults.
type format struct {
	baseURL       string
	contextWindow int
	open          func(name string, opts openai.Options) (provider.Model, error)
}

var formats = map[string]format{
	"anthropic": {"https://api.anthropic.com/v1", 200_000, func(name string, opts openai.Options) (provider.Model, error) {
		return anthropic.New(name, opts)
	}},
	"openai": {"https://api.openai.com/v1", 128_000, func(name string, opts openai.Options) (provider.Model, error) {
		return openai.New(name, opts)
	}},
}

func apiNames() string { return strings.Join(slices.Sorted(maps.Keys(formats)), ", ") }

// modelToolkit owns the request field "model". Its saved state is the
// session's Endpoint, or nothing if the session uses Settings.Model.
func modelToolkit(s *Settings) lode.Toolkit {
	return lode.Toolkit{
		Name: "model",
		Apply: func(state lode.State, req lode.Request) (lode.State, error) {
			if req.Occasion != lode.OnCreate {
				return state, nil
			}
			e, err := s.endpointFor(req.Fields)
			if err == nil && e.isSet() {
				state.Saved, err = json.Marshal(e)
			}
			return state, err
		},
		Status: func(state lode.State) lode.Fields {
			e, _ := savedEndpoint(state) // if it is damaged, the next run says so
			if !e.isSet() && s.Model != nil {
				e.API, e.Name = s.Model.Info().API, s.Model.Info().Name
			}
			shown, _ := json.Marshal(Endpoint{API: e.API, Name: e.Name, BaseURL: e.BaseURL})
			return lode.Fields{"model": shown}
		},
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			e, err := savedEndpoint(env.State())
			if err != nil || !e.isSet() {
				return nil, err
			}
			// A missing key fails a run, not the calls that need no model.
			model, err := s.connect(e)
			return &lode.Kit{Model: func(context.Context) (provider.Model, error) { return model, err }}, nil
		},
	}
}

func savedEndpoint(state lode.State) (e Endpoint, err error) {
	if state.Saved != nil {
		err = json.Unmarshal(state.Saved, &e)
	}
	return e, err
}

// endpointFor returns the endpoint of a new session, which is not set if the
// session is to use s.Model.
func (s *Settings) endpointFor(request lode.Fields) (Endpoint, error) {
	e, err := requestedEndpoint(request)
	if err != nil || !e.isSet() && s.Model != nil {
		return Endpoint{}, err
	}
	return e.resolve(s.Endpoint, s.Local)
}

// CheckModel reports whether a session created with these request fields,
// which may be nil, would have a model and credentials for it. It sends nothing.
func (s Settings) CheckModel(request lode.Fields) (err error) {
	if s.Endpoint.isSet() {
		if s.Endpoint, err = s.Endpoint.resolve(Endpoint{}, true); err != nil {
			return err
		}
	}
	e, err := s.endpointFor(request)
	if err == nil && e.isSet() {
		_, err = s.connect(e)
	}
	return err
}

// connect gives the model no logger, since the engine logs its retries.
func (s *Settings) connect(e Endpoint) (provider.Model, error) {
	format, known := formats[e.API]
	switch {
	case e.API == scriptedAPI:
		return described{scripted.New(e.Script...), e}, nil
	case !known:
		return nil, fmt.Errorf("this version of lode does not speak the API %q", e.API)
	case e.BaseURL != s.Endpoint.BaseURL:
		return nil, fmt.Errorf("no model credentials for %s: set LODE_MODEL_NAME, LODE_MODEL_BASE_URL and LODE_MODEL_API_KEY for it", e.BaseURL)
	case s.Key.IsZero() && e.BaseURL == format.baseURL:
		return nil, fmt.Errorf("no model credentials for %s: set LODE_MODEL_API_KEY", e.BaseURL)
	}
	return format.open(e.Name, openai.Options{
		Key: s.Key, BaseURL: e.BaseURL, MaxTokens: e.MaxTokens, ContextWindow: e.ContextWindow,
		HTTPClient: s.HTTPClient, Timeout: s.ModelTimeout,
	})
}

// described gives the scripted model an endpoint's name and limits.
type described struct {
	provider.Model
	endpoint Endpoint
}

func (d described) Info() provider.Info {
	e := d.endpoint
	return provider.Info{API: e.API, Name: e.Name, MaxTokens: e.MaxTokens, ContextWindow: e.ContextWindow}
}
