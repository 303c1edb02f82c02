//go:build realmodel

package realmodel

import (
	"errors"
	"strings"
	"testing"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
)

func question(text string) *provider.Request {
	return &provider.Request{System: "Be brief.", MaxTokens: 64, Messages: []*provider.Message{{Role: provider.RoleUser, Text: text}}}
}

// chooseTool goes against what the model would do, which is to call weather.
func chooseTool(t *testing.T, model provider.Model, s server) {
	req := question("What is the weather in Paris?")
	schema := []byte(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`)
	req.Tools = []provider.Tool{
		{Name: "weather", Description: "Get the weather in a city.", Schema: schema},
		{Name: "forecast", Description: "Get tomorrow's weather in a city.", Schema: schema},
	}
	for choice, want := range map[provider.ToolChoice]string{
		provider.ToolsAuto: "weather", provider.ToolsNone: "", provider.MustCall("forecast"): "forecast",
	} {
		req.ToolChoice = choice
		reply, err := provider.Complete(t.Context(), model, req, nil)
		if choice.Tool() != "" && !s.forcesTools {
			wantKind(t, err, provider.BadRequest)
			continue
		}
		var called []string
		for _, call := range must(reply, err)(t).Calls {
			called = append(called, call.Name)
		}
		if strings.Join(called, " ") != want {
			t.Errorf("with the choice %s the model called %q, want %q", choice, called, want)
		}
	}
}

func cutOff(t *testing.T, model provider.Model) {
	req := question("What is the capital of France? Answer with a sentence.")
	req.MaxTokens = 4
	if reply := must(provider.Complete(t.Context(), model, req, nil))(t); !reply.CutOff() || reply.Usage.Output != 4 {
		t.Errorf("got %+v, want it cut off after 4 tokens", reply)
	}
}

func overflow(t *testing.T, api string, s server) {
	model := must(catalog.New(api, s.smallModel, provider.Options{BaseURL: s.baseURL}))(t)
	model.(provider.Discoverer).Discover(t.Context())
	req := question(strings.Repeat("word ", model.Info().ContextWindow+100))
	req.MaxTokens = 1
	_, err := provider.Complete(t.Context(), model, req, nil)
	wantKind(t, err, provider.ContextFull)
}

func wantKind(t *testing.T, err error, kind provider.ErrorKind) {
	t.Helper()
	if e, ok := errors.AsType[*provider.Error](err); !ok || e.Kind != kind {
		t.Errorf("got the error %v, want %q", err, kind)
	}
}
