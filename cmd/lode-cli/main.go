// Command lode-cli runs lode's Lean writer from a terminal or a script.
//
//	lode-cli run --repo . "Prove that reverse is an involution."
//
// See docs/cli.md, or lode-cli --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/lode-cli/internal/hubcmd"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
)

const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
)

// A usageError is a mistake in the command line, and is followed by the usage.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An inputError is a task that cannot be used, or work that cannot be tested.
type inputError struct{ error }

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

func main() {
	landlock.Init()
	os.Exit(execute())
}

func execute() int {
	cmd, err := rootCommand().ExecuteContextC(context.Background())
	if err == nil {
		return exitOK
	}
	stderr := terminal.Guard(os.Stderr)
	if hubcmd.Owns(cmd) {
		return hubcmd.Report(stderr, err)
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, "lode:", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprint(stderr, cmd.UsageString())
		return exitUsage
	}
	if _, ok := errors.AsType[inputError](err); ok {
		return exitUsage
	}
	return exitFailed
}

func rootCommand() *cobra.Command {
	root := group("lode-cli", "A coding agent that edits a project, in Lean or any other language, and lands only what passes its check",
		chatCommand(),
		runCommand(),
		proveCommand(),
		verifyCommand(),
		sessionCommand(),
		grantsCommand(),
		trustCommand(),
		acpCommand(),
		mcpCommand(),
		leanCommand(),
		hubcmd.Command(),
		modelsCommand(),
		doctorCommand(),
		reportCommand(),
		skillCommand(),
	)
	root.Example = `  lode-cli doctor
  lode-cli prove
  lode-cli chat --approve bash,publish
  lode-cli run --repo . "Prove that reverse is an involution."
  lode-cli run --repo . < task.md    # the task on stdin`
	root.CompletionOptions.SetDefaultShellCompDirective(noFiles)
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	return root
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usagef("name a command")
			}
			return usagef("unknown command %q", args[0])
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// version is the module's version, which go build takes from git.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
