package writer

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer/internal/gocache"
	"github.com/lode-agent/lode/policy/sandbox"
)

// goCacheToolkit lets an owner's sessions share Go's compiled dependencies.
func goCacheToolkit() lode.Toolkit {
	var open sync.Map // from a session's id to its *gocache.Cache
	return lode.Toolkit{
		Name: "gocache",
		Sandbox: func(session lode.Identity, runner *sandbox.Runner) (*sandbox.Runner, error) {
			return runner.WithCache(sessionCache{&open, session.ID}), nil
		},
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			if env.Workspace == nil {
				return nil, nil
			}
			cache := gocache.New(gocache.Options{
				Dir: filepath.Join(env.CacheDir, "go"), Runner: env.Sandbox,
				Workspace: env.Workspace, Checkout: env.Checkout, Logger: env.Logger,
			})
			open.Store(env.ID, cache)
			return &lode.Kit{Close: func() error {
				open.CompareAndDelete(env.ID, cache)
				return cache.Close()
			}}, nil
		},
	}
}

// A sessionCache does nothing until the session's kit is open: its runner is made before that.
type sessionCache struct {
	open *sync.Map
	id   string
}

func (s sessionCache) Seed(ctx context.Context, home string, args []string) {
	if cache, ok := s.open.Load(s.id); ok {
		cache.(*gocache.Cache).Seed(ctx, home, args)
	}
}

func (s sessionCache) Paths() []string {
	if cache, ok := s.open.Load(s.id); ok {
		return cache.(*gocache.Cache).Paths()
	}
	return nil
}
