package writer

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/scripted"
)

// modelOf chooses between the broker and the operator's key at each call, so
// missing credentials fail a run, and not the calls that need no model.
func (s *Settings) modelOf(env *lode.Env, e Endpoint) func(context.Context) (provider.Model, error) {
	b := &bearer{settings: s, env: env, slot: ModelSlot}
	direct := sync.OnceValues(func() (provider.Model, error) { return s.connect(e) })
	brokered := sync.OnceValues(func() (provider.Model, error) { return s.connectBroker(e, b) })
	return func(ctx context.Context) (provider.Model, error) {
		if e.API == scriptedAPI {
			return direct()
		}
		switch viaBroker, err := b.brokered(ctx); {
		case err != nil:
			return nil, err
		case viaBroker:
			return brokered()
		default:
			return direct()
		}
	}
}

// endpointFor returns the endpoint of a new session, which is not set if the
// session is to use s.Model. Vendor is the provider of its model credentials.
func (s *Settings) endpointFor(request lode.Fields, vendor string) (Endpoint, error) {
	e, err := requestedEndpoint(request)
	switch {
	case err != nil:
		return e, err
	case vendor != "":
		route, err := catalog.Lookup(vendor, cmp.Or(e.Name, s.Endpoint.Name))
		if err != nil {
			return e, fmt.Errorf("model credentials: %w", err)
		}
		e.API, e.BaseURL = cmp.Or(e.API, route.API), cmp.Or(e.BaseURL, route.BaseURL)
	case !e.isSet() && s.Model != nil:
		return Endpoint{}, nil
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
	offered, err := offeredCredentials(lode.OnCreate, request)
	if err != nil {
		return err
	}
	vendor := offered[ModelSlot].Identity().Provider
	switch e, err := s.endpointFor(request, vendor); {
	case err != nil || !e.isSet():
		return err
	case vendor != "" || s.Credentials != nil && s.LiaisonURL != "":
		_, err = s.connectBroker(e, &bearer{settings: &s, slot: ModelSlot})
		return err
	default:
		_, err = s.connect(e)
		return err
	}
}

// modelOptions give the model no logger, since the engine logs its retries.
func (s *Settings) modelOptions(e Endpoint) provider.Options {
	return provider.Options{
		MaxTokens: e.MaxTokens, ContextWindow: e.ContextWindow, Reasoning: s.Reasoning,
		HTTPClient: s.HTTPClient, Timeout: cmp.Or(s.ModelTimeout, 10*time.Minute),
	}
}

func (s *Settings) connect(e Endpoint) (_ provider.Model, err error) {
	if e.API == scriptedAPI {
		return described{scripted.New(e.Script...), e}, nil
	}
	opts := s.modelOptions(e)
	opts.BaseURL = e.BaseURL
	if opts.Key, err = s.keyFor(e); err != nil {
		return nil, err
	}
	return catalog.New(e.API, e.Name, opts)
}

func (s *Settings) connectBroker(e Endpoint, b *bearer) (_ provider.Model, err error) {
	opts := s.modelOptions(e)
	if opts.Broker, err = b.route(opts.Timeout); err != nil {
		return nil, err
	}
	opts.Timeout += s.CredentialsWait // which is silent, and within an attempt
	return catalog.New(e.API, e.Name, opts)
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
