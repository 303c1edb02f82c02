// Gotest has the agent fix a failing Go test, and takes the word of "go test"
// for it, not the model's. The model is a script, which first claims success
// too early; the sandbox and the tests are real.
//
//	go run ./examples/gotest
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"testing/fstest"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool/workspace"
)

const (
	command = "go test -vet=off ./..."
	timeout = 10 * time.Minute
)

var project = fstest.MapFS{
	"go.mod": {Data: []byte("module shop\n\ngo 1.22\n")},
	"shop.go": {Data: []byte(`package shop

func Total(cents []int) (sum int) {
	for _, c := range cents {
		sum = c
	}
	return sum
}
`)},
	"shop_test.go": {Data: []byte(`package shop

import "testing"

func TestTotal(t *testing.T) {
	if got := Total([]int{100, 250}); got != 350 {
		t.Errorf("the total is %d, want 350", got)
	}
}
`)},
}

var model = scripted.New(
	scripted.Say("It looks right to me."),
	scripted.Use("edit", `{"path": "shop.go", "old": "sum = c", "new": "sum += c"}`),
	scripted.Use("check", nil),
	scripted.Say("Total kept only the last price. It now adds them up."),
)

// testsPass is asked whenever the model stops, and its failures go back to the model.
func testsPass(ctx context.Context, env *lode.Env) (failures []string, err error) {
	result, err := workspace.Run(ctx, env.Workspace, command, timeout)
	if result.IsError {
		failures = append(failures, result.Content)
	}
	return failures, err
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("gotest: ", err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "lode-gotest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	shop := filepath.Join(dir, "shop")
	if err := os.CopyFS(shop, project); err != nil {
		return err
	}

	engine, err := open(ctx, filepath.Join(dir, "state"))
	if err != nil {
		return err
	}
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{Dir: shop, Message: "Make TestTotal pass."})
	if err != nil {
		return err
	}
	if err := terminal.NewPrinter(os.Stdout, os.Stderr, terminal.Transcript).Follow(ctx, session, 0); err != nil {
		return err
	}
	_, err = session.Wait(ctx)
	return err
}

func open(ctx context.Context, stateDir string) (*lode.Engine, error) {
	runner, _, err := writer.NewSandbox(ctx, "auto", sandbox.Options{Environ: os.Environ()})
	if err != nil {
		return nil, err
	}
	cfg, err := writer.Config(writer.Settings{Dir: stateDir, Sandbox: runner, Model: model, CheckCommand: command})
	if err != nil {
		return nil, err
	}
	cfg.Toolkits = append(cfg.Toolkits, writer.Verifier("tests", testsPass))
	return lode.Open(ctx, cfg)
}
