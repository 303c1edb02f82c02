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
	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/lode/writer"
)

const (
	defaultPort     = "8080"
	systemDirectory = "/var/lib/lode"
)

// variables are the settings that only a server has.
type variables struct {
	Token    lode.Secret `env:"LODE_TOKEN"`
	Addr     string      `env:"LODE_ADDR"`
	Port     string      `env:"LODE_PORT"`
	LogLevel slog.Level  `env:"LODE_LOG_LEVEL" want:"debug, info, warn or error"`
	Hub      bool        `env:"LODE_HUB"`

	Runs  int           `env:"LODE_MAX_RUNS" validate:"gt=0"`
	Queue int           `env:"LODE_MAX_QUEUE" validate:"gt=0"`
	Idle  time.Duration `env:"LODE_IDLE_TIMEOUT" validate:"gt=0"`

	Database        lode.Secret `env:"LODE_DATABASE_URL"`
	NodeURL         string      `env:"LODE_NODE_URL"`
	CredentialsWait string      `env:"LODE_CREDENTIALS_WAIT"` // the writer reads it, but a node has another default

	BackupDir   string       `env:"LODE_BACKUP_DIR" validate:"startsnotwith=~" want:"a path in full, since only a shell expands ~"`
	BackupEvery settings.Age `env:"LODE_BACKUP_EVERY" validate:"gte=1000000000" want:"a time with its unit, such as 1d or 6h, of at least a second"`
	BackupKeep  int          `env:"LODE_BACKUP_KEEP" validate:"gt=0"`

	TraceContent   bool   `env:"LODE_TRACE_CONTENT"`
	Collector      string `env:"OTEL_EXPORTER_OTLP_ENDPOINT"`
	TraceCollector string `env:"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"`
}

// A setup is all that the environment decides.
type setup struct {
	environ  []string
	env      variables
	writer   writer.Settings
	address  string
	token    lode.Secret
	warnings []string
}

func readSettings(ctx context.Context, environ []string) (s setup, err error) {
	s.environ = environ
	if s.env, err = settings.Read[variables](environ); err != nil {
		return s, err
	}
	s.token = lode.NewSecret(strings.TrimSpace(s.env.Token.Reveal()))
	if s.token.IsZero() && !s.env.Token.IsZero() {
		return s, errors.New("LODE_TOKEN is blank: give it a value, or unset it")
	}
	if s.address, s.warnings, err = s.env.address(); err != nil {
		return s, err
	}

	var warnings []string
	if s.writer, warnings, err = writer.FromEnv(ctx, preferDir(environ, systemDirectory)); err != nil {
		return s, err
	}
	s.warnings = append(s.warnings, warnings...)
	s.writer.Limits.Runs, s.writer.Limits.Queue, s.writer.Limits.Idle = s.env.Runs, s.env.Queue, s.env.Idle
	if !s.env.Database.IsZero() && s.env.CredentialsWait == "" {
		s.writer.CredentialsWait = roamingWait
	}
	if s.writer.Local {
		s.warnings = append(s.warnings, "local mode (LODE_ALLOW_LOCAL=1): callers can open this machine's repositories, and use http:// and scripted models")
	}
	if s.writer.LunURL == "" {
		s.warnings = append(s.warnings, "no lun is configured (LODE_LUN_URL): sessions cannot build or call on it")
	}
	return s, nil
}

// preferDir makes dir the state directory, if none is named and dir is writable.
func preferDir(environ []string, dir string) []string {
	if settings.Values(environ)["LODE_WORKDIR"] != "" || os.MkdirAll(dir, 0o700) != nil || unix.Access(dir, unix.W_OK|unix.X_OK) != nil {
		return environ
	}
	return append(slices.Clip(environ), "LODE_WORKDIR="+dir)
}

// address returns where to listen. Only a token or LODE_ADDR opens more than loopback.
func (v variables) address() (address string, warnings []string, err error) {
	host := v.Addr
	if _, port, err := net.SplitHostPort(host); err == nil && port != "" {
		return host, nil, nil
	}
	if host == "" && v.Token.IsZero() {
		host = "127.0.0.1"
	}
	port := cmp.Or(v.Port, defaultPort)
	if n, err := strconv.Atoi(port); err != nil {
		// Not fatal: Kubernetes sets LODE_PORT to a URL wherever a service is named lode.
		warnings = append(warnings, fmt.Sprintf("LODE_PORT is %q, not a number, so the port is %s", port, defaultPort))
		port = defaultPort
	} else if n < 0 || n > 65535 {
		return "", nil, fmt.Errorf("LODE_PORT is %d, and must be from 0 to 65535", n)
	}
	return net.JoinHostPort(strings.Trim(host, "[]"), port), warnings, nil
}
