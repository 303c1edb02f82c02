package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/lode-cli/internal/doctor"
	"github.com/lode-agent/lode/lode/terminal"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what lode needs and lacks here, and how to get it",
		Args:  arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			out := terminal.Guard(os.Stdout)
			for _, finding := range doctor.Examine(cmd.Context(), os.Environ()) {
				fmt.Fprintf(out, "%-8s %-9s %s\n", finding.Verdict, finding.Subject, finding.Detail)
				if finding.Verdict == doctor.Missing {
					err = errReported
				}
			}
			return err
		},
	}
}
