package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/lode-cli/internal/doctor"
	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/mcpserver/leanhost"
	"github.com/lode-agent/lode/lode/report"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/tool/lean/live"
)

func mcpCommand() *cobra.Command {
	var root, file string
	var tools []string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve live Lean and Rocq to an MCP client, on stdin and stdout",
		Long: "Serve live Lean and Rocq to an MCP client, on stdin and stdout. It needs no model and no key.\n" +
			"The project is the one around the working directory, --root, or the workspace that a call names.",
		Example: "  claude mcp add lode -- lode-cli mcp\n  lode-cli mcp --self-check Main.lean",
		Args:    arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := interruptible(cmd.Context())
			var allow lode.Allowlist
			if cmd.Flags().Changed("tools") {
				if allow = lode.Allow(tools...); len(tools) == 0 {
					return usagef("--tools needs at least one name")
				}
			}
			if file != "" {
				return selfCheck(ctx, root, file, tools)
			}
			return serveMCP(ctx, root, allow)
		},
	}
	cmd.Flags().Var(once{&root, "DIR"}, "root", "the project (default: the one around the working directory)")
	cmd.Flags().StringSliceVar(&tools, "tools", nil, "offer only these `NAMES`, separated by commas")
	cmd.Flags().Var(once{&file, "FILE"}, "self-check", "start the server, have it check a .lean or .v file, and exit")
	return cmd
}

func serveMCP(ctx context.Context, root string, allow lode.Allowlist) (err error) {
	if root, err = projectRoot(root, "."); err != nil && !errors.Is(err, leanhost.ErrNoProject) {
		return err
	}
	leanTools := allow
	if !allow.IsZero() {
		leanTools = lode.Allow(slices.DeleteFunc(allow.Names(), func(name string) bool { return name == report.ToolName })...)
	}
	host, warnings, err := openHost(ctx, leanTools)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Close()) }()
	warn(warnings)
	server, err := host.Server(root, version())
	if err != nil {
		return err
	}
	if allow.Allows(report.ToolName) {
		sources := reportSources(doctor.Model{})
		own := func(ctx context.Context) ([]live.Overview, error) { return host.Overview(ctx), nil }
		sources.Lean = slices.Insert(sources.Lean, 0, own)
		sources.AddTool(server)
	}
	surviveClosedPipes()
	defer context.AfterFunc(ctx, func() { _ = host.Close() })() // the server waits for its calls
	if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}

func selfCheck(ctx context.Context, root, file string, tools []string) error {
	root, rootErr := projectRoot(root, file)
	file, absErr := filepath.Abs(file)
	self, selfErr := os.Executable()
	if err := cmp.Or(rootErr, absErr, selfErr); err != nil {
		return err
	}
	server := exec.Command(self, "mcp", "--root", root)
	for _, name := range tools {
		server.Args = append(server.Args, "--tools="+name)
	}
	server.Stderr = os.Stderr
	line, err := leanhost.SelfCheck(ctx, &mcp.CommandTransport{Command: server}, file)
	if err == nil {
		_, err = fmt.Fprintln(terminal.Guard(os.Stdout), line)
	}
	return err
}

// projectRoot returns the directory that --root gave, or else the project around a path.
func projectRoot(given, around string) (string, error) {
	if given != "" {
		return leanhost.Root(given)
	}
	root, err := leanhost.FindRoot(around)
	if errors.Is(err, leanhost.ErrNoProject) {
		err = fmt.Errorf("%w: name the project with --root", err)
	}
	return root, err
}

func openHost(ctx context.Context, allow lode.Allowlist) (*leanhost.Host, []string, error) {
	// No model or service is used, so a fault in their settings must not matter.
	environ := append(doctor.WithoutModels(os.Environ()), "LODE_LIAISON_URL=", "LODE_LUN_URL=")
	settings, warnings, err := writer.FromEnv(ctx, environ)
	if err != nil {
		return nil, nil, err
	}
	host, err := leanhost.Open(leanhost.Options{
		Dir: settings.Dir, Sandbox: settings.Sandbox, Allow: allow, Timeout: settings.CheckTimeout, PackageCache: settings.PackageCache,
	})
	return host, warnings, err
}

func warn(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(terminal.Guard(os.Stderr), "lode: warning:", warning)
	}
}
