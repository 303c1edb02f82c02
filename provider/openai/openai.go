// Package openai speaks Chat Completions, the API of OpenAI and of the many
// servers that follow it, such as llama.cpp, Ollama, vLLM and OpenRouter.
package openai

import (
	"context"
	"iter"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/routing"
	"github.com/lode-agent/lode/provider/internal/wire"
)

const api = routing.OpenAI

// Options are a model's settings. Every format has the same ones.
type Options = provider.Options

// A Model is a model behind a Chat Completions server. It is safe for concurrent use.
type Model struct {
	wire *wire.Model
}

// New returns the model with this name. It checks opts, but sends nothing.
func New(name string, opts Options) (*Model, error) {
	model, err := wire.New(wire.Format{
		API:      api,
		Endpoint: wire.Endpoint{Path: "chat/completions", KeyHeader: "Authorization", KeyPrefix: "Bearer "},
		Codec:    func(target wire.Target) wire.Codec { return codec{target, target.Family()} },
	}, name, opts)
	if err != nil {
		return nil, err
	}
	return &Model{model}, nil
}

// Info implements [provider.Model].
func (m *Model) Info() provider.Info { return m.wire.Info() }

// Discover implements [provider.Discoverer].
func (m *Model) Discover(ctx context.Context) { m.wire.Discover(ctx) }

// Spools implements [provider.Spooler].
func (m *Model) Spools(outer provider.Model) bool { return outer == m }

// Stream implements [provider.Model]. A failed call yields a [*provider.Error],
// and a cancelled one the context's error.
func (m *Model) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return m.wire.Stream(ctx, req)
}
