//go:build realmodel

package realmodel

import (
	"context"
	"iter"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
)

func TestLlamaCpp(t *testing.T) { testServer(t, startLlamaCpp(t)) }

func TestOllama(t *testing.T) { testServer(t, startOllama(t)) }

func testServer(t *testing.T, s server) {
	t.Run("publish", func(t *testing.T) { publish(t, s) }) // first, while Ollama has yet to load the model
	for _, api := range []string{"anthropic", "openai", "responses"} {
		t.Run(api, func(t *testing.T) {
			// In two of the APIs, Ollama puts 1 in place of the model's own temperature.
			model := must(catalog.New(api, modelName, provider.Options{BaseURL: s.baseURL, Temperature: new(0.0)}))(t)
			model.(provider.Discoverer).Discover(t.Context())
			if got := model.Info().ContextWindow; got != s.window {
				t.Errorf("the window is %d, want %d", got, s.window)
			}
			t.Run("conversation", func(t *testing.T) { converse(t, model) })
			t.Run("tool call", func(t *testing.T) { callTool(t, model) })
			t.Run("tool choice", func(t *testing.T) { chooseTool(t, model, s) })
			t.Run("cut off", func(t *testing.T) { cutOff(t, model) })
			t.Run("full context", func(t *testing.T) { overflow(t, api, s) })
		})
	}
}

func converse(t *testing.T, model provider.Model) {
	heard := &listener{Model: model}
	session := open(t, lode.Config{Model: heard}, lode.Allow())
	// The second question makes sense only if the first turn is sent again.
	for _, turn := range [][2]string{{"What is the capital of France?", "Paris"}, {"And of Italy?", "Rome"}} {
		heard.pieces = nil
		result := run(t, session, turn[0])
		if !strings.Contains(result.Text, turn[1]) {
			t.Errorf("the answer does not have %q", turn[1])
		}
		if len(heard.pieces) < 2 || strings.Join(heard.pieces, "") != result.Text {
			t.Errorf("the answer was streamed as %q", heard.pieces)
		}
	}
}

func callTool(t *testing.T, model provider.Model) {
	type args struct {
		City string `json:"city" validate:"required"`
	}
	var asked []string
	weather := lode.NewTool("weather", "Get the weather in a city.", func(_ context.Context, in args) (string, error) {
		asked = append(asked, in.City)
		return "17 degrees", nil
	})
	session := open(t, lode.Config{Model: model, Tools: []lode.Tool{weather}}, lode.Allow("weather"))
	result := run(t, session, "What is the weather in Paris?")
	if len(asked) == 0 || asked[0] != "Paris" || !strings.Contains(result.Text, "17") {
		t.Errorf("the tool was asked about %q; want Paris, and its 17 degrees in the answer", asked)
	}
}

func open(t *testing.T, config lode.Config, allow lode.Allowlist) *lode.Session {
	t.Helper()
	config.Instructions = "Answer in one short sentence."
	config.Limits.Steps = 3
	engine := must(lode.Open(t.Context(), config))(t)
	t.Cleanup(func() { _ = engine.Close() })
	return must(engine.Create(t.Context(), lode.Spec{Allow: allow}))(t)
}

func run(t *testing.T, session *lode.Session, question string) lode.Result {
	t.Helper()
	result := must(session.Run(t.Context(), question))(t)
	t.Logf("%q: %q, %d steps, %+v", question, result.Text, result.Steps, result.Usage)
	if result.Reason != lode.EventFinished || result.Usage.Input == 0 || result.Usage.Output == 0 {
		t.Fatalf("the run ended with %s %s; want it finished, with tokens counted", result.Reason, result.Detail)
	}
	return result
}

// A listener keeps the pieces of text that a model streams.
type listener struct {
	provider.Model
	pieces []string
}

func (l *listener) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		for delta, err := range l.Model.Stream(ctx, req) {
			if delta.Text != "" {
				l.pieces = append(l.pieces, delta.Text)
			}
			if !yield(delta, err) {
				return
			}
		}
	}
}
