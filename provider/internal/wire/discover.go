package wire

import "context"

// discovery is what a model has learnt from its server.
type discovery struct{}

// Discover implements [provider.Discoverer].
func (m *Model) Discover(context.Context) {}
