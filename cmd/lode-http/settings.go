package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
)

const (
	defaultPort     = "8080"
	systemDirectory = "/var/lib/lode"
)

// settings are the writer's, and those that only a server has.
type settings struct {
	writer   writer.Settings
	address  string
	token    lode.Secret
	logLevel slog.Level
	warnings []string
}

func readSettings(ctx context.Context, env environment) (s settings, err error) {
	s.token = lode.NewSecret(strings.TrimSpace(env.get("LODE_TOKEN")))
	if s.token.IsZero() && env.get("LODE_TOKEN") != "" {
		return s, errors.New("LODE_TOKEN is blank: give it a value, or unset it")
	}
	if s.logLevel, err = env.logLevel(); err != nil {
		return s, err
	}
	if s.address, s.warnings, err = env.address(); err != nil {
		return s, err
	}

	var warnings []string
	if s.writer, warnings, err = writer.FromEnv(ctx, env.preferring(systemDirectory)); err != nil {
		return s, err
	}
	s.warnings = append(s.warnings, warnings...)
	if env.get("LODE_DATABASE_URL") != "" && env.get("LODE_CREDENTIALS_WAIT") == "" {
		s.writer.CredentialsWait = roamingWait
	}
	if s.writer.Local {
		s.warnings = append(s.warnings, "local mode (LODE_ALLOW_LOCAL=1): callers can open this machine's repositories, and use http:// and scripted models")
	}
	if env.get("LODE_LUN_URL") == "" {
		s.warnings = append(s.warnings, "no lun is configured (LODE_LUN_URL): sessions cannot build or call on it")
	}
	return s, env.limit(&s.writer.Limits)
}

// An environment is a list of NAME=value, in which an empty value counts as unset.
type environment []string

func (e environment) get(name string) string {
	for _, pair := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return strings.TrimRight(value, "\r\n") // as sourced from a file with CRLF
		}
	}
	return ""
}

// preferring makes dir the state directory, if none is named and dir is writable.
func (e environment) preferring(dir string) environment {
	if e.get("LODE_WORKDIR") != "" || os.MkdirAll(dir, 0o700) != nil || unix.Access(dir, unix.W_OK|unix.X_OK) != nil {
		return e
	}
	return append(slices.Clip(e), "LODE_WORKDIR="+dir)
}

func (e environment) logLevel() (level slog.Level, err error) {
	text := cmp.Or(e.get("LODE_LOG_LEVEL"), "info")
	if level.UnmarshalText([]byte(text)) != nil {
		return level, fmt.Errorf("LODE_LOG_LEVEL is %q, and must be debug, info, warn or error", text)
	}
	return level, nil
}

// address returns where to listen. Only a token or LODE_ADDR opens more than loopback.
func (e environment) address() (address string, warnings []string, err error) {
	host := e.get("LODE_ADDR")
	if _, port, err := net.SplitHostPort(host); err == nil && port != "" {
		return host, nil, nil
	}
	if host == "" && e.get("LODE_TOKEN") == "" {
		host = "127.0.0.1"
	}
	port := cmp.Or(e.get("LODE_PORT"), defaultPort)
	if n, err := strconv.Atoi(port); err != nil {
		// Not fatal: Kubernetes sets LODE_PORT to a URL wherever a service is named lode.
		warnings = append(warnings, fmt.Sprintf("LODE_PORT is %q, not a number, so the port is %s", port, defaultPort))
		port = defaultPort
	} else if n < 0 || n > 65535 {
		return "", nil, fmt.Errorf("LODE_PORT is %d, and must be from 0 to 65535", n)
	}
	return net.JoinHostPort(strings.Trim(host, "[]"), port), warnings, nil
}

func (e environment) limit(l *lode.Limits) (err error) {
	if l.Runs, err = e.count("LODE_MAX_RUNS", "a whole number"); err != nil {
		return err
	}
	if l.Queue, err = e.count("LODE_MAX_QUEUE", "a whole number"); err != nil {
		return err
	}
	seconds, err := e.count("LODE_IDLE_TIMEOUT", "a whole number of seconds")
	l.Idle = time.Duration(seconds) * time.Second
	return err
}

// count returns 0, which means the default, for a variable that is unset.
func (e environment) count(name, want string) (int, error) {
	text := e.get(name)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s is %q, and must be %s above 0", name, text, want)
	}
	return int(n), nil
}
