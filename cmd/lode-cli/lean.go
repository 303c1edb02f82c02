package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/mcpserver/leanhost"
	"github.com/lode-agent/lode/lode/terminal"
)

func leanCommand() *cobra.Command {
	var root string
	cmd := group("lean", "Ask a warm Lean server about your project, from a shell",
		leanStatusCommand(), leanStopCommand(&root), leanPruneCommand(), leanDaemonCommand(&root))
	for _, t := range leanhost.Catalog() {
		cmd.AddCommand(operationCommand(t, &root))
	}
	cmd.Long = cmd.Short + ".\n\nEach operation prints one JSON object. Lines and characters count from 0.\n" +
		"The exit code is 1 if the request failed, or if Lean rejected the file or the text.\n" +
		"The first command starts a daemon for the project, which ends when it is idle."
	cmd.Example = "  lode-cli lean sync Main.lean\n  lode-cli lean todo Main.lean\n  lode-cli lean probe --declaration add_zero 'omega'"
	cmd.PersistentFlags().Var(once{&root, "DIR"}, "root", "the project (default: the one around the file or the working directory)")
	return cmd
}

// operationCommand makes "lean run-at" of the tool lean_run_at.
func operationCommand(t lode.Tool, root *string) *cobra.Command {
	summary, _, _ := strings.Cut(t.Description(), ". ")
	cmd := &cobra.Command{Short: strings.TrimSuffix(summary, "."), Long: t.Description()}
	params := bindParameters(cmd, t)
	cmd.Use = strings.TrimSpace(dashed(strings.TrimPrefix(t.Name(), "lean_")) + " " + params.usage())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values, err := params.parse(cmd, args)
		if err != nil {
			return err
		}
		file := "."
		if values["path"] != nil {
			_ = json.Unmarshal(values["path"], &file) // it has just been quoted
		}
		project, path, err := locate(*root, file)
		if err != nil {
			return err
		}
		if values["path"] != nil {
			values["path"] = quote(path)
		}
		encoded, err := json.Marshal(values)
		if err != nil {
			return err
		}
		return operate(interruptible(cmd.Context()), project, t.Name(), encoded)
	}
	return cmd
}

// locate returns the project of a file, and the file's path from there. The file
// need not exist, since one that has been deleted can still be closed.
func locate(root, file string) (project, path string, err error) {
	dir, name := filepath.Split(file)
	if dir, err = leanhost.Root(cmp.Or(dir, ".")); err != nil {
		return "", "", err
	}
	if project, err = projectRoot(root, dir); err != nil {
		return "", "", err
	}
	path, err = filepath.Rel(project, filepath.Join(dir, name))
	return project, path, err
}

func operate(ctx context.Context, project, name string, arguments []byte) error {
	daemons, err := daemonClient()
	if err != nil {
		return err
	}
	result, err := daemons.Call(ctx, project, name, arguments)
	switch {
	case err != nil:
		return err
	case result.Structured == nil:
		return errors.New(result.Content)
	}
	if _, err := fmt.Fprintf(terminal.Guard(os.Stdout), "%s\n", result.Structured); err != nil {
		return err
	}
	if result.IsError || rejected(result.Structured) {
		return errReported
	}
	return nil
}

// rejected reports whether a result says that Lean did not accept the project, the file, the text, or any candidate.
func rejected(result json.RawMessage) bool {
	var verdict struct {
		Ready, Success, Saved, OK, Passed *bool
		Results                           []json.RawMessage
	}
	if json.Unmarshal(result, &verdict) != nil {
		return false
	}
	if verdict.Results != nil {
		return !slices.ContainsFunc(verdict.Results, func(each json.RawMessage) bool { return !rejected(each) })
	}
	return !*cmp.Or(verdict.Ready, verdict.Success, verdict.Saved, verdict.OK, verdict.Passed, new(true))
}

func dashed(name string) string { return strings.ReplaceAll(name, "_", "-") }
