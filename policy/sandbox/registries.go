package sandbox

import "github.com/lode-agent/lode/policy/egress"

// registries returns the registries that the user's toolchains are configured with.
func (r *Runner) registries() []egress.Target { return nil }
