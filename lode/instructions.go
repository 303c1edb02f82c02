package lode

import (
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/repo"
)

// repositoryInstructions returns the AGENTS.md, or else the CLAUDE.md, of the
// root and of the project directory.
func repositoryInstructions(ws *repo.Workspace) (parts []promptPart) {
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, dir := range slices.Compact([]string{"", ws.Project}) {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			if text := readInstructions(root, path.Join(dir, name)); text != "" {
				parts = append(parts, promptPart{
					"instructions of " + path.Clean(dir) + "/", fmt.Sprintf("Instructions from %s:\n\n%s", path.Join(dir, name), text),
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
