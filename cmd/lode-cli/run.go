package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/terminal"
)

type runFlags struct {
	startFlags
	answer         string
	images         []string
	withdraw, json bool
}

func runCommand() *cobra.Command {
	f := runFlags{startFlags: startFlags{oneTask: true}}
	cmd := &cobra.Command{
		Use:   "run (--repo REPO | --in-place | --config FILE | --resume ID | --continue) [flags] [TASK]",
		Short: "Give the agent a task, and wait for it",
		Long: `Give the agent a task, as the argument or on stdin, and wait for it.

Its answer goes to stdout and its progress to stderr. The exit code is 0 if the
run finished and no failed publish left work behind, 2 for bad flags or a bad
task, and otherwise 1.`,
		Args: arguments(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.Var(once{&f.answer, freeText}, "answer", "answer the session's question, in place of a task")
	registerImages(cmd, &f.images)
	flags.BoolVar(&f.withdraw, "withdraw", false, "withdraw the session's question, and give it the task")
	flags.BoolVar(&f.json, "json", false, "print the log's entries on stdout, as JSON lines")
	return cmd
}

func (f *runFlags) checkAnswer(args []string) error {
	switch {
	case f.resume == "" && (f.answer != "" || f.withdraw):
		return usagef("--answer and --withdraw need --resume")
	case f.answer != "" && (f.withdraw || len(args) > 0):
		return usagef("--answer takes the place of a task and of --withdraw")
	case f.answer != "" && len(f.images) > 0:
		return usagef("--image goes with a task, and not with --answer")
	}
	return nil
}

func (f *runFlags) run(ctx context.Context, args []string) (err error) {
	if err := cmp.Or(f.findLatest(ctx), f.check(), f.checkAnswer(args)); err != nil {
		return err
	}
	format := terminal.Progress
	if f.json {
		format = terminal.JSON
	}
	printer := terminal.NewPrinter(os.Stdout, os.Stderr, format)
	t := turn{answer: f.answer, withdraw: f.withdraw, quiet: f.json}
	if t.images, err = terminal.ReadImages(f.images...); err != nil {
		return inputError{err}
	}
	if f.answer == "" {
		if t.task, err = readTask(args, printer); err != nil {
			return err
		}
	}

	surviveClosedPipes()
	ctx = interruptible(ctx)
	return f.start(ctx, printer, func(s *started) error {
		t.started = s
		return t.take(ctx)
	})
}
