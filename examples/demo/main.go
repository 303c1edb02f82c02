// Demo plays lode's main job with no key: from a repository that has only a
// README to functions and a graph that lun serves, with a verified finish.
// A second session is asked for a proof: its cheat is refused, and its proof lands.
//
// The model is a script, and lun and linen are stand-ins. Git, Lean, the
// sandbox and the verification are real. Run it with "make demo", which finds
// or installs Lean. With ARGS=--real-model, the model that the LODE_MODEL_
// variables name gets the same task and the same checks.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing/fstest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
)

type demo struct {
	realModel, keep bool
	story           io.Writer // takes all but the labels and the outcome
}

func main() {
	landlock.Init()
	log.SetFlags(0)
	d := demo{story: os.Stdout}
	flag.BoolVar(&d.realModel, "real-model", false, "give the task to the model of the LODE_MODEL_ variables, in place of the script")
	flag.BoolVar(&d.keep, "keep", false, "keep the repository and the session, and say where")
	quiet := flag.Bool("quiet", false, "print only what is real and the outcome")
	if flag.Parse(); flag.NArg() > 0 {
		log.Fatal("usage: demo [--real-model] [--keep] [--quiet]")
	}
	if *quiet {
		d.story = io.Discard
	}
	if err := d.run(); err != nil {
		log.Fatal("demo: ", err)
	}
}

func (d *demo) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	switch name := os.Getenv("LODE_MODEL_NAME"); {
	case !d.realModel:
		fmt.Println("The model is a script, and lun and linen are stand-ins. Git, Lean and the sandbox are real.")
	case name == "":
		return errors.New("--real-model needs LODE_MODEL_NAME, and most models need LODE_MODEL_API_KEY")
	default:
		fmt.Printf("The model is %s. lun and linen are stand-ins, and that lun runs the model's code unconfined.\n", name)
	}
	dir, err := os.MkdirTemp("", "lode-demo-")
	if err != nil {
		return err
	}
	if d.keep {
		defer fmt.Printf("The repository and the session are in %s\n", dir)
	} else {
		defer os.RemoveAll(dir)
	}

	token := rand.Text()
	lun, err := luntest.Start(luntest.Options{Token: token})
	if err != nil {
		return err
	}
	defer lun.Close()
	settings, warnings, err := writer.FromEnv(ctx, d.environment(dir, lun, token))
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		log.Print(warning)
	}
	remote, err := makeRepository(ctx, dir, "money", fstest.MapFS{"README.md": {Data: readme}})
	if err != nil {
		return err
	}
	spec, err := storySpec(remote, d.realModel)
	if err != nil {
		return err
	}
	verified, err := d.write(ctx, settings, spec)
	if err != nil {
		return err
	}
	fmt.Fprintln(d.story)
	fmt.Printf("Verified: commit %s, lun build %s\n", *verified.Commit, *verified.Build)
	if err := useGraph(ctx, settings, *verified.Build); err != nil {
		return err
	}
	commit, err := git(ctx, remote, "show", *verified.Commit)
	fmt.Fprintf(d.story, "\nThe commit, as the repository has it:\n\n%s\n", commit)
	if err != nil || d.realModel {
		return err
	}
	return d.prove(ctx, settings, dir)
}

// environment keeps, of the user's settings for lode, only a real model's.
func (d *demo) environment(dir string, lun *luntest.Server, token string) []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "LODE_") && (!d.realModel || !strings.HasPrefix(pair, "LODE_MODEL_"))
	})
	var forCommands []string
	for _, pair := range lun.GitEnv() { // they lead linen's URL to the stand-in
		name, _, _ := strings.Cut(pair, "=")
		env, forCommands = append(env, pair), append(forCommands, name)
	}
	return append(env, "LODE_WORKDIR="+filepath.Join(dir, "state"), "LODE_ALLOW_LOCAL=1", "LODE_TOOLCHAIN=leanprover/lean4:v4.33.0",
		"LODE_LUN_URL="+lun.URL, "LODE_LUN_TOKEN="+token, "LODE_PACKAGE_CACHE="+lun.PackageCache(),
		"LODE_SANDBOX_NETWORK=off", "LODE_SANDBOX_READ="+lun.LinenDir(), "LODE_SANDBOX_ENV="+strings.Join(forCommands, ","))
}

// write runs the session, which finishes only if its result is verified.
func (d *demo) write(ctx context.Context, settings writer.Settings, spec lode.Spec) (v writer.Verification, err error) {
	cfg, err := writer.Config(settings)
	if err != nil {
		return v, err
	}
	engine, err := lode.Open(ctx, cfg)
	if err != nil {
		return v, err
	}
	defer engine.Close()
	session, err := engine.Create(ctx, spec)
	if err != nil {
		return v, err
	}

	for update, err := range session.Watch(ctx, 0) {
		if err != nil || update.AtRest {
			break // Wait says why
		} else if update.Entry != nil {
			d.narrate(update.Entry)
		}
	}
	if result, err := session.Wait(ctx); err != nil {
		return v, err
	} else if result.Reason != lode.EventFinished {
		return v, fmt.Errorf("the run ended with %s: %s", result.Reason, result.Detail)
	}
	status, err := session.Status(ctx)
	if err == nil {
		err = status.Fields.Decode("verification", &v)
	}
	return v, err
}

func (d *demo) narrate(e *lode.Entry) {
	switch e.Type {
	case lode.EntryEvent:
		fmt.Fprintf(d.story, "\n[%s] %s\n", e.Kind, e.Detail)
	case lode.EntryUser:
		fmt.Fprintf(d.story, "\nuser: %s\n", e.Text)
	case lode.EntryAssistant:
		fmt.Fprintf(d.story, "\n%s model: %s\n", e.Model, e.Text)
	}
	for _, result := range e.Results {
		fmt.Fprintf(d.story, "  [%s]\n    %s\n", result.Name, strings.ReplaceAll(strings.TrimSpace(result.Content), "\n", "\n    "))
	}
}

// useGraph acts as an application would: lun keeps nothing, so it keeps the state.
func useGraph(ctx context.Context, settings writer.Settings, build string) error {
	client, err := lunclient.New(settings.LunURL, settings.Lun)
	if err != nil {
		return err
	}
	var feeds []graphStep
	if err := json.Unmarshal(steps, &feeds); err != nil {
		return err
	}
	var state json.RawMessage
	from := "afresh"
	for _, feed := range feeds {
		step, err := client.Step(ctx, lunclient.Target{Build: build, Name: "total"}, lunclient.Feed{Inputs: feed.Inputs, State: state})
		if err != nil {
			return err
		}
		sum, _ := step.Node("sum")
		inputs, _ := json.Marshal(feed.Inputs)
		fmt.Printf("The graph, given %s %s: sum = %s\n", inputs, from, sum.Output)
		if string(sum.Output) != string(feed.Sum) {
			return fmt.Errorf("the sum should be %s", feed.Sum)
		}
		state, from = step.State, "with the kept state"
	}
	return nil
}
