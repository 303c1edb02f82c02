//go:build linux

package compat

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/lode-agent/lode/"

var record = flag.Bool("record", false, "add new facts to the files in testdata")

// holdTo wants each line of a file to be among the facts that are true now, and
// the file to have those of them that are promised.
func holdTo(t *testing.T, name string, facts, promised []string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	if broken := without(released, facts); len(broken) > 0 {
		t.Errorf("released, and now changed or gone:\n%s", strings.Join(broken, "\n"))
	}
	added := without(promised, released)
	switch {
	case len(added) == 0:
	case !*record:
		t.Errorf("new, and kept for good once recorded with -record:\n%s", strings.Join(added, "\n"))
	default:
		all := slices.Compact(slices.Sorted(slices.Values(append(released, added...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", args, err, &stderr)
	}
	return string(out)
}
