package lode

import (
	"maps"
	"slices"
)

// Choices are what a new session can be given, for a form to offer. See also [Engine.Tools].
type Choices struct {
	// Agents starts with the default.
	Agents []string
	// Models are values for [Spec.Model]. A toolkit may take others too.
	Models []string
	// DefaultModel names the model of a session that chooses none, if there is one.
	DefaultModel string
	// Hosts are those that the operator lets commands reach. It is nil if [Spec.Hosts] would be refused.
	Hosts []string
}

// Choices returns what a new session can be given.
func (e *Engine) Choices() Choices {
	c := Choices{Models: slices.Sorted(maps.Keys(e.cfg.Models))}
	for _, agent := range e.cfg.Agents {
		c.Agents = append(c.Agents, agent.Name)
	}
	if e.cfg.Model != nil {
		c.DefaultModel = e.cfg.Model.Info().Name
	}
	for _, toolkit := range e.cfg.Toolkits {
		if toolkit.Models != nil {
			names, byDefault := toolkit.Models()
			if c.Models = append(c.Models, names...); byDefault != "" {
				c.DefaultModel = byDefault
			}
		}
	}
	if !e.cfg.Sandbox.Info().Network {
		c.Hosts = append([]string{}, e.cfg.Sandbox.Hosts().Strings()...)
	}
	return c
}
