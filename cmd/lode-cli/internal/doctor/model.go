package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/cmd/internal/clouds"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/provider"
)

// Model says how to examine the model.
type Model struct {
	Name string // as provider/name; empty for the default
	Call bool   // whether to send it a request
}

// WithoutModels returns environ for work that calls no model, and that a fault in a model's settings must not stop.
func WithoutModels(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "LODE_MODEL") || strings.HasSuffix(name, "_BASE_URL") || strings.HasSuffix(name, "_API_KEY")
	})
}

func (m Model) examine(ctx context.Context, environ []string) (string, error) {
	settings, _, err := writer.FromEnv(ctx, environ)
	if settings.Local, settings.Clouds = true, clouds.All(); err == nil && m.Name != "" {
		err = settings.UseModel(m.Name, environ)
	}
	if err != nil {
		return "", err
	}
	e := settings.Endpoint
	if e.Name == "" && !m.Call {
		for _, key := range settings.Keys {
			if !key.IsZero() {
				return "there is a key and no default model: give --model PROVIDER/NAME, or set LODE_MODEL_NAME", nil
			}
		}
	}
	if err := settings.CheckModel(nil); err != nil {
		return "", err
	}
	credentials := "no key"
	if !settings.Key.IsZero() || !settings.Keys[e.BaseURL].IsZero() {
		credentials = "a key"
	} else if settings.Clouds[e.Provider] != nil {
		credentials = "the cloud's credentials"
	}
	detail := fmt.Sprintf("%s (%s) at %s, with %s", e.Name, e.API, cmp.Or(e.BaseURL, e.Provider), credentials)
	outcome := "not tried (--call does)"
	if m.Call {
		if outcome, err = call(ctx, settings); err != nil {
			return "", fmt.Errorf("%s: %w", detail, err)
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%s, %s; %s", detail, outcome, settings.ModelNote()), "; "), nil
}

// call sends one request. Any reply will do, even one that is cut off while reasoning.
func call(ctx context.Context, settings writer.Settings) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*time.Minute, errors.New("no reply came in two minutes"))
	defer cancel()
	model, err := settings.DefaultModel(ctx)
	if err != nil {
		return "", err
	}
	if discoverer, ok := model.(provider.Discoverer); ok {
		discoverer.Discover(ctx)
	}
	ask := &provider.Request{MaxTokens: 256, Messages: []*provider.Message{{Role: provider.RoleUser, Text: "Reply with the word: ready"}}}
	for delta, err := range model.Stream(ctx, ask) {
		switch info := model.Info(); {
		case err != nil:
			return "", cmp.Or(context.Cause(ctx), err)
		case delta.Retry != nil:
			return "", delta.Retry.Cause
		case delta.Reply != nil:
			return fmt.Sprintf("answered, using %d tokens; its window is %d", delta.Reply.Usage.Total(), info.ContextWindow), nil
		}
	}
	return "", errors.New("the model gave no reply")
}
