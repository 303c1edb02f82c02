package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/lode-cli/internal/doctor"
	"github.com/lode-agent/lode/lode/report"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live"
)

func reportCommand() *cobra.Command {
	var form report.Form
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Print a bug report in Markdown, with no secrets; nothing is uploaded",
		Args:  arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printReport(cmd.Context(), doctor.Model{}, form)
		},
	}
	cmd.Flags().BoolVar(&form.Confidential, "confidential", false, "also leave out all paths, file names, messages and values of settings")
	return cmd
}

func printReport(ctx context.Context, model doctor.Model, form report.Form) error {
	_, err := fmt.Print(reportSources(model).Markdown(ctx, form))
	return err
}

func reportSources(model doctor.Model) report.Sources {
	state, _ := writer.StateDir(os.Environ()) // the checks say why there is none
	daemons := func(ctx context.Context) ([]live.Overview, error) {
		client, err := daemonClient()
		if err != nil {
			return nil, err
		}
		return client.Overview(ctx)
	}
	return report.Sources{
		Version: version(), Environ: os.Environ(), Incidents: incident.In(state),
		Checks: func(ctx context.Context) []report.Check {
			return doctor.Checks(doctor.Examine(ctx, os.Environ(), model))
		},
		Lean: []func(context.Context) ([]live.Overview, error){daemons},
	}
}
