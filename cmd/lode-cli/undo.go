package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
)

func sessionUndo() *cobra.Command {
	return undoCommand("undo", "Put back the files that a session's last run changed", (*lode.Session).Undo)
}

func sessionRedo() *cobra.Command {
	return undoCommand("redo", "Reverse a session's last undo", (*lode.Session).Redo)
}

func undoCommand(name, short string, move func(*lode.Session, context.Context) (lode.UndoReport, error)) *cobra.Command {
	cmd := oneSession(name, short)
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withSession(cmd.Context(), args[0], func(session *lode.Session) error {
			report, err := move(session, cmd.Context())
			if err != nil {
				return err
			} else if *asJSON {
				return printJSON(report)
			}
			return terminal.WriteUndo(os.Stdout, report)
		})
	}
	return cmd
}
