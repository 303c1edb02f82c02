package briefing

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/mention"
	"github.com/lode-agent/lode/repo"
)

const (
	instructionsOf = "instructions of "

	// These bound the imports of one directory's instructions.
	maxImportDepth = 5
	maxImportBytes = 40000
	maxImportTries = 200
)

// instructions returns the AGENTS.md, or else the CLAUDE.md or .claude/CLAUDE.md, of a
// directory of ws, with all that it imports. The text is empty if there is none.
func instructions(ws *repo.Workspace, dir string) loop.Part {
	part := loop.Part{Name: instructionsOf + dir + "/"}
	for _, name := range []string{path.Join(dir, "AGENTS.md"), path.Join(dir, "CLAUDE.md"), path.Join(dir, ".claude/CLAUDE.md")} {
		if text := readText(ws, name); text != "" {
			im := importer{ws: ws, seen: map[string]bool{name: true}}
			im.follow(name, text, 1)
			part.Text = fmt.Sprintf("Instructions from %s:\n\n%s%s", name, text, &im.text)
			break
		}
	}
	return part
}

// An importer gathers the files that instructions name as @path, each once.
type importer struct {
	ws   *repo.Workspace
	seen map[string]bool
	text strings.Builder
}

func (im *importer) follow(from, text string, depth int) {
	for _, name := range mention.Files(withoutCode(text), im.ws.Root, path.Dir(from)) {
		if repo.IsSecretName(name) || im.seen[name] || len(im.seen) > maxImportTries {
			continue
		}
		im.seen[name] = true
		switch imported := readText(im.ws, name); {
		case imported == "":
		case depth > maxImportDepth || im.text.Len()+len(imported) > maxImportBytes:
			fmt.Fprintf(&im.text, "\n\n%s also imports %s, which is left out here: read it.", from, name)
		default:
			fmt.Fprintf(&im.text, "\n\nFrom %s, which %s imports:\n\n%s", name, from, imported)
			im.follow(name, imported, depth+1)
		}
	}
}

var (
	fence     = regexp.MustCompile("^[ \t>]*(`{3,}|~{3,})(.*)")
	backticks = regexp.MustCompile("`+")
)

// withoutCode returns the prose of a text in Markdown.
func withoutCode(markdown string) string {
	paragraphs := strings.Split(withoutFences(markdown), "\n\n")
	for i := range paragraphs {
		paragraphs[i] = withoutSpans(paragraphs[i])
	}
	return strings.Join(paragraphs, "\n\n")
}

func withoutFences(markdown string) string {
	var (
		prose strings.Builder
		open  string
	)
	for line := range strings.Lines(markdown) {
		switch found := fence.FindStringSubmatch(line); {
		case open == "" && (found == nil || strings.Contains(found[2], "`")):
			prose.WriteString(line)
		case open == "":
			open = found[1]
			prose.WriteString("\n")
		case found != nil && strings.HasPrefix(found[1], open) && strings.TrimSpace(found[2]) == "":
			open = ""
		}
	}
	return prose.String()
}

// withoutSpans drops what lies between two runs of backticks of one length.
func withoutSpans(paragraph string) string {
	var prose strings.Builder
	runs, from := backticks.FindAllStringIndex(paragraph, -1), 0
	for i, open := range runs {
		end := slices.IndexFunc(runs[i+1:], func(run []int) bool { return run[1]-run[0] == open[1]-open[0] })
		if open[0] >= from && end >= 0 {
			prose.WriteString(paragraph[from:open[0]] + " ")
			from = runs[i+1+end][1]
		}
	}
	return prose.String() + paragraph[from:]
}
