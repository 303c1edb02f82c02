package lode

import (
	"context"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// These names spare a first program three imports.
type (
	// A Tool is a function that a model may call.
	Tool = tool.Tool
	// A ToolResult is what a call of a tool gives the model.
	ToolResult = tool.Result
	// An Allowlist names tools. Its zero value allows them all.
	Allowlist = policy.Allowlist
	// A Secret is a key or token that is never printed or stored.
	Secret = policy.Secret
	// An Image is a picture in a message or a result.
	Image = provider.Image
	// A Source is a directory on a branch of a git repository.
	Source = repo.Source
)

// NewTool makes a tool of fn, with a schema and checks taken from the struct
// type In. See [tool.New].
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	return tool.New(name, description, fn)
}

// Allow returns the list of exactly these tools. Allow() allows none.
func Allow(names ...string) Allowlist { return policy.Allow(names...) }

// NewSecret wraps a key or token.
func NewSecret(value string) Secret { return policy.NewSecret(value) }
