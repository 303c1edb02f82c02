//go:build linux

package compat

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/githost"
)

func TestMain(m *testing.M) {
	githost.Init()
	os.Exit(m.Run())
}

func TestCommandsAndFlags(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out tests that build programs")
	}
	t.Parallel()
	bin := t.TempDir()
	output(t, "go", "build", "-o", bin, module+"cmd/lode-cli", module+"cmd/lode-http")
	facts := append(commands(t, bin, "lode-cli"), commands(t, bin, "lode-http")...)
	holdTo(t, "commands.txt", facts, facts)
}

var (
	subcommandLine = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) `)
	flagLine       = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
)

// commands lists a command, its flags and all that is below it, from its help.
func commands(t *testing.T, bin, command string) []string {
	t.Helper()
	args := append(strings.Fields(command), "--help")
	args[0] = filepath.Join(bin, args[0])
	_, usage, _ := strings.Cut(output(t, args...), "\nUsage:\n")
	_, subcommands, _ := strings.Cut(usage, "\nAvailable Commands:\n")
	subcommands, _, _ = strings.Cut(subcommands, "\n\n")
	_, flags, _ := strings.Cut(usage, "\nFlags:\n")

	facts := []string{command}
	for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
		for _, spelling := range match[1:] {
			if spelling != "" && spelling != "-h" && spelling != "--help" {
				facts = append(facts, command+" "+spelling)
			}
		}
	}
	for _, match := range subcommandLine.FindAllStringSubmatch(subcommands, -1) {
		facts = append(facts, commands(t, bin, command+" "+match[1])...)
	}
	return facts
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	engine, err := lode.Open(t.Context(), lode.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	h, err := hub.Open(t.Context(), hub.Options{Dir: t.TempDir(), Sandbox: runner})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	api := httpapi.New(engine, httpapi.Options{})
	facts := append(routes(t, api, "", "/openapi.json"), routes(t, h, "/hub", "/docs/openapi.json")...)
	holdTo(t, "routes.txt", facts, facts)
}

// routes lists the operations and parameters in a handler's OpenAPI document.
func routes(t *testing.T, handler http.Handler, mount, document string) (facts []string) {
	t.Helper()
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost"+document, nil))
	var described struct {
		Paths map[string]map[string]struct {
			Parameters []struct{ In, Name string }
		}
	}
	if err := json.Unmarshal(w.Body.Bytes(), &described); err != nil {
		t.Fatalf("%v in %s", err, w.Body)
	}
	for path, operations := range described.Paths {
		for method, operation := range operations {
			route := mount + path + " " + strings.ToUpper(method)
			facts = append(facts, route)
			for _, p := range operation.Parameters {
				if p.In != "path" {
					facts = append(facts, fmt.Sprintf("%s %s %s", route, p.In, p.Name))
				}
			}
		}
	}
	return facts
}
