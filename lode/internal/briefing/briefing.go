// Package briefing words what a model is told of the place where it works.
package briefing

import (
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

// Workplace returns the repository's own instructions, the date, and where ws is.
// For a checkout, source is what it is of and head the commit that it is at.
func Workplace(ws *repo.Workspace, source repo.Source, head string) []loop.Part {
	where := fmt.Sprintf("You work directly in %s/, where relative paths start.", ws.ProjectDir())
	if ws.Guard != nil {
		where += " The files are the user's own: keep their uncommitted work. You can read .git and .lode but not write them, " +
			"so git's status, diff and log work, and its add, commit, checkout and stash do not. Files with secrets, such as .env, are closed to you."
	}
	if source != (repo.Source{}) {
		where = fmt.Sprintf("You work in a private checkout of %s, on the branch %s, at commit %s. "+
			"The project directory, where relative paths start, is %s/.", source.URL, source.Branch, head, path.Clean(ws.Project))
	}
	return append(repositoryInstructions(ws),
		loop.Part{Name: "date", Text: fmt.Sprintf("Today is %s.", time.Now().UTC().Format(time.DateOnly))},
		loop.Part{Name: "where you work", Text: where})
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
