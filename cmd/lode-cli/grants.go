package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
)

// A grantHolder is a session or a tenant.
type grantHolder interface {
	Grants(ctx context.Context) ([]lode.Grant, error)
	Revoke(ctx context.Context, id string) error
}

// grantFlags say whose grants a command works on.
type grantFlags struct{ session string }

func grantsCommand() *cobra.Command {
	var f grantFlags
	cmd := group("grants", "List and revoke the commands and hosts that you have allowed", f.list(), f.revoke())
	cmd.PersistentFlags().Var(once{&f.session, "ID"}, "session", "the grants that hold for this session, its own included")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("session", completeID))
	return cmd
}

func (f *grantFlags) list() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the grants, the oldest first", Args: arguments(cobra.NoArgs)}
	asJSON := cmd.Flags().Bool("json", false, "print each grant as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return f.withGrants(cmd.Context(), func(_ grantHolder, grants []lode.Grant) error {
			if *asJSON {
				return printJSON(asInTheAPI(grants)...)
			}
			return terminal.WriteGrants(os.Stdout, grants)
		})
	}
	return cmd
}

// A grantJSON has its time in Unix milliseconds, as a session's status does.
type grantJSON struct {
	lode.Grant
	Created int64 `json:"created"`
}

func asInTheAPI(grants []lode.Grant) (list []grantJSON) {
	for _, g := range grants {
		list = append(list, grantJSON{g, g.Created.UnixMilli()})
	}
	return list
}

func (f *grantFlags) revoke() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke ID", Short: "End a grant, so that you are asked again", Args: arguments(cobra.ExactArgs(1))}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return f.withGrants(cmd.Context(), func(holder grantHolder, grants []lode.Grant) error {
			grant, err := terminal.FindGrant(grants, args[0])
			if errors.Is(err, lode.ErrNoGrant) && f.session == "" {
				return fmt.Errorf("%w: see %s, and add --session for one that holds for a single session", err, commandLine("grants", "list"))
			} else if err != nil {
				return err
			}
			if err = holder.Revoke(cmd.Context(), grant.ID); err == nil {
				_, err = fmt.Println("revoked", grant.ID)
			}
			return err
		})
	}
	return cmd
}

func (f *grantFlags) withGrants(ctx context.Context, use func(grantHolder, []lode.Grant) error) error {
	from := func(holder grantHolder) error {
		grants, err := holder.Grants(ctx)
		if err != nil {
			return err
		}
		return use(holder, grants)
	}
	if f.session == "" {
		return withEngine(ctx, func(engine *lode.Engine) error { return from(engine.Tenant("")) })
	} else if err := checkID(f.session); err != nil {
		return err
	}
	return withSession(ctx, f.session, func(session *lode.Session) error { return from(session) })
}
