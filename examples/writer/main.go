// Writer gives the Lean writer a task on a repository, and shows its calls as
// they happen. It takes its model from the LODE_MODEL_ variables.
//
//	go run ./examples/writer ~/src/shop "Prove that total is never negative, and publish."
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/repo"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: writer REPOSITORY TASK")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(location, task string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	engine, err := open(ctx)
	if err != nil {
		return err
	}
	defer engine.Close()

	source, warning, err := repo.Locate(ctx, location)
	if err != nil {
		return err
	} else if warning != "" {
		log.Print(warning)
	}
	session, err := engine.Create(ctx, lode.Spec{Source: source})
	if err != nil {
		return err
	}
	for u, err := range session.Stream(ctx, lode.Message{Text: task}) {
		switch {
		case err != nil:
			return err
		case u.Progress != nil && u.Progress.Stage == lode.CallStarted:
			log.Printf("%s %.100s", u.Progress.Call.Name, u.Progress.Call.Arguments)
		case u.Result != nil && u.Result.Question != nil:
			return errors.New("the model asks: " + u.Result.Question.Text)
		case u.Result != nil:
			fmt.Println(u.Result.Text)
		}
	}
	return nil
}

func open(ctx context.Context) (*lode.Engine, error) {
	settings, warnings, err := writer.FromEnv(ctx, os.Environ())
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		log.Print(warning)
	}
	settings.Local = true               // the repository may be on this machine,
	settings.Git.Environ = os.Environ() // or need this user's git credentials
	cfg, err := writer.Config(settings)
	if err != nil {
		return nil, err
	}
	return lode.Open(ctx, cfg)
}
