package kind_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode/writer/internal/kind"
)

func TestOf(t *testing.T) {
	lean := kind.Kind{Lean: true}
	for _, c := range []struct {
		files, project string // files are name=content, with | between them
		want           kind.Kind
	}{
		{"", ".", lean},
		{"README.md|LICENSE|AGENTS.md|.gitignore|.github/ci.yml", ".", lean},
		{"lakefile.lean|Makefile|package.json", ".", lean},
		{"lakefile.toml|Lib/A.lean", "Lib", lean},
		{"A.lean", ".", lean},
		{"README.md|Shop/A.lean", ".", lean},
		{"go.mod", "proofs", lean},
		{"go.mod|proofs/lakefile.toml", "proofs", lean},
		{"go.mod|Makefile|proofs/lakefile.toml", ".", kind.Kind{Manifest: "go.mod", Check: "go test ./..."}},
		{"go.mod|a/b/b.go", "a/b", kind.Kind{Manifest: "../../go.mod", Check: "cd ../.. && go test ./..."}},
		{"lakefile.toml|tool/Cargo.toml", "tool", kind.Kind{Manifest: "Cargo.toml", Check: "cargo test"}},
		{"pyproject.toml|uv.lock", ".", kind.Kind{Manifest: "pyproject.toml", Check: "uv run python -m pytest"}},
		{"requirements.txt", ".", kind.Kind{Manifest: "requirements.txt", Check: "python3 -m pytest"}},
		{"package.json=\ufeff{\"scripts\": {\"test\": \"jest\"}}", ".", kind.Kind{Manifest: "package.json", Check: "npm test"}},
		{`package.json={"scripts": {"test": "echo no test specified", "build": "tsc"}}|yarn.lock`, ".", kind.Kind{Manifest: "package.json", Check: "yarn run build"}},
		{"package.json={", ".", kind.Kind{Manifest: "package.json"}},
		{"package.json={}|Makefile=test := 1\r\nlint check: all\r\n", ".", kind.Kind{Manifest: "Makefile", Check: "make check"}},
		{"Makefile=unittest:\n", ".", kind.Kind{Manifest: "Makefile", Check: "make"}},
		{"README.md|run.sh", ".", kind.Kind{}},
		{"docs/a.md", ".", kind.Kind{}},
	} {
		files := fstest.MapFS{}
		for _, file := range strings.FieldsFunc(c.files, func(r rune) bool { return r == '|' }) {
			name, content, _ := strings.Cut(file, "=")
			files[name] = &fstest.MapFile{Data: []byte(content)}
		}
		if diff := cmp.Diff(c.want, kind.Of(files, c.project)); diff != "" {
			t.Errorf("%q in %s: %s", c.files, c.project, diff)
		}
	}
}
