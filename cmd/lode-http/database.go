package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/lode/writer"
)

// roamingWait is how long a brokered run that has moved, and so left its
// warrants behind, waits for fresh ones by default.
const roamingWait = 10 * time.Minute

// openDatabase makes this server one node of several, if there is a database.
func (s *service) openDatabase(ctx context.Context) (err error) {
	address := s.env.Database.Reveal()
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
	self := cmp.Or(s.env.NodeURL, "http://"+net.JoinHostPort(host, strconv.Itoa(s.bound.Port)))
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
func migrate(ctx context.Context, environ []string, out io.Writer) error {
	if settings.Values(environ)["LODE_DATABASE_URL"] == "" {
		return errors.New("set LODE_DATABASE_URL to the database to copy into")
	}
	s, err := readSettings(ctx, environ)
	if err != nil {
		return err
	}
	s.writer.Limits.Idle = time.Millisecond // one session in memory at a time
	config, err := writer.Config(s.writer)
	if err != nil {
		return err
	}
	database, err := postgres.Open(ctx, s.env.Database.Reveal(), postgres.Options{})
	if err != nil {
		return fmt.Errorf("LODE_DATABASE_URL: %w", err)
	}
	defer database.Close()
	engine, err := lode.Open(ctx, config)
	if err != nil {
		return err
	}
	defer engine.Close()
	if err = database.Import(ctx, engine, out); errors.Is(err, lode.ErrNotFound) {
		return fmt.Errorf("%s has no sessions: set LODE_WORKDIR to the old server's state directory", config.Dir)
	}
	return err
}
