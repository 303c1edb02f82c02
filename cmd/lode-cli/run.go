package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/repo"
)

type runFlags struct {
	repo, branch, path, agent string
	config, model             string
	resume, answer            string
	withdraw, json, verify    bool
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run (--repo REPO | --config FILE | --resume ID) [flags] [TASK]",
		Short: "Give the agent a task, and wait for it",
		Long: `Give the agent a task, as the argument or on stdin, and wait for it.

Its answer goes to stdout and its progress to stderr. The exit code is 0 if the
run finished, 2 for bad flags or a bad task, and otherwise 1.`,
		Args: arguments(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(once{&f.repo, "REPO"}, "repo", "start a session on a repository: a path, or an https, ssh or file URL")
	flags.Var(once{&f.branch, "NAME"}, "branch", "the branch (default: a clone's current one, or the remote's default)")
	flags.Var(once{&f.path, "DIR"}, "path", "the project's directory, from the repository's root")
	flags.Var(once{&f.agent, "NAME"}, "agent", "build (default), or plan, which changes nothing")
	flags.Var(once{&f.model, "PROVIDER/NAME"}, "model", "the model, such as openai/gpt-5, with its key in the vendor's usual variable")
	flags.BoolVar(&f.verify, "verify", false, "finish only if a fresh copy builds with no new sorry, all is published, and any lun builds it")
	flags.Var(once{&f.config, "FILE"}, "config", "start a session from a JSON request")
	flags.Var(once{&f.resume, "ID"}, "resume", "go on with a session")
	flags.Var(once{&f.answer, freeText}, "answer", "answer the session's question, in place of a task")
	flags.BoolVar(&f.withdraw, "withdraw", false, "withdraw the session's question, and give it the task")
	flags.BoolVar(&f.json, "json", false, "print the log's entries on stdout, as JSON lines")
	return cmd
}

func (f *runFlags) check(args []string) error {
	switch start := cmp.Or(f.repo, f.config, f.resume); {
	case start == "" || start != f.repo+f.config+f.resume:
		return usagef("give exactly one of --repo, --config and --resume")
	case f.repo == "" && f.branch+f.path+f.agent != "":
		return usagef("--branch, --path and --agent need --repo")
	case f.resume != "" && f.model != "":
		return usagef("a session keeps its model, so --model cannot go with --resume")
	case f.verify && (f.resume != "" || f.agent == "plan"):
		return usagef("--verify is for a new session of the build agent, which then keeps it")
	case f.resume == "" && (f.answer != "" || f.withdraw):
		return usagef("--answer and --withdraw need --resume")
	case f.answer != "" && (f.withdraw || len(args) > 0):
		return usagef("--answer takes the place of a task and of --withdraw")
	case f.agent != "" && f.agent != "build" && f.agent != "plan":
		return usagef("--agent is %q, and must be build or plan", f.agent)
	case f.resume != "":
		return checkID(f.resume)
	}
	if _, err := (repo.Source{URL: "/", Branch: f.branch, Path: f.path}).Clean(); err != nil {
		return usageError{err}
	}
	return nil
}

func (f *runFlags) run(ctx context.Context, args []string) (err error) {
	if err := f.check(args); err != nil {
		return err
	}
	format := terminal.Progress
	if f.json {
		format = terminal.JSON
	}
	t := turn{printer: terminal.NewPrinter(os.Stdout, os.Stderr, format), answer: f.answer, withdraw: f.withdraw}
	if f.answer == "" {
		if t.task, err = readTask(args, t.printer); err != nil {
			return err
		}
	}

	surviveClosedPipes()
	ctx = interruptible(ctx)
	if t.settings, err = userSettings(ctx, t.printer); err != nil {
		return err
	}
	if f.resume != "" {
		return withFix(t.resume(ctx, f.resume), f.resume)
	}
	if f.model != "" {
		if err := t.settings.UseModel(f.model, os.Environ()); err != nil {
			return fmt.Errorf("--model: %w", err)
		}
	}
	spec, err := f.spec(ctx, t.printer)
	if err == nil && f.verify {
		err = requireVerification(&spec, t.settings)
	}
	if err == nil {
		err = t.create(ctx, spec)
	}
	switch {
	case err == nil || t.session != nil:
		return err
	case ctx.Err() != nil:
		return errors.New("interrupted before the session began, so nothing was made")
	case f.config != "":
		return fmt.Errorf("%s: %w", f.config, err)
	}
	return err
}

// requireVerification adds to whatever a config file asks for.
func requireVerification(spec *lode.Spec, settings writer.Settings) (err error) {
	var v writer.Verify
	if err := spec.Fields.Decode("verify", &v); err != nil {
		return err
	}
	v.Check, v.Published, v.Lun = true, true, v.Lun || settings.LunURL != ""
	if spec.Fields == nil {
		spec.Fields = lode.Fields{}
	}
	spec.Fields["verify"], err = json.Marshal(v)
	return err
}

func (f *runFlags) spec(ctx context.Context, printer *terminal.Printer) (lode.Spec, error) {
	if f.config != "" {
		return readConfig(f.config, printer)
	}
	source, warning, err := repo.Locate(ctx, f.repo)
	if detached := errors.Is(err, repo.ErrNoBranch); err != nil && (!detached || f.branch == "") {
		return lode.Spec{}, err
	}
	if warning != "" {
		printer.Notef("warning: %s", warning)
	}
	source.Branch, source.Path = cmp.Or(f.branch, source.Branch), cmp.Or(f.path, source.Path)
	return lode.Spec{Source: source, Agent: f.agent}, nil
}
