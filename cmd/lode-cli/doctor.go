package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/lode-cli/internal/doctor"
	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/mcpserver/leanhost"
	"github.com/lode-agent/lode/lode/report"
	"github.com/lode-agent/lode/lode/terminal"
)

func doctorCommand() *cobra.Command {
	var (
		asReport bool
		model    doctor.Model
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what lode needs and lacks here, and how to get it",
		Args:  arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if asReport {
				return printReport(cmd.Context(), model, report.Form{})
			}
			out := terminal.Guard(os.Stdout)
			findings := append(doctor.Examine(cmd.Context(), os.Environ(), model), doctor.Incidents(os.Environ())...)
			for _, finding := range findings {
				fmt.Fprintln(out, finding)
				if finding.Verdict == doctor.Missing {
					err = errReported
				}
			}
			if root, outside := leanhost.FindRoot("."); outside == nil && doctor.UntestedLean(findings) {
				return cmp.Or(tryLean(interruptible(cmd.Context()), out, root), err)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asReport, "report", false, "print a bug report, as the command report does")
	cmd.Flags().BoolVar(&model.Call, "call", false, "try the model with one small request, which its provider may bill")
	cmd.Flags().Var(once{&model.Name, "PROVIDER/NAME"}, "model", "look at this model in place of the default")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("model", completeModel))
	return cmd
}

func tryLean(ctx context.Context, out io.Writer, root string) error {
	host, _, err := openHost(ctx, lode.Allow("lean_doctor"))
	if err != nil {
		return err
	}
	for _, finding := range doctor.TryLean(ctx, host, root) {
		fmt.Fprintln(out, finding)
	}
	return host.Close()
}
