package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// goProject has a test that needs net/http, and cobra as its dependency.
var goProject = map[string]string{
	"shop.go": `package shop

import (
	"net/http"

	"github.com/spf13/cobra"
)

func Handler(c *cobra.Command) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte(c.Name())) }
}
`,
	"shop_test.go": `package shop

import (
	"net/http/httptest"
	"testing"

	"github.com/spf13/cobra"
)

func TestHandler(t *testing.T) {
	w := httptest.NewRecorder()
	if Handler(&cobra.Command{Use: "shop"})(w, nil); w.Body.String() != "shop" {
		t.Error(w.Body)
	}
}
`,
}

// secondGoTest times the call that runs a session's first go test, beside the same
// command in a new clone, with a warm cache. Modules come from the user's module cache.
func (b *bench) secondGoTest(ctx context.Context) ([]line, error) {
	out, err := exec.CommandContext(ctx, "go", "env", "GOMODCACHE", "GOCACHE").Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	modules, cache, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	settings := []string{"GOMODCACHE=" + modules, "GOCACHE=" + cache, "GOPROXY=off", "GOSUMDB=off"}
	origin, err := b.goRepository(ctx)
	if err != nil {
		return nil, err
	}

	const passed = `ok  \tshop`
	state := b.scratch()
	session := func() (cost, error) {
		var ended [2]time.Time
		m := &model{
			steps:  []step{{"ls", "{}", "shop.go"}, {"bash", `{"command":"go test ./...","timeout":600}`, passed}},
			proved: func(step int) { ended[step] = time.Now() },
		}
		_, err := b.converse(ctx, m, func(url string) (command, error) {
			c := b.lodeRun(origin, state, url)
			c.env = append(c.env, settings...)
			return c, nil
		})
		return cost{Wall: ended[1].Sub(ended[0])}, err
	}
	host := func() (cost, error) {
		dir := b.scratch()
		if err := b.git(ctx, nil, "clone", origin, dir); err != nil {
			return cost{}, err
		}
		spent, _, err := b.measure(ctx, command{args: []string{"go", "test", "./..."}, env: b.environ(settings...), dir: dir})
		return spent, err
	}
	if _, err := alternate(1, session, host); err != nil { // which warms both
		return nil, err
	}
	costs, err := alternate(2*b.rounds+1, session, host)
	if err != nil {
		return nil, err
	}
	return []line{atMost(1.5, "The first `go test` of a second session", costs[0].Wall, "the host", costs[1].Wall)}, nil
}

// goRepository commits goProject with lode's own requirements, which the module cache has.
func (b *bench) goRepository(ctx context.Context) (string, error) {
	dir := b.scratch()
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(b.bin, "..", "..", name))
		content = []byte(strings.Replace(string(content), "module github.com/lode-agent/lode", "module shop", 1))
		if err := cmp.Or(err, os.WriteFile(filepath.Join(dir, name), content, 0o600)); err != nil {
			return "", err
		}
	}
	for name, content := range goProject {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	return dir, cmp.Or(
		b.git(ctx, nil, "-C", dir, "init", "--initial-branch=main"),
		b.git(ctx, nil, "-C", dir, "add", "."),
		b.git(ctx, nil, "-C", dir, "-c", "user.name=lode", "-c", "user.email=lode@example.com", "commit", "-m", "Files"))
}
