package lode

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// prompt is what a run sends ahead of the conversation. It changes only when
// the tools are narrowed, so that providers' caches hit.
type prompt struct {
	base string

	offered Allowlist
	system  string
	tools   []provider.Tool
}

// offer brings the prompt in line with what the door allows now.
func (p *prompt) offer(d *door) {
	tools := d.offered()
	names := namesOf(tools)
	if names.Equal(p.offered) {
		return
	}
	p.offered, p.system, p.tools = names, p.base, make([]provider.Tool, len(tools))
	for i, t := range tools {
		p.tools[i] = provider.Tool{Name: t.Name(), Description: t.Description(), Schema: t.Schema()}
	}
	if d.kit.workspace != nil { // its instructions may speak of tools that it lacks
		p.system += fmt.Sprintf("\n\nThe tools that you may use now: %v.", names)
	}
}

// systemPrompt puts what sessions have in common first, for the same caches.
func (r *run) systemPrompt(ctx context.Context, news string) (string, error) {
	kit := r.door.kit
	parts := []string{r.engine.cfg.Instructions}
	for _, k := range kit.kits {
		if k.Prompt != nil {
			part, err := k.Prompt(ctx)
			if err != nil {
				return "", fmt.Errorf("make the system prompt: %w", err)
			}
			parts = append(parts, part)
		}
	}
	parts = append(parts, r.door.agent.Instructions)
	if kit.workspace != nil {
		parts = append(parts, repositoryInstructions(kit.workspace)...)
		parts = append(parts, r.whereabouts(kit.workspace), news)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"), nil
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

// repositoryInstructions returns the AGENTS.md, or else the CLAUDE.md, of the
// root and of the project directory.
func repositoryInstructions(ws *repo.Workspace) (parts []string) {
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, dir := range slices.Compact([]string{"", ws.Project}) {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			if text := readInstructions(root, path.Join(dir, name)); text != "" {
				parts = append(parts, fmt.Sprintf("Instructions from %s:\n\n%s", path.Join(dir, name), text))
				break
			}
		}
	}
	return parts
}

// readInstructions returns "" for anything but a regular file inside root.
func readInstructions(root *os.Root, name string) string {
	const maxChars = 20000
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), 5*maxChars))
	if err != nil {
		return ""
	}
	text := []rune(strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")))
	if len(text) > maxChars {
		return string(text[:maxChars]) + "\n\n(cut here; read the file for the rest)"
	}
	return string(text)
}
