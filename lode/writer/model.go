package writer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/scripted"
)

// A Cloud connects to a model with a cloud's own credentials, as the Connect of
// packages azure, bedrock and vertex does.
type Cloud func(ctx context.Context, name string, opts provider.Options) (provider.Model, error)

// modelOf chooses between the broker and the operator's key at each call, so
// missing credentials fail a run, and not the calls that need no model.
func (s *Settings) modelOf(env *lode.Env) func(context.Context) (provider.Model, error) {
	b := &bearer{settings: s, env: env, slot: ModelSlot}
	var (
		model    provider.Model // only one run at a time asks for it
		of       Endpoint
		brokered bool
	)
	return func(ctx context.Context) (provider.Model, error) {
		a, err := accessOf(env.State())
		e, viaBroker := a.Model.Endpoint, false
		if err != nil || !e.isSet() {
			return nil, err
		}
		if e.API != scriptedAPI {
			if viaBroker, err = b.brokered(ctx); err != nil {
				return nil, err
			}
		}
		if model != nil && of.equal(e) && brokered == viaBroker {
			return model, nil
		}
		if of, brokered = e, viaBroker; viaBroker {
			model, err = s.connectBroker(e, b)
		} else {
			model, err = s.connect(ctx, e)
		}
		if err != nil {
			model = nil
		}
		return model, err
	}
}

// modelInfo describes a session's model as far as a budget, a switch and a status need.
func (s *Settings) modelInfo(state lode.State) (provider.Info, bool) {
	a, _ := accessOf(state) // if it is damaged, the next run says so
	e := a.Model.Endpoint
	known := s.Catalog.Model(s.providerOf(e), e.Name)
	return provider.Info{API: e.API, Name: e.Name, Price: known.Price, ContextWindow: cmp.Or(e.ContextWindow, known.ContextWindow)}, e.isSet()
}

// CheckModel reports whether a session created with these request fields,
// which may be nil, would have a model and credentials for it. It sends nothing.
func (s Settings) CheckModel(request lode.Fields) error {
	if err := s.resolveDefault(); err != nil {
		return err
	}
	offered, err := offeredCredentials(lode.OnCreate, request)
	if err != nil {
		return err
	}
	vendor := offered[ModelSlot].Identity().Provider
	e, err := s.requestedEndpoint(request)
	if err == nil {
		e, err = s.endpointFor(e, vendor)
	}
	if err != nil || !e.isSet() {
		return err
	}
	return s.checkAccess(e, vendor != "")
}

// checkAccess reports whether e could be called, as far as that can be told without I/O.
func (s *Settings) checkAccess(e Endpoint, hasWarrant bool) (err error) {
	switch {
	case e.API == scriptedAPI:
	case hasWarrant || s.Credentials != nil && s.LiaisonURL != "":
		_, err = s.connectBroker(e, &bearer{settings: s, slot: ModelSlot})
	case s.isCloud(e):
		_, err = s.keyFor(e)
	default:
		_, err = s.connect(context.Background(), e)
	}
	return err
}

// checkSettings refuses the settings that e's model or format cannot take.
func (s *Settings) checkSettings(e Endpoint) error {
	if e.API == scriptedAPI || !e.isSet() {
		return nil
	}
	opts := s.modelOptions(e)
	opts.Key = lode.NewSecret("unsent")
	_, err := catalog.New(e.API, e.Name, opts)
	return err
}

func (s *Settings) checkCloud(e Endpoint) error {
	if s.isCloud(e) && s.Clouds[e.Provider] == nil {
		return fmt.Errorf("this program cannot reach %[1]s: put %[1]s.Connect in Settings.Clouds", e.Provider)
	}
	return nil
}

// DefaultModel returns the model of the sessions that name none, with the
// operator's own credentials.
func (s Settings) DefaultModel(ctx context.Context) (provider.Model, error) {
	if s.Model != nil {
		return s.Model, nil
	}
	if err := s.resolveDefault(); err != nil {
		return nil, err
	} else if !s.Endpoint.isSet() {
		return nil, s.noModel()
	}
	return s.connect(ctx, s.Endpoint)
}

func (s *Settings) isCloud(e Endpoint) bool {
	route, _ := s.Catalog.Lookup(e.Provider, e.Name)
	return route.Cloud
}

// modelOptions give the model no logger, since the engine logs its retries.
func (s *Settings) modelOptions(e Endpoint) provider.Options {
	listedBy := s.providerOf(e)
	return provider.Options{
		BaseURL: e.BaseURL, Provider: listedBy, Profile: s.Catalog.Profile(listedBy, e.Name),
		MaxTokens: e.MaxTokens, ContextWindow: e.ContextWindow,
		Reasoning: cmp.Or(e.Reasoning, s.Reasoning), Temperature: e.Temperature, ToolChoice: e.ToolChoice,
		HTTPClient: s.HTTPClient, Timeout: cmp.Or(s.ModelTimeout, 10*time.Minute), CallTimeout: s.ModelCallTimeout,
	}
}

func (s *Settings) connect(ctx context.Context, e Endpoint) (_ provider.Model, err error) {
	if e.API == scriptedAPI {
		return described{scripted.New(e.Script...), e, s.Catalog.Model("", e.Name).Price}, nil
	}
	opts := s.modelOptions(e)
	if opts.Key, err = s.keyFor(e); err != nil {
		return nil, err
	}
	if s.isCloud(e) {
		return s.Clouds[e.Provider](ctx, e.Name, opts)
	}
	return catalog.New(e.API, e.Name, opts)
}

func (s *Settings) connectBroker(e Endpoint, b *bearer) (_ provider.Model, err error) {
	opts := s.modelOptions(e)
	if opts.Broker, err = b.route(opts.Timeout, b.settings.CredentialsWait); err != nil {
		return nil, err
	}
	opts.Timeout += s.CredentialsWait // which is silent, and within an attempt
	if e.API == "pi" {                // the broker takes no level for it, and the operator's is only a default
		opts.Reasoning = e.Reasoning
	}
	return catalog.New(e.API, e.Name, opts)
}

// described gives the scripted model an endpoint's name and limits.
type described struct {
	provider.Model
	endpoint Endpoint
	price    *provider.Price
}

func (d described) Info() provider.Info {
	e := d.endpoint
	maxTokens, window := generalLimits(e.API)
	return provider.Info{API: e.API, Name: e.Name, MaxTokens: cmp.Or(e.MaxTokens, maxTokens), ContextWindow: cmp.Or(e.ContextWindow, window), Price: d.price}
}
