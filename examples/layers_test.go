package examples

import (
	"strings"
	"testing"
)

// layer numbers a package. It may import only its own layer and those above in number.
func layer(path string) int {
	top, rest, _ := strings.Cut(path, "/")
	if rest == "" || strings.HasPrefix(rest, "internal/") && top != "cmd" && top != "examples" {
		return map[string]int{"lode": 3, "tool": 5, "repo": 5, "lunclient": 5, "provider": 6, "policy": 7}[top]
	}
	return map[string]int{"lode": 2, "tool": 4, "provider": 4, "repo": 4, "lunclient": 5, "policy": 6}[top]
}

func TestImportsPointDown(t *testing.T) {
	const module = "github.com/lode-agent/lode/"
	listing := run(t, "..", nil, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], module)
		for _, imported := range paths[1:] {
			to, ours := strings.CutPrefix(imported, module)
			if ours && layer(to) < layer(from) && !strings.Contains(from, "/internal/") {
				t.Errorf("%s imports %s", from, to)
			} else if from == "policy" && strings.Contains(imported, ".") {
				t.Errorf("policy imports %s, which is not in the standard library", imported)
			}
		}
	}
}
