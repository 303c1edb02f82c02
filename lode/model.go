package lode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/provider"
)

// modelField is the member of a request that names a model, or describes one to a toolkit.
const modelField = "model"

// chooseModel takes a name that is in Config.Models, and returns the fields
// with which any other choice goes on to the toolkits.
func (e *Engine) chooseModel(t *transaction, name string, fields Fields) (Fields, error) {
	if name == "" {
		_ = fields.Decode(modelField, &name) // what is not a string is a toolkit's to read
	}
	toolkitChooses := slices.ContainsFunc(e.cfg.Toolkits, func(k Toolkit) bool { return k.Model != nil })
	switch _, named := e.cfg.Models[name]; {
	case named && name != t.Meta.Model && t.Meta.Running:
		return nil, conflictf("the model cannot be changed during a run")
	case named:
		t.Meta.Model = name
		return state.With(fields, modelField, nil, false), nil
	case name != "" && toolkitChooses:
		quoted, _ := json.Marshal(name)
		fields = state.With(fields, modelField, quoted, true)
	case name != "" && (fields[modelField] == nil || !e.toolkitsReadFields()):
		return nil, invalidf("there is no model %.64q; the models are: %s", name,
			cmp.Or(strings.Join(slices.Sorted(maps.Keys(e.cfg.Models)), ", "), "none"))
	}
	if toolkitChooses && fields[modelField] != nil && string(fields[modelField]) != "null" {
		t.Meta.Model = ""
	}
	return fields, nil
}

func (e *Engine) toolkitsReadFields() bool {
	return slices.ContainsFunc(e.cfg.Toolkits, func(k Toolkit) bool { return k.Apply != nil })
}

// modelInfo describes the model that a session's next run would use, if that
// can be told without opening its toolkits.
func (e *Engine) modelInfo(t *transaction) (provider.Info, bool) {
	if named, ok := e.cfg.Models[t.Meta.Model]; ok {
		return named.Info(), true
	}
	for _, toolkit := range slices.Backward(e.cfg.Toolkits) {
		if toolkit.Model != nil {
			if info, ok := toolkit.Model(t.state(toolkit.Name)); ok {
				return info, true
			}
		}
	}
	if e.cfg.Model == nil {
		return provider.Info{}, false
	}
	return e.cfg.Model.Info(), true
}

// model returns the model for the next call, inside the hooks. With preview,
// watchers see its replies as they are written.
func (r *run) model(ctx context.Context, preview bool) (provider.Model, error) {
	model, err := r.chosenModel(ctx)
	if err != nil {
		return nil, err
	}
	if discoverer, ok := model.(provider.Discoverer); ok {
		discoverer.Discover(ctx)
	}
	for _, hooks := range slices.Backward(r.dispatcher.hooks) {
		if hooks.Model != nil {
			model = hooks.Model(model)
		}
	}
	return sessionModel{budget.Keep(model, sessionLog{r.loadedSession}), r.loadedSession, preview}, nil
}

func (r *run) chosenModel(ctx context.Context) (provider.Model, error) {
	r.mu.Lock()
	cfg, name := &r.engine.cfg, r.Meta.Model
	r.mu.Unlock()
	if named, ok := cfg.Models[name]; ok {
		return named, nil
	} else if name != "" {
		return nil, fmt.Errorf("the session's model %q is no longer in Config.Models: give it another", name)
	}
	for _, kit := range slices.Backward(r.dispatcher.kits) {
		if kit.Model != nil {
			if own, err := kit.Model(ctx); err != nil || own != nil {
				return own, err
			}
		}
	}
	if cfg.Model == nil {
		return nil, errors.New("the session has no model: set Config.Model, or give it one through a toolkit")
	}
	return cfg.Model, nil
}
