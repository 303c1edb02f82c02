package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/lode-cli/internal/doctor"
	"github.com/lode-agent/lode/lode/terminal"
)

func doctorCommand() *cobra.Command {
	var report bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what lode needs and lacks here, and how to get it",
		Args:  arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			out := terminal.Guard(os.Stdout)
			findings := doctor.Examine(cmd.Context(), os.Environ())
			if report {
				_, err := fmt.Fprint(out, doctor.Card(version(), findings, os.Environ()))
				return err
			}
			for _, finding := range findings {
				fmt.Fprintln(out, finding)
				if finding.Verdict == doctor.Missing {
					err = errReported
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&report, "report", false, "print a card for a bug report, with home paths and secrets removed")
	return cmd
}
