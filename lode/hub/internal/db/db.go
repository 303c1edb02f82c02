// Package db keeps the hub's users, tokens, sessions and audit log in SQLite.
package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// The nth file, in the order of their names, takes a database to version n.
//
//go:embed migrations/*.sql
var migrations embed.FS

// ErrNotFound means that no row matches.
var ErrNotFound = sql.ErrNoRows

// A DB is safe for concurrent use, also by several processes.
type DB struct {
	// SQLite has one writer at a time, and makes others poll. One connection queues them instead.
	write *sql.DB
	read  *sql.DB
}

// Open opens the database at path, which it creates and migrates if need be.
func Open(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	name := (&url.URL{Scheme: "file", Path: path}).String() + "?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)" +
		"&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_txlock=immediate&_time_integer_format=unix_milli&_inttotime=1"
	d := new(DB)
	d.write, _ = sql.Open("sqlite", name) // which fails only for an unknown driver
	d.read, _ = sql.Open("sqlite", name)
	d.write.SetMaxOpenConns(1)
	d.read.SetMaxOpenConns(8)
	if err := d.transact(ctx, func(tx *sql.Tx) error { return migrate(ctx, tx) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), d.Close())
	}
	return d, nil
}

// createPrivate leaves an existing file unopened, since closing it would drop
// the locks that SQLite holds on it in this process.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func migrate(ctx context.Context, tx *sql.Tx) error {
	steps, _ := fs.Glob(migrations, "migrations/*.sql")
	var version int
	if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(steps) {
		return fmt.Errorf("it has format %d, and this lode knows only %d: upgrade lode", version, len(steps))
	}
	for i, step := range steps[version:] {
		script, _ := migrations.ReadFile(step)
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version+i+1)); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
	}
	return nil
}

// Close closes the database.
func (d *DB) Close() error { return errors.Join(d.read.Close(), d.write.Close()) }

// CopyTo writes a consistent copy of the database to a new file.
func (d *DB) CopyTo(ctx context.Context, path string) error {
	if err := createPrivate(path); err != nil {
		return err
	}
	_, err := d.read.ExecContext(ctx, "VACUUM INTO ?", path)
	return err
}

func (d *DB) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := d.write.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error says more
		return err
	}
	return tx.Commit()
}

// change reports whether a statement changed any row.
func (d *DB) change(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := d.write.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// all returns a query's rows, each scanned into the fields that columns names.
func all[T any](ctx context.Context, d *DB, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := d.read.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []T{}
	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, rows.Err()
}

func one[T any](ctx context.Context, d *DB, columns func(*T) []any, query string, args ...any) (item T, err error) {
	err = d.read.QueryRowContext(ctx, query, args...).Scan(columns(&item)...)
	return item, err
}

// newID returns an id with no characters that look alike.
func newID(length int) string {
	const alphabet = "abcdefghjkmnpqrstuvwxyz23456789"
	id := make([]byte, length)
	rand.Read(id)
	for i, b := range id {
		id[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(id)
}

// now is as precise as a stored time.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
