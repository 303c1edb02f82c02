package postgres

import "context"

// Beat is a heartbeat at a moment of the test's choosing.
func (s *Store) Beat(ctx context.Context) error { return s.beat(ctx) }
