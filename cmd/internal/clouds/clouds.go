// Package clouds gives both programs the providers that have credentials of their own kind.
package clouds

import (
	"context"

	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/azure"
	"github.com/lode-agent/lode/provider/bedrock"
	"github.com/lode-agent/lode/provider/vertex"
)

// All returns the value of [writer.Settings.Clouds].
func All() map[string]writer.Cloud {
	return map[string]writer.Cloud{
		"azure":  azure.Connect,
		"vertex": vertex.Connect,
		"bedrock": func(ctx context.Context, name string, opts provider.Options) (provider.Model, error) {
			opts.HTTPClient = nil // AWS_CA_BUNDLE applies only to the SDK's own
			return bedrock.Connect(ctx, name, opts)
		},
	}
}
