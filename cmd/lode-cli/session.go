package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
)

func sessionCommand() *cobra.Command {
	return group("session", "List, read, undo, fork, prune and delete saved sessions",
		sessionList(), sessionShow(), sessionLog(), sessionDiff(), sessionUndo(), sessionRedo(), sessionFork(), sessionPrune(), sessionDelete())
}

func sessionList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the sessions, the most recently active first", Args: arguments(cobra.NoArgs)}
	asJSON := cmd.Flags().Bool("json", false, "print each status as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withEngine(cmd.Context(), func(engine *lode.Engine) error {
			var sessions []lode.Status
			var damage []error
			for status, err := range engine.List(cmd.Context()) {
				if err != nil {
					damage = append(damage, err)
				} else {
					sessions = append(sessions, status)
				}
			}
			if *asJSON {
				return errors.Join(append(damage, printJSON(sessions...))...)
			}
			return errors.Join(append(damage, terminal.WriteList(os.Stdout, sessions))...)
		})
	}
	return cmd
}

func sessionShow() *cobra.Command {
	cmd := oneSession("show", "Show a session's status")
	asJSON := cmd.Flags().Bool("json", false, "print the status as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withSession(cmd.Context(), args[0], func(session *lode.Session) error {
			status, err := session.Status(cmd.Context())
			if err != nil {
				return err
			} else if *asJSON {
				return printJSON(status)
			}
			return terminal.WriteStatus(os.Stdout, status)
		})
	}
	return cmd
}

func sessionLog() *cobra.Command {
	cmd := oneSession("log", "Print a session's log")
	asJSON := cmd.Flags().Bool("json", false, "print each entry as a line of JSON")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on until the run in progress ends")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format := terminal.Transcript
		if *asJSON {
			format = terminal.JSON
		}
		printer := terminal.NewPrinter(os.Stdout, os.Stderr, format)
		return withSession(cmd.Context(), args[0], func(session *lode.Session) error {
			if *follow {
				return errors.Join(printer.Follow(cmd.Context(), session, 0), printer.Err())
			}
			page, err := session.Log(cmd.Context(), lode.LogQuery{})
			for _, entry := range page.Entries {
				printer.Entry(entry)
			}
			return errors.Join(err, printer.Err())
		})
	}
	return cmd
}

func sessionDiff() *cobra.Command {
	cmd := oneSession("diff", "Print a session's unpublished changes as a patch; in place, those that it made")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// The session is let go before the patch is printed, since a pager may sit on it.
		var patch bytes.Buffer
		err := withSession(cmd.Context(), args[0], func(session *lode.Session) error {
			return session.Diff(cmd.Context(), &patch)
		})
		if err == nil {
			_, err = patch.WriteTo(terminal.Guard(os.Stdout))
		}
		return err
	}
	return cmd
}

func sessionFork() *cobra.Command {
	cmd := oneSession("fork", "Copy a session, with its files as they were after an entry, and print the new id")
	at := cmd.Flags().Int("at", 0, "the entry's `INDEX`, as in log --json (default: the last)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := interruptible(cmd.Context())
		return withSession(ctx, args[0], func(session *lode.Session) error {
			status, err := session.Status(ctx)
			if err != nil {
				return err
			} else if !cmd.Flags().Changed("at") {
				*at = status.Entries - 1
			}
			fork, err := session.Fork(ctx, *at)
			if err == nil {
				_, err = fmt.Println(fork.ID())
			}
			return err
		})
	}
	return cmd
}

func sessionDelete() *cobra.Command {
	cmd := oneSession("delete", "Delete a session, with its log and its unpublished changes")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withSession(cmd.Context(), args[0], func(session *lode.Session) error {
			if err := session.Delete(cmd.Context()); err != nil {
				return err
			}
			_, err := fmt.Println("deleted", session.ID())
			return err
		})
	}
	return cmd
}

// oneSession returns a command whose argument is a session's id.
func oneSession(name, short string) *cobra.Command {
	return &cobra.Command{
		Use: name + " ID", Short: short,
		Args: cobra.MatchAll(arguments(cobra.ExactArgs(1)), func(_ *cobra.Command, args []string) error { return checkID(args[0]) }),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, noFiles
			}
			return completeID(cmd, args, typed)
		},
	}
}

func withEngine(ctx context.Context, use func(*lode.Engine) error) error {
	settings, err := userSettings(ctx)
	if err != nil {
		return err
	}
	settings.Retention = 0 // to look at a session must not prune it
	engine, err := openEngine(ctx, settings)
	if err != nil {
		return err
	}
	defer engine.Close()
	return use(engine)
}

func withSession(ctx context.Context, id string, use func(*lode.Session) error) error {
	return withFix(withEngine(ctx, func(engine *lode.Engine) error {
		session, err := findSession(ctx, engine, id)
		if err != nil {
			return err
		}
		return use(session)
	}), id)
}

func printJSON[T lode.Status | lode.Pruned | lode.UndoReport | grantJSON](values ...T) error {
	encoder := json.NewEncoder(terminal.Guard(os.Stdout))
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}
