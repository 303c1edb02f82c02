package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/internal/clouds"
	"github.com/lode-agent/lode/cmd/lode-cli/internal/doctor"
	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/prove"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
)

const maxSearchSeconds = 24 * 3600

type proveFlags struct {
	seconds       float64
	attempts      int
	model         string
	budget        lode.Budget
	noModel, json bool
}

func proveCommand() *cobra.Command {
	var f proveFlags
	cmd := &cobra.Command{
		Use:   "prove [FILE | NAME]...",
		Short: "Close the sorries of the Lean project here, with or without a model",
		Long: `Close the sorries of the Lean project here, or of some files or theorems, in place.

Automation goes first, and needs no key. If a model is set, it gets the goals that
are left. Only what the judge has accepted is written, and nothing else is touched.

The exit code is 0 if every goal is proved, 1 if one is open or refuted, and 2 if
the work could not begin or be judged, or the model could not be used.`,
		Example: "  lode-cli prove\n  lode-cli prove --no-model --seconds 60 Sort.lean\n  lode-cli prove --attempts 4 --budget usd=2 srt_sorted",
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return []string{"lean"}, cobra.ShellCompDirectiveFilterFileExt
		},
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Float64Var(&f.seconds, "seconds", prove.DefaultSearch.Seconds(), "give automation `N` seconds for each sorry")
	flags.BoolVar(&f.noModel, "no-model", false, "use automation alone, even if a model is set")
	flags.Var(once{&f.model, "PROVIDER/NAME"}, "model", "the model, such as openai/gpt-6.1-sol")
	flags.IntVar(&f.attempts, "attempts", 1, "give each goal to `N` sessions at once; the first proof wins")
	flags.Var(budgetFlag{&f.budget}, "budget", "what the model may spend on all goals together, such as usd=5,tokens=500000,seconds=900")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON, in place of the text")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("model", completeModel))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("budget", completeList(noFiles|cobra.ShellCompDirectiveNoSpace, "usd=", "tokens=", "seconds=")))
	return cmd
}

func (f *proveFlags) check() error {
	switch {
	case !(f.seconds >= 0.001 && f.seconds <= maxSearchSeconds):
		return usagef("--seconds must be above 0, and at most %d", maxSearchSeconds)
	case f.attempts < 1 || f.attempts > prove.MaxAttempts:
		return usagef("--attempts must be from 1 to %d", prove.MaxAttempts)
	case f.noModel && f.model != "":
		return usagef("--no-model contradicts --model")
	}
	return nil
}

func (f *proveFlags) run(ctx context.Context, targets []string) error {
	if err := f.check(); err != nil {
		return err
	}
	surviveClosedPipes()
	ctx = interruptible(ctx)
	printer := terminal.NewPrinter(os.Stdout, os.Stderr, terminal.Progress)
	opts, err := f.options(ctx, printer)
	if err != nil {
		return inputError{err}
	}
	view := &proveView{printer: printer, out: terminal.Guard(os.Stdout), opts: opts, json: f.json, stop: func() {}}
	opts.Targets, opts.Progress = targets, view.step
	defer context.AfterFunc(ctx, func() {
		printer.Notef("stopping: proofs that were found are still judged and written; interrupt again to quit at once")
	})()
	report, err := prove.Run(ctx, opts)
	if view.stop(); report != nil {
		err = errors.Join(err, view.finish(report))
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case err != nil:
		return inputError{err}
	case report.Count(prove.Proved) < len(report.Goals):
		return errReported
	}
	return nil
}

func (f *proveFlags) options(ctx context.Context, printer *terminal.Printer) (prove.Options, error) {
	environ := append(os.Environ(), "LODE_LIAISON_URL=", "LODE_LUN_URL=")
	files, environ, err := writer.ReadFiles(environ, ".")
	if err != nil {
		return prove.Options{}, err
	}
	if f.noModel { // a fault in its settings must not matter
		environ = doctor.WithoutModels(environ)
	}
	settings, warnings, err := writer.FromEnv(ctx, environ)
	if err != nil {
		return prove.Options{}, err
	}
	for _, warning := range append(warnings, files.Notices...) {
		printer.Notef("warning: %s", warning)
	}
	settings.Local, settings.Clouds = true, clouds.All()
	opts := prove.Options{
		StateDir: settings.Dir, Sandbox: settings.Sandbox, PackageCache: settings.PackageCache, Timeout: settings.CheckTimeout,
		Search: time.Duration(f.seconds * float64(time.Second)), Attempts: f.attempts, Budget: overlay(lode.Budget{USD: files.USD, Tokens: files.Tokens, Seconds: files.Seconds}, f.budget), Steps: settings.Limits.Steps,
		Logger: printer.Logger(),
	}
	if f.model != "" {
		if err := settings.UseModel(f.model, environ); err != nil {
			return opts, fmt.Errorf("--model: %w", err)
		}
	}
	switch unusable := settings.CheckModel(nil); {
	case f.noModel:
	case unusable != nil && f.model != "":
		return opts, fmt.Errorf("--model: %w", unusable)
	case settings.Endpoint.Name == "" && settings.ModelNote() == "":
		printer.Notef("no model is set, so only automation runs; with a key such as ANTHROPIC_API_KEY, a model gets the goals that are left")
	case unusable != nil:
		printer.Notef("only automation runs: %v", unusable)
	default:
		if note := settings.ModelNote(); note != "" {
			printer.Notef("%s", note)
		}
		opts.Model, err = settings.DefaultModel(ctx)
	}
	return opts, err
}
