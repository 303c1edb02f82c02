package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/oklog/run"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/cmd/internal/clouds"
	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
)

// stopTimeout keeps a stop within the ten seconds that docker allows.
const stopTimeout = 8 * time.Second

func serveCommand() *cobra.Command {
	var delegated bool
	cmd := &cobra.Command{
		Use: "serve", Short: "Serve the API until SIGTERM or SIGINT (the default)", Long: about, Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Caught from here on, so that no signal falls between start-up and the run group.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGINT)
			defer stop()
			environ := os.Environ()
			if delegated {
				cgroup, err := sandbox.DelegatedCgroup()
				if err != nil {
					return fmt.Errorf("--delegated-cgroup: %w", err)
				}
				environ = append(environ, "LODE_SANDBOX_CGROUP="+cgroup)
			}
			err := serve(ctx, environ, cmd.OutOrStdout(), cmd.ErrOrStderr())
			if ctx.Err() != nil && errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&delegated, "delegated-cgroup", false, "limit commands through the cgroup that systemd's Delegate= has given this service")
	return cmd
}

// A service is the server while its parts are put together, and then run.
type service struct {
	setup
	stdout io.Writer
	log    *slog.Logger

	config  lode.Config      // to change before openEngine
	engine  *lode.Engine     // set by openEngine
	api     *httpapi.Handler // set by mountAPI
	handler http.Handler     // set by mountAPI, to wrap before listen

	// authorize is nil if there is no token, and no hub to have any.
	authorize func(*http.Request) (httpapi.Caller, error)

	hub      *hub.Hub             // set by openHub, if there is one
	database *postgres.Store      // set by openDatabase, if there is one
	bound    *net.TCPAddr         // set by listen
	metrics  *prometheus.Registry // set by observe

	actors  run.Group
	closers []func() error // called last to first, once every actor has returned
}

func serve(ctx context.Context, environ []string, stdout, stderr io.Writer) (err error) {
	s := &service{stdout: stdout}
	if s.setup, err = readSettings(ctx, environ); err != nil {
		return err
	}
	s.log = slog.New(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: s.env.LogLevel}))
	s.writer.Logger, s.writer.HTTPClient, s.writer.Clouds = s.log, busyClient(), clouds.All()
	if !s.token.IsZero() {
		s.authorize = httpapi.Token(s.token)
	}
	if s.config, err = writer.Config(s.writer); err != nil {
		return err
	}

	for _, part := range []func(context.Context) error{
		s.hideBackups,
		s.observe,
		s.connectMCP,
		s.openDatabase,
		s.openHub,
		s.openEngine,
		s.prepareSearch,
		s.scheduleBackups,
		s.mountAPI,
		s.forward,
		s.mountMetrics,
		s.mountConsole,
		s.mountHub,
		s.listen,
		s.joinNodes,
	} {
		if err := part(ctx); err != nil {
			return errors.Join(err, s.close())
		}
	}
	// These are about safety, so no log level hides them.
	unfiltered := slog.New(slog.NewJSONHandler(stderr, nil))
	for _, warning := range s.warnings {
		unfiltered.Warn(warning)
	}
	if note := s.writer.ModelNote(); note != "" {
		unfiltered.Info(note)
	}
	return s.run(ctx)
}

func (s *service) openEngine(ctx context.Context) (err error) {
	if s.engine, err = lode.Open(ctx, s.config); err != nil {
		return err
	}
	s.closers = append(s.closers, s.engine.Close)
	return nil
}

// prepareSearch spares the first person who opens the inbox the wait for its index.
func (s *service) prepareSearch(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	s.actors.Add(func() error {
		if err := s.engine.PrepareSearch(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("the sessions could not be indexed; the next search tries again", "error", err)
		}
		<-ctx.Done()
		return ctx.Err()
	}, func(error) { cancel() })
	return nil
}

func (s *service) mountAPI(context.Context) error {
	var fields httpapi.ToolkitFields
	fields.Create, fields.Message, fields.Refresh, fields.Status = writer.Shapes()
	fields.Review = writer.ReviewShape()
	opts := httpapi.Options{Logger: s.log, Toolkits: []httpapi.ToolkitFields{fields}, Authorize: s.authorize}
	if s.hub != nil {
		opts.OwnerNames = s.hub.OwnerNames
	}
	s.api = httpapi.New(s.engine, opts)
	s.handler = s.api
	s.onStop(s.api.Drain)
	return nil
}

// mount gives some paths to h. It uses no ServeMux, which would redirect some of the API's.
func (s *service) mount(takes func(path string) bool, h http.Handler) {
	others := s.handler
	s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if takes(r.URL.Path) {
			h.ServeHTTP(w, r)
		} else {
			others.ServeHTTP(w, r)
		}
	})
}

// onStop has stop called when the service stops, beside the other actors:
// a group calls its interrupts one after another, so none of them may wait.
func (s *service) onStop(stop func()) {
	stopping := make(chan struct{})
	s.actors.Add(func() error {
		<-stopping
		stop()
		return nil
	}, func(error) { close(stopping) })
}

// run runs the actors until ctx ends or one of them fails.
func (s *service) run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.actors.Add(func() error { <-ctx.Done(); return ctx.Err() }, stop)

	stopped := make(chan error, 1)
	go func() {
		err := s.actors.Run()
		if err := s.close(); err != nil {
			s.log.Error("stopping failed", "error", err)
		}
		stopped <- err
	}()

	<-ctx.Done()
	s.log.Info("stopping", "cause", context.Cause(ctx))
	select {
	case err := <-stopped:
		s.log.Info("stopped")
		return err
	case <-time.After(stopTimeout):
		s.log.Warn("leaving work that has not stopped; its sessions will recover as after a crash")
		return context.Cause(ctx)
	}
}

func (s *service) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
