// Command lode-http serves lode's Lean writer over HTTP.
//
//	LODE_TOKEN=secret lode-http
//
// It only wires packages writer and httpapi together, as any Go program can.
// See docs/server.md, or lode-http --help.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
	"github.com/lode-agent/lode/repo/githost"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

const about = `lode-http serves a coding agent that edits a project, checks it and publishes
it. The API is described at /openapi.json, and the console is at /console. To
run one task from stdin with no server, use lode-cli run.

Settings come from the environment. docs/configuration.md has them all:
  LODE_TOKEN        the bearer token; without one, only loopback is served
  LODE_PORT         8080, or 0 for any free port
  LODE_ADDR         the host, or host:port, to listen on
  LODE_WORKDIR      the state directory
  LODE_HUB          1 to serve the hub at /hub
  LODE_BACKUP_DIR   where to keep daily backups
  LODE_MODEL_NAME   the default model, with LODE_MODEL_API and LODE_MODEL_API_KEY`

// A usageError is a mistake in the command line, and is followed by the usage.
type usageError struct{ error }

func main() {
	landlock.Init()
	githost.Init()

	cmd, err := rootCommand().ExecuteC()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "lode:", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprint(os.Stderr, cmd.UsageString())
		if strings.HasPrefix(cmd.CommandPath(), "lode-http hub") {
			os.Exit(int(api.Invalid))
		}
		os.Exit(exitUsage)
	}
	os.Exit(exitFailed)
}

func rootCommand() *cobra.Command {
	serve := serveCommand()
	root := &cobra.Command{
		Use: "lode-http", Long: about, Version: version(),
		Args: noArguments, RunE: serve.RunE,
		SilenceErrors: true, SilenceUsage: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.AddCommand(serve, migrateCommand(), backupCommand(), restoreCommand(), hubCommand())
	return root
}

func noArguments(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case args[0] == "run":
		return usageError{errors.New(`"run" is a command of lode-cli`)}
	default:
		return usageError{fmt.Errorf("unknown command %q", args[0])}
	}
}

// version is the module's version, which go build takes from git.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
