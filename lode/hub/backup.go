package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/repo/githost"
)

// Backup copies the users, the audit log and the repository of the hub in dir,
// which may be running, to a new directory that [Open] accepts. That appears whole
// or not at all. Sessions are not copied: in the copy, those that were live have
// failed. Package backup copies them too, with the rest of a state directory.
func Backup(ctx context.Context, dir, to string) error {
	if _, err := os.Stat(filepath.Join(dir, databaseName)); err != nil {
		return fmt.Errorf("there is no hub to back up: %w", err)
	}
	return tree.Make(ctx, to, func(to string) error {
		accounts, err := OpenAccounts(ctx, dir)
		if err != nil {
			return err
		}
		// The log goes first, so that every push in it is in the repository.
		if err := errors.Join(accounts.db.CopyTo(ctx, filepath.Join(to, databaseName)), accounts.Close()); err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(dir, gitName)); errors.Is(err, fs.ErrNotExist) { // it has users, but has never served
			return nil
		}
		return githost.Backup(ctx, filepath.Join(dir, gitName), filepath.Join(to, gitName))
	})
}
