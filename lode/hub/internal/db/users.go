package db

import (
	"context"
	"database/sql"

	"github.com/lode-agent/lode/lode/hub/api"
)

const selectUsers = "SELECT id, name, admin, created_at, removed_at FROM users "

func userColumns(u *api.User) []any {
	return []any{&u.ID, &u.Name, &u.Admin, &u.CreatedAt, &u.RemovedAt}
}

// AddUser adds a user, unless the name is another's name or id.
func (d *DB) AddUser(ctx context.Context, name string, admin bool) (u api.User, added bool, err error) {
	u = api.User{ID: newID(8), Name: name, Admin: admin, CreatedAt: now()}
	added, err = d.change(ctx, `INSERT INTO users (id, name, admin, created_at) SELECT ?1, ?2, ?3, ?4
		WHERE NOT EXISTS (SELECT 1 FROM users WHERE ?2 IN (id, name))`, u.ID, u.Name, u.Admin, u.CreatedAt)
	return u, added, err
}

// User returns the user with this id or name.
func (d *DB) User(ctx context.Context, idOrName string) (api.User, error) {
	return one(ctx, d, userColumns, selectUsers+"WHERE id = ?1 OR name = ?1", idOrName)
}

// Users returns all users, the oldest first.
func (d *DB) Users(ctx context.Context) ([]api.User, error) {
	return all(ctx, d, userColumns, selectUsers+"ORDER BY rowid")
}

// SetAdmin makes a user an admin, or no longer one.
func (d *DB) SetAdmin(ctx context.Context, id string, admin bool) error {
	_, err := d.change(ctx, "UPDATE users SET admin = ? WHERE id = ?", admin, id)
	return err
}

// RemoveUser revokes a user's tokens for good. The row stays, for the audit log to refer to.
func (d *DB) RemoveUser(ctx context.Context, id string) error {
	return d.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "UPDATE users SET removed_at = ? WHERE id = ? AND removed_at IS NULL", now(), id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE tokens SET revoked_at = ? WHERE user_id = ? AND revoked_at IS NULL", now(), id)
		return err
	})
}
