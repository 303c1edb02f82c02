package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/lode/writer"
)

// roamingWait is how long a brokered run that has moved, and so left its
// warrants behind, waits for fresh ones by default.
const roamingWait = 10 * time.Minute

// openDatabase makes this server one node of several, if there is a database.
func (s *service) openDatabase(ctx context.Context) (err error) {
	address := s.env.get("LODE_DATABASE_URL")
	if address == "" {
		return nil
	}
	if s.database, err = postgres.Open(ctx, address, postgres.Options{Logger: s.log}); err != nil {
		return fmt.Errorf("LODE_DATABASE_URL: %w", err)
	}
	s.closers = append(s.closers, s.database.Close)
	s.config.Store, s.config.Roaming = s.database, true
	return nil
}

func (s *service) forward(context.Context) error {
	if s.database != nil {
		s.handler = s.database.Forward(s.handler)
	}
	return nil
}

// joinNodes comes after listen, which settles the port.
func (s *service) joinNodes(ctx context.Context) error {
	if s.database == nil {
		return nil
	}
	host := s.bound.IP.String()
	if s.bound.IP.IsUnspecified() {
		host, _ = os.Hostname() // if there is none, the check below says what to do
	}
	self := cmp.Or(s.env.get("LODE_NODE_URL"), "http://"+net.JoinHostPort(host, strconv.Itoa(s.bound.Port)))
	if u, err := url.Parse(self); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("LODE_NODE_URL must be the http:// or https:// URL at which other nodes reach this one")
	}
	ctx, cancel := context.WithCancel(ctx)
	s.actors.Add(func() error { return s.database.Serve(ctx, s.engine, self) }, func(error) { cancel() })
	return nil
}

func migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "migrate", Short: "Copy the sessions and grants of the state directory into LODE_DATABASE_URL", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return migrate(cmd.Context(), os.Environ(), cmd.OutOrStdout())
		},
	}
}

// migrate leaves the directory usable, and can be repeated.
func migrate(ctx context.Context, env environment, out io.Writer) error {
	if env.get("LODE_DATABASE_URL") == "" {
		return errors.New("set LODE_DATABASE_URL to the database to copy into")
	}
	s, err := readSettings(ctx, env)
	if err != nil {
		return err
	}
	s.writer.Limits.Idle = time.Millisecond // one session in memory at a time
	config, err := writer.Config(s.writer)
	if err != nil {
		return err
	}
	database, err := postgres.Open(ctx, env.get("LODE_DATABASE_URL"), postgres.Options{})
	if err != nil {
		return fmt.Errorf("LODE_DATABASE_URL: %w", err)
	}
	defer database.Close()
	engine, err := lode.Open(ctx, config)
	if err != nil {
		return err
	}
	defer engine.Close()

	var ids, owners []string
	for status, err := range engine.List(ctx) {
		if status.ID == "" {
			return err
		}
		ids, owners = append(ids, status.ID), append(owners, status.Owner)
	}
	if len(ids) == 0 {
		return fmt.Errorf("%s has no sessions: set LODE_WORKDIR to the old server's state directory", config.Dir)
	}
	slices.Sort(owners)
	for _, owner := range slices.Compact(owners) {
		if err := copyGrants(ctx, engine, owner, database, out); err != nil {
			return fmt.Errorf("copy the grants of the owner %q: %w", owner, err)
		}
	}
	failed := 0
	for _, id := range slices.Backward(ids) { // the oldest first, which keeps the list's order
		outcome, err := copySession(ctx, engine, id, database)
		if err != nil {
			outcome = "failed: " + err.Error()
			failed++
		}
		fmt.Fprintln(out, id, outcome)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d sessions were not copied", failed, len(ids))
	}
	return nil
}

func copySession(ctx context.Context, engine *lode.Engine, id string, to lode.Store) (outcome string, err error) {
	if _, err := to.Head(ctx, id); !errors.Is(err, lode.ErrNotFound) {
		return "is there already", err
	}
	session, err := engine.Session(ctx, id)
	if err != nil {
		return "", err
	}
	return "copied", session.CopyTo(ctx, to)
}

// copyGrants passes over an owner who has sessions in the database, since they
// may have revoked there what an earlier migration copied.
func copyGrants(ctx context.Context, engine *lode.Engine, owner string, to *postgres.Store, out io.Writer) error {
	grants, err := engine.Tenant(owner).Grants(ctx)
	if err != nil || len(grants) == 0 {
		return err
	}
	for _, err := range to.List(ctx, &owner) {
		if err == nil {
			fmt.Fprintf(out, "the grants of the owner %q are not copied, since that owner has sessions there already\n", owner)
		}
		return err
	}
	for _, grant := range grants {
		data, err := json.Marshal(grant)
		if err == nil {
			err = to.PutGrant(ctx, owner, grant.ID, data)
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(out, "grant", grant.ID, "copied")
	}
	return nil
}
