// Demo plays lode's main job with no key. The model is a script; the
// repository, the sandbox, Lake's diagnostic and the commit are real.
//
// Run it with "make demo", which finds or installs Lean.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
)

func main() {
	log.SetFlags(0)
	keep := flag.Bool("keep", false, "keep the repository and the session, and say where")
	flag.Parse()
	if err := run(*keep); err != nil {
		log.Fatal("demo: ", err)
	}
}

func run(keep bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "lode-demo-")
	if err != nil {
		return err
	}
	if keep {
		defer fmt.Printf("\nThe repository and the session are in %s\n", dir)
	} else {
		defer os.RemoveAll(dir)
	}

	remote, err := makeRepository(ctx, dir)
	if err != nil {
		return err
	}
	engine, err := openEngine(ctx, filepath.Join(dir, "state"))
	if err != nil {
		return err
	}
	defer engine.Close()

	fmt.Println("The model in this demo is a script. Git, Lake and the sandbox are real.")
	session, err := engine.Create(ctx, lode.Spec{Source: lode.Source{URL: remote}, Message: task})
	if err != nil {
		return err
	}
	if err := narrate(ctx, session); err != nil {
		return err
	}
	if _, err := session.Wait(ctx); err != nil {
		return err
	}
	commit, err := git(ctx, remote, "show", "main")
	fmt.Printf("\nThe commit, as the repository has it:\n\n%s", commit)
	return err
}

func openEngine(ctx context.Context, dir string) (*lode.Engine, error) {
	runner, warning, err := writer.NewSandbox(ctx, "auto", sandbox.Options{Environ: os.Environ()})
	if err != nil {
		return nil, err
	} else if warning != "" {
		log.Print(warning)
	}
	cfg, err := writer.Config(writer.Settings{Dir: dir, Sandbox: runner, Model: script(), Local: true})
	if err != nil {
		return nil, err
	}
	return lode.Open(ctx, cfg)
}

// narrate prints the run. A script cannot react, so the demo stops if the
// results are not those that it was written for.
func narrate(ctx context.Context, session *lode.Session) error {
	expected := outcomes
	for update, err := range session.Watch(ctx, 0) {
		if err != nil || update.AtRest {
			return err
		}
		e := update.Entry
		switch {
		case e == nil:
		case e.Type == lode.EntryUser:
			fmt.Printf("\nuser: %s\n", e.Text)
		case e.Type == lode.EntryAssistant:
			fmt.Printf("\nscripted model: %s\n", e.Text)
		case e.Type == lode.EntryResults:
			result := e.Results[0]
			fmt.Printf("  [%s]\n    %s\n", result.Name, strings.ReplaceAll(result.Content, "\n", "\n    "))
			if !strings.Contains(result.Content, expected[0]) {
				return errors.New(result.Name + " did not answer as the script expects")
			}
			expected = expected[1:]
		}
	}
	return nil
}
