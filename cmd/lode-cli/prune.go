package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/lode/terminal"
)

const defaultPruneAge = 7 * 24 * time.Hour

func sessionPrune() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune [ID...]", Short: "Free old sessions' checkouts, unused caches and what crashes left; logs and unpublished work stay",
		ValidArgsFunction: completeID,
	}
	var opts lode.PruneOptions
	olderThan := cmd.Flags().String("older-than", "", "only what has been unused for this `TIME`, such as 30d, 12h or 0 (default: 0 with an ID, or else LODE_RETENTION or 7d)")
	cmd.Flags().BoolVarP(&opts.DryRun, "dry-run", "n", false, "say what would be freed, and free nothing")
	cmd.Flags().BoolVar(&opts.DropUnpublished, "drop-unpublished", false, "also free checkouts with unpublished work, which is then lost")
	asJSON := cmd.Flags().Bool("json", false, "print each item as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		var age settings.Age
		given := cmd.Flags().Changed("older-than")
		if err := age.UnmarshalText([]byte(*olderThan)); given && err != nil {
			return usagef("--older-than is %q: %w", *olderThan, err)
		}
		for _, id := range ids {
			if err := checkID(id); err != nil {
				return err
			}
		}
		ctx := interruptible(cmd.Context())
		user, err := userSettings(ctx)
		if err != nil {
			return err
		}
		if opts.OlderThan = time.Duration(age); !given && len(ids) == 0 {
			opts.OlderThan = cmp.Or(user.Retention, defaultPruneAge)
		}
		user.ManualPrune = true // or a dry run would not be one
		engine, err := openEngine(ctx, user)
		if err != nil {
			return err
		}
		defer engine.Close()
		if opts.Sessions, err = findIDs(ctx, engine, ids); err != nil {
			return err
		}
		items, err := engine.Prune(ctx, opts)
		if *asJSON {
			return errors.Join(err, printJSON(items...))
		}
		return errors.Join(err, terminal.WritePruned(os.Stdout, items, opts))
	}
	return cmd
}

func findIDs(ctx context.Context, engine *lode.Engine, prefixes []string) (ids []string, err error) {
	for _, prefix := range prefixes {
		session, err := findSession(ctx, engine, prefix)
		if err != nil {
			return nil, withFix(err, prefix)
		}
		ids = append(ids, session.ID())
	}
	return ids, nil
}
