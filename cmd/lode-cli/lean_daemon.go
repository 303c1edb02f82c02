package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/mcpserver/leanhost"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/tool/lean/daemon"
	"github.com/lode-agent/lode/tool/lean/incident"
)

func daemonClient() (*daemon.Client, error) {
	state, err := writer.StateDir(os.Environ())
	if err != nil {
		return nil, err
	}
	state, absErr := filepath.Abs(state)
	self, selfErr := os.Executable()
	build, buildErr := daemon.Build(self, daemonSettings()...)
	return &daemon.Client{
		Dir: filepath.Join(state, "lean", "daemons"), Build: build,
		Command: func(root string) *exec.Cmd {
			cmd := exec.Command(self, "lean", "daemon", "--root", root, "--build", build)
			cmd.Dir, cmd.Env = "/", append(os.Environ(), "LODE_WORKDIR="+state)
			return cmd
		},
		Started: func(status daemon.Status) { warn(status.Warnings) },
	}, errors.Join(absErr, selfErr, buildErr)
}

// daemonSettings lists what a daemon keeps from the shell that started it.
func daemonSettings() (settings []string) {
	for _, program := range []string{"lake", "rocq", "coqtop"} {
		path, _ := exec.LookPath(program) // its absence is a setting too
		settings = append(settings, path)
	}
	for name := range strings.FieldsSeq("LODE_SANDBOX LODE_SANDBOX_NETWORK LODE_SANDBOX_READ LODE_SANDBOX_ENV LODE_CHECK_TIMEOUT LODE_PACKAGE_CACHE ELAN_HOME") {
		settings = append(settings, os.Getenv(name))
	}
	return settings
}

func leanDaemonCommand(root *string) *cobra.Command {
	var build string
	cmd := &cobra.Command{
		Use: "daemon", Hidden: true, Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := daemonClient()
			if err != nil {
				return err
			}
			listener, err := daemon.Listener()
			if err != nil {
				return err
			}
			survived := recordDeath(*root)
			err = daemon.Serve(interruptible(cmd.Context()), listener, daemon.Options{
				Dir: client.Dir, Build: build, Root: *root,
				Open: func(ctx context.Context) (*daemon.Service, error) {
					host, warnings, err := openHost(ctx, lode.Allowlist{})
					call := func(ctx context.Context, name string, arguments []byte) (lode.ToolResult, error) {
						return host.Call(ctx, *root, name, arguments)
					}
					return &daemon.Service{Handler: call, Overview: host.Overview, Close: host.Close, Warnings: warnings}, err
				},
			})
			survived() // not deferred, as a panic would run it too
			return err
		},
	}
	cmd.Flags().StringVar(&build, "build", "", "")
	return cmd
}

// recordDeath has an incident recorded if the daemon ends before it has called the result.
func recordDeath(root string) (survived func()) {
	state, _ := writer.StateDir(os.Environ()) // its client has given it one
	watch, err := incident.In(state).Watch(incident.Incident{Kind: incident.Daemon, Root: root})
	if err != nil {
		return func() {} // on a full disk, say, it is better to serve with no record
	}
	_ = debug.SetCrashOutput(watch.File, debug.CrashOptions{}) // or the record only lacks a panic's text
	return func() { _ = watch.Cancel() }
}

// upkeepCommand prints as JSON what run makes of the user's daemons.
func upkeepCommand[T any](name, short string, run func(context.Context, *daemon.Client) (T, error)) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := daemonClient()
			if err != nil {
				return err
			}
			result, err := run(interruptible(cmd.Context()), client)
			if err != nil {
				return err
			}
			return json.NewEncoder(terminal.Guard(os.Stdout)).Encode(result)
		},
	}
}

func leanStatusCommand() *cobra.Command {
	type result struct {
		Daemons []daemon.Status `json:"daemons"`
	}
	return upkeepCommand("status", "List the daemons of all your projects", func(ctx context.Context, c *daemon.Client) (result, error) {
		list, err := c.List(ctx)
		return result{list}, err
	})
}

func leanStopCommand(root *string) *cobra.Command {
	type result struct {
		Stopped []daemon.Status `json:"stopped"`
	}
	var all bool
	cmd := upkeepCommand("stop", "End the project's daemon, and Lean with it", func(ctx context.Context, c *daemon.Client) (_ result, err error) {
		var project string
		if all && *root != "" {
			return result{}, usagef("give --all or --root, not both")
		} else if !all {
			if project, err = projectRoot(*root, "."); err != nil {
				return result{}, err
			}
		}
		stopped, err := c.Stop(ctx, project)
		return result{stopped}, err
	})
	cmd.Flags().BoolVar(&all, "all", false, "end the daemons of all your projects")
	return cmd
}

func leanPruneCommand() *cobra.Command {
	type result struct {
		Sockets     int `json:"sockets"`
		Directories int `json:"directories"`
	}
	return upkeepCommand("prune", "Remove what killed daemons and MCP servers left", func(ctx context.Context, c *daemon.Client) (r result, err error) {
		state, err := writer.StateDir(os.Environ())
		if err == nil {
			r.Sockets, err = c.Prune(ctx)
		}
		if err == nil {
			r.Directories, err = leanhost.Prune(state)
		}
		return r, err
	})
}
