package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// Instructions are what a system prompt is written from.
type Instructions struct {
	// Agent names the role. Another one gets a new system prompt.
	Agent string
	Parts []Part
	// NameTools ends the prompt with the tools' names, for parts that may speak
	// of tools which the model lacks.
	NameTools bool
}

// A Part is one subject of the system prompt.
type Part struct {
	Name string `json:"name"`
	Text string `json:"text"` // empty once it no longer applies
	// Topic marks one of the [Topics], which no system prompt has.
	Topic bool `json:"topic,omitzero"`
}

// A prompt is what a request has ahead of the conversation. Providers cache it,
// and some sign their reasoning over it, so it is the same for all of a session
// unless the agent or the tools change. See [Briefing] for the rest.
type prompt struct {
	system string
	tools  []provider.Tool
}

// Definitions lets conversations that have the same tools share one description of them.
// The zero value is empty. It is safe for concurrent use.
type Definitions struct {
	mu      sync.Mutex
	byBasis map[string][]provider.Tool
}

// of describes tools, which have this basis. D may be nil.
func (d *Definitions) of(basis string, tools []tool.Tool) []provider.Tool {
	const most = 64
	d = cmp.Or(d, new(Definitions))
	d.mu.Lock()
	defer d.mu.Unlock()
	if known, ok := d.byBasis[basis]; ok {
		return known
	} else if len(d.byBasis)%most == 0 {
		d.byBasis = map[string][]provider.Tool{}
	}
	described := make([]provider.Tool, len(tools))
	for i, t := range tools {
		described[i] = provider.Tool{Name: t.Name(), Description: t.Description(), Schema: t.Schema()}
	}
	d.byBasis[basis] = described
	return described
}

// newPrompt joins parts, and offers tools.
func newPrompt(parts []Part, tools []provider.Tool, nameTools bool) prompt {
	var texts, names []string
	for _, part := range parts {
		texts = append(texts, part.Text)
	}
	p := prompt{tools: tools}
	for _, t := range tools {
		names = append(names, t.Name)
	}
	if nameTools {
		texts = append(texts, fmt.Sprintf("The tools that you may use now: %v.", policy.Allow(names...)))
	}
	p.system = strings.Join(texts, "\n\n")
	return p
}

// offers reports whether these are the very tools that p has.
func (p *prompt) offers(tools []tool.Tool) bool {
	return p.tools != nil && slices.EqualFunc(p.tools, tools, func(a provider.Tool, b tool.Tool) bool { return a.Name == b.Name() })
}

// size returns about how many bytes of a request p takes.
func (p *prompt) size() int {
	size := len(p.system)
	for _, t := range p.tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return size
}
