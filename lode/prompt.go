package lode

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// A prompt is what a request has ahead of the conversation. Providers cache it,
// and some sign their reasoning over it, so it is the same for all of a session
// unless the agent or the tools change. See [briefing] for the rest.
type prompt struct {
	system string
	tools  []provider.Tool
}

// A promptPart is one subject of the system prompt.
type promptPart struct {
	Name string `json:"name"`
	Text string `json:"text"` // empty once it no longer applies
}

// newPrompt joins parts, and offers tools.
func newPrompt(parts []promptPart, tools []Tool, hasFiles bool) prompt {
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.Text)
	}
	if hasFiles { // its instructions may speak of tools that it lacks
		texts = append(texts, fmt.Sprintf("The tools that you may use now: %v.", namesOf(tools)))
	}
	p := prompt{system: strings.Join(texts, "\n\n"), tools: make([]provider.Tool, len(tools))}
	for i, t := range tools {
		p.tools[i] = provider.Tool{Name: t.Name(), Description: t.Description(), Schema: t.Schema()}
	}
	return p
}

// offers reports whether these are the very tools that p has.
func (p *prompt) offers(tools []Tool) bool {
	return p.tools != nil && slices.EqualFunc(p.tools, tools, func(a provider.Tool, b Tool) bool { return a.Name == b.Name() })
}

// size returns about how many bytes of a request p takes.
func (p *prompt) size() int {
	size := len(p.system)
	for _, t := range p.tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return size
}

// promptParts returns what the model should know now. What sessions have in
// common comes first, for the providers' caches.
func (r *run) promptParts(ctx context.Context) ([]promptPart, error) {
	kit := r.door.kit
	parts := []promptPart{{"general instructions", r.engine.cfg.Instructions}}
	for i, k := range kit.kits {
		if k.Prompt != nil {
			text, err := k.Prompt(ctx)
			if err != nil {
				return nil, fmt.Errorf("make the system prompt: %w", err)
			}
			parts = append(parts, promptPart{kit.kitNames[i] + " instructions", text})
		}
	}
	parts = append(parts, promptPart{"your role", r.door.agent.Instructions})
	if kit.workspace != nil {
		parts = append(parts, repositoryInstructions(kit.workspace)...)
		parts = append(parts,
			promptPart{"date", fmt.Sprintf("Today is %s.", time.Now().UTC().Format(time.DateOnly))},
			promptPart{"where you work", r.whereabouts(kit.workspace)})
	}
	return slices.DeleteFunc(parts, func(part promptPart) bool { return part.Text == "" }), nil
}

func (r *run) whereabouts(ws *repo.Workspace) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meta.Dir != "" {
		return fmt.Sprintf("You work directly in %s/, where relative paths start.", ws.Root)
	}
	return fmt.Sprintf("You work in a private checkout of %s, on the branch %s, at commit %s. "+
		"The project directory, where relative paths start, is %s/.",
		r.meta.Source.URL, r.meta.Source.Branch, r.meta.Workspace.RemoteHead, path.Clean(ws.Project))
}
