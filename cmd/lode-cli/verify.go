package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

func verifyCommand() *cobra.Command {
	var work lean.LocalWork
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify [DIR | COMMIT]",
		Short: "Judge a working tree or a commit of a Lean project, with no model",
		Long: "Judge a working tree or a commit of a Lean project, with no model, and print the ledger.\n" +
			"It must build in a fresh copy, and weaken or assume nothing that its base did not.\n\n" +
			"The exit code is 0 if it passed, 1 if it was refused, and 2 if it could not be tested.",
		Example: "  lode-cli verify\n  lode-cli verify --base origin/main --prove Sort.sorted,Sort.perm",
		Args:    arguments(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				switch info, err := os.Stat(args[0]); {
				case args[0] == "":
					return usagef("the argument is empty: name a directory or a commit")
				case err == nil && info.IsDir():
					work.Dir = args[0]
				default:
					work.Commit = args[0]
				}
			}
			l, err := verify(interruptible(cmd.Context()), work)
			if err == nil {
				err = printLedger(terminal.Guard(os.Stdout), l, asJSON)
			}
			switch {
			case err != nil: // CI must be able to tell this from a refusal
				return inputError{fmt.Errorf("not verified: %w", err)}
			case !l.Passed():
				return errReported
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.Var(once{&work.Base, "REV"}, "base", "what to compare with; a branch stands for its merge base (default: HEAD if the tree has changes)")
	flags.Var(nameList{&work.Prove}, "prove", "theorems that must be proved")
	flags.Var(nameList{&work.Grants.Change}, "change", "theorems, definitions and dependencies that may change; * stands for any text")
	flags.Var(nameList{&work.Grants.Assume}, "assume", "open theorems, axioms and swapped implementations that may be relied on")
	flags.BoolVar(&asJSON, "json", false, "print the ledger as JSON, in place of Markdown")
	return cmd
}

// nameList is a [toolList] of declarations.
type nameList toolList

func (l nameList) String() string { return toolList(l).String() }
func (l nameList) Type() string   { return "NAMES" }

func (l nameList) Set(value string) error {
	if toolList(l).Set(value) != nil {
		return errors.New("the flag needs names, separated by commas")
	}
	return nil
}

func verify(ctx context.Context, work lean.LocalWork) (_ *ledger.Ledger, err error) {
	host, warnings, err := openHost(ctx, lode.Allowlist{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, host.Close()) }()
	warn(warnings)
	return host.Verify(ctx, work)
}

func printLedger(w io.Writer, l *ledger.Ledger, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(w, l.Markdown())
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(l)
}
