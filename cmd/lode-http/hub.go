package main

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/hub"
)

const hubPath = "/hub"

func hubDir(stateDir string) string { return filepath.Join(stateDir, "hub") }

// openHub comes before openEngine, whose sessions may use the hub's repository.
func (s *service) openHub(ctx context.Context) (err error) {
	if !s.env.Hub {
		return nil
	}
	opts, warnings, err := hub.FromEnv(s.environ)
	if err != nil {
		return err
	}
	s.warnings = append(s.warnings, warnings...)
	opts.Sandbox = s.config.Sandbox.Hiding(s.config.Dir)
	opts.Dir, opts.Token, opts.Version, opts.Logger = hubDir(s.config.Dir), s.token, version(), s.log
	opts.Toolkits = slices.Clone(s.config.Toolkits)
	if s.hub, err = hub.Open(ctx, opts); err != nil {
		return err
	}
	s.closers = append(s.closers, s.hub.Close)
	s.onStop(s.hub.Drain)
	s.config.Toolkits, s.authorize = append(s.config.Toolkits, s.hub.Toolkit()), s.hub.Authorize
	return nil
}

func (s *service) mountHub(context.Context) error {
	if s.hub != nil {
		s.mount(func(path string) bool { return strings.HasPrefix(path, hubPath+"/") }, http.StripPrefix(hubPath, s.hub))
	}
	return nil
}
