package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
)

// hubCommand needs no token and no running server: it works beside the data.
func hubCommand() *cobra.Command {
	var admin, off bool
	var lifetime time.Duration

	createUser := withAccounts("create NAME", "Add a user", func(ctx context.Context, a *hub.Accounts, args []string) error {
		user, err := a.CreateUser(ctx, api.NewUser{Name: args[0], Admin: admin})
		return printUnless(err, user.ID)
	})
	createUser.Flags().BoolVar(&admin, "admin", false, "as an admin")
	promote := withAccounts("admin NAME", "Make a user an admin", func(ctx context.Context, a *hub.Accounts, args []string) error {
		return a.SetAdmin(ctx, args[0], !off)
	})
	promote.Flags().BoolVar(&off, "off", false, "no longer")
	createToken := withAccounts("create USER LABEL", "Print a new token for a user", func(ctx context.Context, a *hub.Accounts, args []string) error {
		want := api.NewToken{Label: args[1]}
		if lifetime != 0 {
			want.ExpiresAt = time.Now().Add(lifetime)
		}
		token, err := a.CreateToken(ctx, args[0], want)
		return printUnless(err, token.Secret)
	})
	createToken.Flags().DurationVar(&lifetime, "expires", 0, "how long it lasts, such as 720h (default: until revoked)")
	restore := withAccounts("restore ID", "Make a revoked token work again", func(ctx context.Context, a *hub.Accounts, args []string) error {
		return a.RestoreToken(ctx, args[0])
	})

	return group("hub", "Administer the hub in the state directory",
		group("user", "Add, list and promote users", createUser, withAccounts("list", "List the users", listUsers), promote),
		group("token", "Make and restore tokens", createToken, restore),
		withHubDir("backup DIR", "Copy the users, the audit log and the repository to a new directory", func(ctx context.Context, dir string, args []string) error {
			return hub.Backup(ctx, dir, args[0])
		}),
	)
}

func listUsers(ctx context.Context, a *hub.Accounts, _ []string) error {
	users, err := a.Users(ctx)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, u := range users {
		role := map[bool]string{true: "admin", false: "user"}[u.Admin]
		if u.RemovedAt != nil {
			role = "removed"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", u.ID, u.Name, role)
	}
	return errors.Join(err, table.Flush())
}

func printUnless(err error, text string) error {
	if err == nil {
		_, err = fmt.Println(text)
	}
	return err
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: noArguments, RunE: func(*cobra.Command, []string) error {
		return usageError{errors.New("name a command")}
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// withHubDir returns a command that takes the arguments that use names.
func withHubDir(use, short string, run func(ctx context.Context, dir string, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if err := cobra.ExactArgs(strings.Count(use, " "))(cmd, args); err != nil {
			return usageError{err}
		}
		s, err := readSettings(cmd.Context(), os.Environ())
		if err != nil {
			return err
		}
		return run(cmd.Context(), hubDir(s.writer.Dir), args)
	}}
}

func withAccounts(use, short string, run func(context.Context, *hub.Accounts, []string) error) *cobra.Command {
	return withHubDir(use, short, func(ctx context.Context, dir string, args []string) error {
		accounts, err := hub.OpenAccounts(ctx, dir)
		if err != nil {
			return err
		}
		return errors.Join(run(ctx, accounts, args), accounts.Close())
	})
}
