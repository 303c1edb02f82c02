package db

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
)

const secretPrefix = "lode_"

// Secrets matches a token's secret, or enough of one to matter.
var Secrets = regexp.MustCompile(secretPrefix + `[0-9a-f]{16,48}`)

const tokenFields = "t.id, t.label, t.created_at, t.last_used_at, t.revoked_at, t.expires_at, t.tools"

func tokenColumns(t *api.Token) []any {
	return []any{&t.ID, &t.Label, &t.CreatedAt, &t.LastUsedAt, &t.RevokedAt, &t.ExpiresAt, asJSON{&t.Tools}}
}

// asJSON scans a column of JSON, or null, into its target.
type asJSON struct{ target any }

func (j asJSON) Scan(value any) error {
	if text, ok := value.(string); ok {
		return json.Unmarshal([]byte(text), j.target)
	}
	return nil
}

func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// AddToken makes a token. Only the hash of its secret is kept.
func (d *DB) AddToken(ctx context.Context, userID string, want api.NewToken) (api.Token, error) {
	var random [24]byte
	rand.Read(random[:])
	t := api.Token{ID: newID(8), Label: want.Label, CreatedAt: now(), Tools: want.Tools, Secret: secretPrefix + hex.EncodeToString(random[:])}
	if !want.ExpiresAt.IsZero() {
		t.ExpiresAt = new(want.ExpiresAt.UTC().Truncate(time.Millisecond))
	}
	tools, _ := json.Marshal(t.Tools)
	_, err := d.change(ctx, "INSERT INTO tokens (id, user_id, label, hash, tools, created_at, expires_at) VALUES (?, ?, ?, ?, nullif(?, 'null'), ?, ?)",
		t.ID, userID, t.Label, hash(t.Secret), string(tools), t.CreatedAt, t.ExpiresAt)
	return t, err
}

// AddProxyToken gives a user the token that a login proxy acts through, unless they have it.
func (d *DB) AddProxyToken(ctx context.Context, userID string) error {
	_, err := d.change(ctx, "INSERT INTO tokens (id, user_id, label, created_at) VALUES (?, ?, 'proxy', ?) ON CONFLICT DO NOTHING", newID(8), userID, now())
	return err
}

// Tokens returns a user's tokens, the oldest first.
func (d *DB) Tokens(ctx context.Context, userID string) ([]api.Token, error) {
	return all(ctx, d, tokenColumns, "SELECT "+tokenFields+" FROM tokens t WHERE user_id = ? ORDER BY rowid", userID)
}

// Revoke revokes a token of this user or, if userID is empty, of anyone.
func (d *DB) Revoke(ctx context.Context, id, userID string) (bool, error) {
	return d.change(ctx, "UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL AND ? IN ('', user_id)", now(), id, userID)
}

// Restore undoes Revoke, unless the token's user has been removed.
func (d *DB) Restore(ctx context.Context, id string) (bool, error) {
	return d.change(ctx, `UPDATE tokens SET revoked_at = NULL WHERE id = ? AND revoked_at IS NOT NULL
		AND user_id IN (SELECT id FROM users WHERE removed_at IS NULL)`, id)
}

// A Login is a token with its user.
type Login struct {
	User  api.User
	Token api.Token
}

// BySecret returns the login that a secret belongs to, valid or not.
func (d *DB) BySecret(ctx context.Context, secret string) (Login, error) {
	return d.login(ctx, "t.hash = ?", hash(secret))
}

// ByProxy returns the login that a proxy has for the user with this name, valid or not.
func (d *DB) ByProxy(ctx context.Context, name string) (Login, error) {
	return d.login(ctx, "t.hash IS NULL AND u.name = ?", name)
}

func (d *DB) login(ctx context.Context, where string, arg any) (Login, error) {
	columns := func(l *Login) []any { return append(userColumns(&l.User), tokenColumns(&l.Token)...) }
	return one(ctx, d, columns, "SELECT u.id, u.name, u.admin, u.created_at, u.removed_at, "+tokenFields+
		" FROM tokens t JOIN users u ON u.id = t.user_id WHERE "+where, arg)
}

// Use notes that a token has been used. It writes once a minute at most.
func (d *DB) Use(ctx context.Context, t api.Token) error {
	if t.LastUsedAt != nil && time.Since(*t.LastUsedAt) < time.Minute {
		return nil
	}
	_, err := d.change(ctx, "UPDATE tokens SET last_used_at = ? WHERE id = ?", now(), t.ID)
	return err
}
