package postgres

import (
	"context"
	"embed"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// migrations holds 1.sql, 2.sql and so on. One that is released never changes.
//
//go:embed migrations
var migrations embed.FS

// migrate applies the missing migrations, ours and River's, one node at a time.
func (s *Store) migrate(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx)) // which frees the lock

	const lock = 0x6c6f6465 // "lode"
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, lock); err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, `CREATE TABLE IF NOT EXISTS lode_migrations (version integer PRIMARY KEY)`); err != nil {
		return err
	}
	var version int
	if err := conn.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM lode_migrations`).Scan(&version); err != nil {
		return err
	}
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	} else if version > len(files) {
		return fmt.Errorf("its tables are of version %d, and this lode knows up to %d: upgrade lode", version, len(files))
	}
	for version++; version <= len(files); version++ {
		script, err := migrations.ReadFile(fmt.Sprintf("migrations/%d.sql", version))
		if err == nil { // the statements of one query are one transaction
			_, err = conn.Exec(ctx, fmt.Sprintf("%s\nINSERT INTO lode_migrations VALUES (%d)", script, version))
		}
		if err != nil {
			return fmt.Errorf("migration %d: %w", version, err)
		}
	}

	jobs, err := rivermigrate.New(riverpgxv5.New(s.pool), &rivermigrate.Config{Logger: s.quiet()})
	if err == nil {
		_, err = jobs.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}
