package memstore

import (
	"context"
	"maps"
	"slices"

	"github.com/lode-agent/lode/lode/internal/store"
)

type feed struct {
	store   *Store
	changed map[string]bool
}

// Feed implements [store.FeedStore].
func (s *Store) Feed(context.Context) (store.Feed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &feed{s, map[string]bool{}}
	s.feeds = append(s.feeds, f)
	return f, nil
}

// announce is called with s.mu held.
func (s *Store) announce(id string) {
	for _, f := range s.feeds {
		f.changed[id] = true
	}
}

func (f *feed) Changed(context.Context) ([]string, error) {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	ids := slices.Collect(maps.Keys(f.changed))
	f.changed = map[string]bool{}
	return ids, nil
}

func (f *feed) Close() error {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	f.store.feeds = slices.DeleteFunc(f.store.feeds, func(other *feed) bool { return other == f })
	return nil
}
