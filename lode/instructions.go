package lode

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/repo"
)

// instructions returns what the model should know now. What sessions have in
// common comes first, for the providers' caches.
func (r *run) instructions(ctx context.Context) (loop.Instructions, error) {
	parts := []loop.Part{{Name: "general instructions", Text: r.engine.cfg.Instructions}}
	for _, kit := range r.dispatcher.kits {
		if kit.Prompt != nil {
			text, err := kit.Prompt(ctx)
			if err != nil {
				return loop.Instructions{}, fmt.Errorf("make the system prompt: %w", err)
			}
			parts = append(parts, loop.Part{Name: kit.name + " instructions", Text: text})
		}
	}
	parts = append(parts, loop.Part{Name: "your role", Text: r.dispatcher.agent.Instructions})
	ws := r.dispatcher.files.Workspace()
	if ws != nil {
		parts = append(parts, repositoryInstructions(ws)...)
		parts = append(parts,
			loop.Part{Name: "date", Text: fmt.Sprintf("Today is %s.", time.Now().UTC().Format(time.DateOnly))},
			loop.Part{Name: "where you work", Text: r.whereabouts(ws)})
	}
	parts = slices.DeleteFunc(parts, func(part loop.Part) bool { return part.Text == "" })
	return loop.Instructions{Agent: r.dispatcher.agent.Name, Parts: parts, NameTools: ws != nil}, nil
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
func repositoryInstructions(ws *repo.Workspace) (parts []loop.Part) {
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, dir := range slices.Compact([]string{"", ws.Project}) {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			if text := readInstructions(root, path.Join(dir, name)); text != "" {
				parts = append(parts, loop.Part{
					Name: "instructions of " + path.Clean(dir) + "/", Text: fmt.Sprintf("Instructions from %s:\n\n%s", path.Join(dir, name), text),
				})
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
