// Package approval decides what a user must be asked, words the questions and reads
// the answers: about a call, about a host, and whatever the model wants to know.
package approval

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
)

// These names stand, in a list, for every tool that has an effect.
const (
	EffectCode    = "effect:code"
	EffectWrite   = "effect:write"
	EffectNetwork = "effect:network"
	EffectPublish = "effect:publish"
)

// maxNames bounds a list.
const maxNames = 10_000

var effectNames = map[string]tool.Effects{
	EffectCode: tool.RunsCode, EffectWrite: tool.WritesFiles, EffectNetwork: tool.UsesNetwork, EffectPublish: tool.Publishes,
}

// A List says which calls wait for the user.
type List struct {
	tools   []string
	effects tool.Effects
}

// NewList extends names to the main effect of each of the tools among them, so that no
// other tool can do the same thing unasked.
func NewList(names []string, tools []tool.Tool) List {
	l := List{tools: slices.Clone(names)}
	for _, name := range names {
		l.effects |= effectNames[name]
	}
	for _, t := range tools {
		if has := t.Effects(); slices.Contains(names, t.Name()) {
			l.effects |= cmp.Or(has&tool.Publishes, has&tool.RunsCode, has&tool.WritesFiles)
		}
	}
	for _, t := range tools {
		if l.CoversEffects(t.Effects()) {
			l.tools = append(l.tools, t.Name())
		}
	}
	return l
}

// Covers reports whether calls of the named tool wait.
func (l List) Covers(name string) bool { return slices.Contains(l.tools, name) }

// CoversEffects reports whether calls of a tool with these effects would.
func (l List) CoversEffects(effects tool.Effects) bool { return effects&l.effects != 0 }

// Check refuses a name that is neither an effect nor a known tool.
func Check(names []string, known policy.Allowlist) error {
	if len(names) > maxNames {
		return fmt.Errorf("approve has %d names, and the limit is %d", len(names), maxNames)
	}
	for _, name := range names {
		if effectNames[name] == 0 && !known.Allows(name) {
			return fmt.Errorf("there is no tool %.64q to approve; the tools are %v, and the effects %v",
				name, known, policy.Allow(EffectCode, EffectWrite, EffectNetwork, EffectPublish))
		}
	}
	return nil
}
