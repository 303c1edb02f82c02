package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// requestGrace is how long requests in progress may take once the service stops.
const requestGrace = 3 * time.Second

func (s *service) listen(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.address)
	if err != nil {
		return fmt.Errorf("%w (LODE_PORT and LODE_ADDR choose the address)", err)
	}
	address := listener.Addr().(*net.TCPAddr)
	s.bound = address
	sandbox := s.writer.Sandbox.Info()
	if s.authorize == nil {
		s.warnings = append(s.warnings, tokenlessWarnings(address.IP, sandbox.Network)...)
	}

	// The read timeouts end with a request's body, and the API times each of its
	// own writes, so nothing cuts a poll, a stream or a long checkout.
	server := &http.Server{
		Handler:           s.handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelError),
	}
	s.onStop(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
	})
	s.actors.Add(func() error {
		s.log.Info("listening", "address", address.String(), "dir", s.config.Dir, "sandbox", sandbox.Backend, "version", version())
		fmt.Fprintf(s.stdout, "lode listening on :%d\n", address.Port)
		return server.Serve(listener)
	}, func(error) {}) // the actor above ends it
	return nil
}

func tokenlessWarnings(ip net.IP, commandsHaveNetwork bool) []string {
	warnings := []string{"no token (LODE_TOKEN): listening on loopback only, where any user of this machine can run commands through lode"}
	if !ip.IsLoopback() {
		warnings[0] = "NO TOKEN (LODE_TOKEN), and LODE_ADDR opens more than loopback: whoever reaches the port can run commands through lode; requests must still name a loopback Host"
	}
	if commandsHaveNetwork {
		warnings = append(warnings, "commands have the network on, so they can reach this server, which has no token, and through it every session: set LODE_TOKEN or LODE_SANDBOX_NETWORK=off")
	}
	return warnings
}
