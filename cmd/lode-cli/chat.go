package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lode-agent/lode/lode/terminal"
)

func chatCommand() *cobra.Command {
	f := startFlags{attended: true}
	var images []string
	cmd := &cobra.Command{
		Use:   "chat [--isolated | --repo REPO | --config FILE | --resume ID | --continue] [flags] [MESSAGE]",
		Short: "Talk with the agent, by default about the repository here",
		Long: `Talk with the agent, by default about the repository here.

It works on your files as they are, in the sandbox, and commits nothing unless you
ask. With --isolated, --repo or --branch it works in a private checkout instead.

What you enter during a run steers it. Ctrl-C aborts the run, Ctrl-D leaves,
and /help lists the rest.`,
		Args: arguments(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error { return chat(cmd.Context(), &f, images, args) },
	}
	f.register(cmd)
	registerImages(cmd, &images)
	return cmd
}

func chat(ctx context.Context, f *startFlags, images, args []string) (err error) {
	if err := f.findLatest(ctx); err != nil {
		return err
	} else if err := f.check(); err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb" {
		return inputError{fmt.Errorf("%w, and not a dumb one: use %s", terminal.ErrNoTerminal, commandLine("run"))}
	}
	printer := terminal.NewPrinter(os.Stdout, os.Stderr, terminal.Progress)
	opts := terminal.ChatOptions{Color: os.Getenv("NO_COLOR") == ""}
	if opts.Images, err = terminal.ReadImages(images...); err != nil {
		return inputError{err}
	}
	if len(args) > 0 {
		if opts.Message, err = readTask(args, printer); err != nil {
			return err
		}
	}

	// No signal may end the process while the terminal is raw.
	surviveClosedPipes()
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	return f.start(ctx, printer, func(s *started) error {
		s.announce()
		err := printer.Chat(ctx, s.session, os.Stdin, opts)
		stop()
		ctx := context.WithoutCancel(ctx)
		if after, unknown := s.session.Status(ctx); s.isNew && unknown == nil && after.Entries == s.before.Entries {
			printer.Notef("nothing was said, so the session is not kept")
			return s.discard(ctx, err)
		}
		after, _ := s.session.Status(ctx) // without it, there is only less to say
		printer.Cost(s.before, after)
		if after.Unpublished != nil {
			printer.Notef("work is unpublished; to resume: %s", s.resumeLine(ctx, "chat"))
		} else {
			s.sayHowToResume(ctx, "chat")
		}
		return err
	})
}
