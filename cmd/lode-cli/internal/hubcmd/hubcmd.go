// Package hubcmd is the command "lode-cli hub", which has exit codes and
// output conventions of its own.
package hubcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
)

const name = "hub"

// Command returns the command, with all those below it.
func Command() *cobra.Command {
	cmd := group(name, "Work in a hub's repository, in a sandboxed session",
		loginCommand(), meCommand(), sessionCommand(), execCommand(), tokenCommand(), adminCommand(), guideCommand(), mcpCommand())
	cmd.Example = `  lode-cli hub login https://lode.example/hub --token lode_...
  export LODE_SESSION=$(lode-cli hub session create --purpose "Tidy the index")
  lode-cli hub exec -- 'git commit -am "Tidy the index" && git push'`
	cmd.PersistentFlags().Bool("json", false, "print JSON, as when the output is piped")
	// A closed stdout is then an error to see, and not a signal that kills.
	cmd.PersistentPreRun = func(*cobra.Command, []string) { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
	return cmd
}

// Owns reports whether cmd is [Command] or one below it.
func Owns(cmd *cobra.Command) bool {
	path := strings.Fields(cmd.CommandPath())
	return len(path) > 1 && path[1] == name
}

// An exitStatus is that of a command that ran in a session.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Report explains a command's error, and returns the exit code for it.
func Report(stderr io.Writer, err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if errors.Is(err, syscall.EPIPE) {
		return 0
	}
	fmt.Fprintln(stderr, "lode:", err)
	if refused, ok := errors.AsType[*api.Error](err); ok {
		return int(refused.Code)
	}
	return int(api.Invalid)
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return fmt.Errorf("name a command: see %s --help", cmd.CommandPath())
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// An invocation is one run of a command that talks to the hub.
type invocation struct {
	ctx  context.Context
	hub  *client.Client
	args []string
	output
}

// command returns a command that needs a token. Its arguments are those that
// use names, and are optional if they are in brackets.
func command(use, short string, run func(*invocation) error) *cobra.Command {
	most := strings.Count(use, " ")
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.RangeArgs(most-strings.Count(use, "["), most),
		RunE: func(cmd *cobra.Command, args []string) error {
			hub, err := savedLogin().connect(true)
			if err != nil {
				return err
			}
			return run(&invocation{cmd.Context(), hub, args, outputOf(cmd)})
		},
	}
}

func meCommand() *cobra.Command {
	return command("me", "Show whose token this is", func(in *invocation) error {
		me, err := in.hub.Me(in.ctx)
		return in.show(err, me, row{"user", me.User}, row{"id", me.UserID}, row{"admin", me.Admin}, row{"token", me.Token})
	})
}

func guideCommand() *cobra.Command {
	return &cobra.Command{
		Use: "guide [okf]", Short: "Print the guide to working in the hub, or to the Open Knowledge Format",
		ValidArgs: []string{"okf"}, Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			hub, err := savedLogin().connect(false)
			if err != nil {
				return err
			}
			text, err := hub.Guide(cmd.Context(), strings.Join(args, ""))
			if err == nil {
				_, err = io.WriteString(outputOf(cmd).stdout, text)
			}
			return err
		},
	}
}

func mcpCommand() *cobra.Command {
	return command("mcp", "Serve the hub's tools over MCP, on stdin and stdout", func(in *invocation) error {
		return in.hub.ServeMCP(in.ctx, &mcp.StdioTransport{})
	})
}
