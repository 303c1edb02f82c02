package briefing

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// maxPaths bounds the words of one command that are tried as paths.
const maxPaths = 64

const maxPathBytes = 4096

// foreign are directories of other people's code, whose instructions are not the project's.
var foreign = []string{".git", ".lake", "node_modules", "vendor", "site-packages"}

// Nested returns the instructions of the directories of ws that [Workplace] leaves out, as topics.
// A call raises those of each directory that holds a path which it names.
func Nested(ws *repo.Workspace) loop.Topics { return nested{ws} }

type nested struct{ ws *repo.Workspace }

func (n nested) Text(name string) string {
	dir := path.Clean(strings.TrimPrefix(name, instructionsOf))
	if text := instructions(n.ws, dir).Text; text != "" {
		return "For the files below " + dir + "/, these come before more general instructions. " + text
	}
	return ""
}

func (n nested) Raised(call provider.Call) (names []string) {
	known := downTo(n.ws.Project)
	for _, given := range pathsIn(call) {
		if !filepath.IsAbs(given) {
			given = filepath.Join(n.ws.ProjectDir(), given)
		}
		name, _ := filepath.Rel(n.ws.Root, given) // both are absolute
		if !filepath.IsLocal(name) {
			continue
		}
		for _, dir := range downTo(name) {
			if slices.Contains(known, dir) {
				continue
			} else if info, err := os.Stat(filepath.Join(n.ws.Root, dir)); err != nil || !info.IsDir() || slices.Contains(foreign, path.Base(dir)) {
				break
			}
			known, names = append(known, dir), append(names, instructionsOf+dir+"/")
		}
	}
	return names
}

// pathsIn returns a call's path, and the words of its command, any of which may be one.
func pathsIn(call provider.Call) []string {
	var args struct{ Path, Command string }
	_ = json.Unmarshal([]byte(call.Arguments), &args) // other arguments name no path
	words := strings.FieldsFunc(args.Command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|<>()'"=`, r) })
	return slices.DeleteFunc(append(words[:min(len(words), maxPaths)], args.Path), func(word string) bool { return word == "" || len(word) > maxPathBytes })
}
