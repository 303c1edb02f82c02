package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
)

func trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Let a project's .lode/settings.toml widen what sessions may do, and start programs",
		Long: "Let a project's .lode/settings.toml widen what sessions may do, and start programs.\n" +
			"It prints what the file asks for. The trust ends when the file changes.",
		Args:              arguments(cobra.MaximumNArgs(1)),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := "."
			if len(args) == 1 {
				dir = args[0]
			}
			stateDir, err := writer.StateDir(os.Environ())
			switch {
			case dir == "":
				return usagef("the argument is empty: name a directory")
			case err != nil:
				return err
			case revoke:
				return revokeTrust(terminal.Guard(os.Stdout), dir, stateDir)
			}
			return trust(terminal.Guard(os.Stdout), dir, stateDir)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "end the trust")
	return cmd
}

func trust(out io.Writer, dir, stateDir string) error {
	files, err := settings.ProjectFiles(dir, stateDir)
	if err != nil {
		return err
	} else if len(files) == 0 {
		return errors.New("this project has no .lode/settings.toml")
	}
	for _, f := range files {
		requests := f.Requests()
		if len(requests) == 0 {
			fmt.Fprintf(out, "%s only narrows, and needs no trust\n", f.Path)
			continue
		}
		fmt.Fprintf(out, "%s asks for:\n", f.Path)
		for _, request := range requests {
			fmt.Fprintln(out, " ", request)
		}
		if err := f.Trust(stateDir); err != nil {
			return err
		}
		fmt.Fprintf(out, "It is trusted until it changes. To end that: %s\n", commandLine("trust", "--revoke", f.Project))
	}
	return nil
}

func revokeTrust(out io.Writer, dir, stateDir string) error {
	paths, err := settings.Revoke(dir, stateDir)
	for _, path := range paths {
		fmt.Fprintf(out, "%s is no longer trusted\n", path)
	}
	if err == nil && len(paths) == 0 {
		fmt.Fprintln(out, "this project was not trusted")
	}
	return err
}
