package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/cmd/internal/clouds"
	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
)

// userSetup reads the variables and files of someone who works on their own machine.
func userSetup(ctx context.Context, printer *terminal.Printer, opts writer.UserOptions) (*writer.Setup, error) {
	opts.Environ = os.Environ()
	setup, err := writer.ForUser(ctx, opts)
	if err != nil {
		return nil, err
	}
	for _, warning := range setup.Warnings {
		printer.Notef("warning: %s", warning)
	}
	setup.Clouds, setup.Logger = clouds.All(), printer.Logger()
	return setup, nil
}

// userSettings is userSetup for a command that starts no run, and is about no project.
func userSettings(ctx context.Context) (writer.Settings, error) {
	setup, err := userSetup(ctx, terminal.NewPrinter(io.Discard, os.Stderr, terminal.Progress), writer.UserOptions{Attended: true})
	if err != nil {
		return writer.Settings{}, err
	}
	return setup.Settings, nil
}

// openEngine starts no MCP server.
func openEngine(ctx context.Context, settings writer.Settings) (*lode.Engine, error) {
	cfg, err := writer.Config(settings)
	if err != nil {
		return nil, err
	}
	return openConfigured(ctx, cfg)
}

func openConfigured(ctx context.Context, cfg lode.Config) (*lode.Engine, error) {
	engine, err := lode.Open(ctx, cfg)
	if err != nil && !errors.Is(err, lode.ErrInvalid) {
		return nil, fmt.Errorf("%w: set LODE_WORKDIR to a directory that you can write", err)
	}
	return engine, err
}

const idLength = 32

var idPrefix = regexp.MustCompile(`^[0-9a-f]{4,32}$`)

func checkID(prefix string) error {
	if !idPrefix.MatchString(prefix) {
		return usagef("%q is not a session id: give its %d hex digits, or at least the first 4", prefix, idLength)
	}
	return nil
}

// findID returns the id of the one session that starts with prefix, even if it is damaged.
func findID(ctx context.Context, engine *lode.Engine, prefix string) (string, error) {
	if len(prefix) == idLength {
		return prefix, nil
	}
	var ids []string
	for status, err := range engine.List(ctx) {
		if err != nil && status.ID == "" {
			return "", err
		}
		if strings.HasPrefix(status.ID, prefix) {
			ids = append(ids, status.ID)
		}
	}
	switch len(ids) {
	case 0:
		return "", lode.ErrNotFound
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%s starts %d session ids: give more digits of one of %s", prefix, len(ids), strings.Join(ids, ", "))
}

func findSession(ctx context.Context, engine *lode.Engine, prefix string) (*lode.Session, error) {
	id, err := findID(ctx, engine, prefix)
	if err != nil {
		return nil, err
	}
	return engine.Session(ctx, id)
}

// withFix adds what the user can do about an error of the session with this id.
func withFix(err error, id string) error {
	switch {
	case errors.Is(err, lode.ErrNotFound):
		return fmt.Errorf("%w %s: see %s", lode.ErrNotFound, id, commandLine("session", "list"))
	case errors.Is(err, lode.ErrBusy):
		return fmt.Errorf("%w: stop that one, or wait for it with %s", err, commandLine("session", "log", "--follow", id))
	}
	return err
}
