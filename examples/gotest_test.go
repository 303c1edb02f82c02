package examples

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// warmGo returns a PATH whose go is the real one, with this machine's build cache,
// since compiling the standard library would take most of a minute. A sandbox shows what
// is on PATH, read-only. Go does without writing there if it keeps no index of packages.
func warmGo(t *testing.T) (env string) {
	t.Helper()
	host := strings.Split(run(t, ".", nil, "go", "env", "GOROOT", "GOCACHE", "GOFLAGS"), "\n")
	root, cache, flags := host[0], host[1], host[2]
	bin := t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
test "$GODEBUG" = gocachehash=1 && exit # the step that fills the shared cache
GOCACHE=%q GOFLAGS=%q GODEBUG=goindex=0 exec %q/bin/go "$@"
`, cache, flags, root)
	if err := os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return "PATH=" + strings.Join([]string{bin, os.Getenv("PATH"), cache}, ":")
}

func TestGoTestRefutesAClaimAndConfirmsTheFix(t *testing.T) {
	buildsAProgram(t)
	t.Parallel()
	story := regexp.MustCompile(`(?s)looks right.*Verification failed.*the total is 250, want 350.*` +
		`\[tool result\] check\nexit code 0\nok\s+shop.*\[lode\] verified\n\[lode\] run_finished`)
	program := filepath.Join(t.TempDir(), "gotest")
	run(t, ".", nil, "go", "build", "-o", program, "./gotest") // go run would put its own go first on PATH
	if got := run(t, ".", []string{warmGo(t)}, program); !story.MatchString(got) {
		t.Errorf("the example printed:\n%s", got)
	}
}
