package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/acp"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/tool/mcp"
)

func acpCommand() *cobra.Command {
	var model string
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be an editor's agent, by the Agent Client Protocol on stdin and stdout",
		Long: "Be an editor's agent, by the Agent Client Protocol on stdin and stdout.\n" +
			"Zed, JetBrains IDEs and Neovim plugins start this command themselves: see docs/editors.md.",
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			surviveClosedPipes()
			printer := terminal.NewPrinter(io.Discard, os.Stderr, terminal.Progress)
			return acp.Serve(interruptible(cmd.Context()), os.Stdin, os.Stdout, acp.Options{
				Version: version(), MCP: mcp.Options{Environ: os.Environ()}, Logger: printer.Logger(),
				Config: func(ctx context.Context) (lode.Config, error) {
					settings, err := userSettings(ctx)
					if err != nil {
						return lode.Config{}, err
					}
					return writer.Config(settings)
				},
				Project: func(ctx context.Context, dir string, stored *lode.Status) (acp.Project, error) {
					return editorProject(ctx, printer, writer.UserOptions{Dir: dir, Resume: stored, Attended: true, Model: model})
				},
			})
		},
	}
	cmd.Flags().Var(once{&model, "PROVIDER/NAME"}, "model", "the model, such as openai/gpt-6.1-sol; a loaded session switches to it")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("model", completeModel))
	return cmd
}

// editorProject readies a session as chat would.
func editorProject(ctx context.Context, printer *terminal.Printer, opts writer.UserOptions) (acp.Project, error) {
	setup, err := userSetup(ctx, printer, opts)
	if err != nil {
		return acp.Project{}, err
	}
	f := startFlags{attended: true, model: opts.Model}
	if opts.Resume != nil {
		f.resume = opts.Resume.ID
	} else if setup.Endpoint.Name == "" && setup.ModelNote() == "" {
		return acp.Project{}, errNoModel
	} else if err := setup.CheckModel(nil); err != nil {
		return acp.Project{}, err
	}
	cfg, servers, err := setup.Config(ctx)
	if err != nil {
		return acp.Project{}, err
	}
	warnings := setup.Warnings
	for _, warning := range servers.Warnings() {
		warnings = append(warnings, warning.String())
	}
	return acp.Project{
		Config: cfg, Approve: setup.Files.Approvals, Spec: setup.Spec, Warnings: warnings, Note: writer.CheckNote, Close: servers.Close,
		Prepare: func(ctx context.Context, session *lode.Session) error {
			return f.prepare(ctx, &started{session: session, printer: printer}, setup)
		},
	}, nil
}
