package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/internal/db"
)

// Accounts are a hub's users and tokens, for whoever can reach its directory.
// The hub may be running: a change applies to its next request.
// A user is named by id or by name.
type Accounts struct {
	db *db.DB
	by caller // for the audit log; zero beside the data
}

// OpenAccounts opens the accounts of the hub in dir, which it creates if need be.
func OpenAccounts(ctx context.Context, dir string) (*Accounts, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	d, err := db.Open(ctx, filepath.Join(dir, databaseName))
	if err != nil {
		return nil, err
	}
	return &Accounts{db: d}, nil
}

// Close closes the database.
func (a *Accounts) Close() error { return a.db.Close() }

func (a *Accounts) as(c caller) *Accounts { return &Accounts{a.db, c} }

// record audits a change, unless err says that there was none.
func (a *Accounts) record(ctx context.Context, err error, format string, args ...any) error {
	if err != nil {
		return err
	}
	e := a.by.event(api.OpAccount, "")
	e.Reason = fmt.Sprintf(format, args...)
	_, err = a.db.Record(context.WithoutCancel(ctx), e)
	return err
}

var (
	userName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@+-]{0,127}$`)
	toolName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,128}$`)
)

const maxTokenTools = 256

// CreateUser adds a user, who has no token yet.
func (a *Accounts) CreateUser(ctx context.Context, want api.NewUser) (api.User, error) {
	if !userName.MatchString(want.Name) || db.Secrets.MatchString(want.Name) {
		return api.User{}, invalidf("a name is 1 to 128 lowercase letters, digits and . _ - @ +, and starts with a letter or a digit")
	}
	user, added, err := a.db.AddUser(ctx, want.Name, want.Admin)
	if err == nil && !added {
		return api.User{}, invalidf("the name %s is taken", want.Name)
	}
	return user, a.record(ctx, err, "created the user %s (%s), admin: %t", user.Name, user.ID, user.Admin)
}

// Users returns all users, the oldest first.
func (a *Accounts) Users(ctx context.Context) ([]api.User, error) { return a.db.Users(ctx) }

func (a *Accounts) user(ctx context.Context, idOrName string) (api.User, error) {
	user, err := a.db.User(ctx, idOrName)
	if errors.Is(err, db.ErrNotFound) || user.RemovedAt != nil {
		return user, invalidf("there is no user %.128q", idOrName)
	}
	return user, err
}

// SetAdmin makes a user an admin, or no longer one.
func (a *Accounts) SetAdmin(ctx context.Context, user string, admin bool) error {
	u, err := a.user(ctx, user)
	if err != nil {
		return err
	}
	return a.record(ctx, a.db.SetAdmin(ctx, u.ID, admin), "changed the user %s, admin: %t", u.Name, admin)
}

// removeUser revokes a user's tokens for good. The name stays taken.
func (a *Accounts) removeUser(ctx context.Context, user string) (api.User, error) {
	u, err := a.user(ctx, user)
	if err != nil {
		return u, err
	}
	if err := a.record(ctx, a.db.RemoveUser(ctx, u.ID), "removed the user %s", u.Name); err != nil {
		return u, err
	}
	return a.db.User(ctx, u.ID)
}

// CreateToken gives a user a token. Its secret cannot be had again.
func (a *Accounts) CreateToken(ctx context.Context, user string, want api.NewToken) (api.Token, error) {
	switch n := utf8.RuneCountInString(want.Label); {
	case n < 1 || n > 64 || strings.ContainsFunc(want.Label, unicode.IsControl):
		return api.Token{}, invalidf("a label is 1 to 64 characters on one line")
	case !want.ExpiresAt.IsZero() && want.ExpiresAt.Before(time.Now()):
		return api.Token{}, invalidf("expires_at is in the past")
	case len(want.Tools) > maxTokenTools || slices.ContainsFunc(want.Tools, func(name string) bool { return !toolName.MatchString(name) }):
		return api.Token{}, invalidf("tools is a list of at most %d names, such as read and exec, with no spaces", maxTokenTools)
	}
	u, err := a.user(ctx, user)
	if err != nil {
		return api.Token{}, err
	}
	want.Label = redactTokens(want.Label)
	token, err := a.db.AddToken(ctx, u.ID, want)
	return token, a.record(ctx, err, "created the token %s for %s", token.ID, u.Name)
}

// revoke revokes a token of one user or, if userID is empty, of anyone.
func (a *Accounts) revoke(ctx context.Context, id, userID string) (bool, error) {
	if revoked, err := a.db.Revoke(ctx, id, userID); !revoked {
		return false, err
	}
	return true, a.record(ctx, nil, "revoked the token %s", id)
}

// RestoreToken makes a revoked token work again.
func (a *Accounts) RestoreToken(ctx context.Context, id string) error {
	restored, err := a.db.Restore(ctx, id)
	if err == nil && !restored {
		return invalidf("no user has a revoked token with that id")
	}
	return a.record(ctx, err, "restored the token %s", id)
}
