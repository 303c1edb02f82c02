package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/backup"
)

var errOnlyDatabase = errors.New("with LODE_DATABASE_URL and no hub, all that lode keeps is in PostgreSQL: back that up with pg_dump")

// hideBackups comes before any command can run. Backups have all that the state directory has.
func (s *service) hideBackups(context.Context) (err error) {
	if s.env.BackupDir == "" {
		if s.env.BackupEvery != 0 || s.env.BackupKeep != 0 {
			return errors.New("LODE_BACKUP_EVERY and LODE_BACKUP_KEEP need LODE_BACKUP_DIR, the directory for the backups")
		}
		return nil
	}
	if s.env.BackupDir, err = filepath.Abs(s.env.BackupDir); err == nil {
		s.config.Sandbox = s.config.Sandbox.Hiding(s.env.BackupDir)
	}
	return err
}

// scheduleBackups comes after openEngine, which makes the state directory.
func (s *service) scheduleBackups(ctx context.Context) error {
	if s.env.BackupDir == "" {
		return nil
	} else if s.database != nil && s.hub == nil {
		return fmt.Errorf("LODE_BACKUP_DIR: %w", errOnlyDatabase)
	}
	schedule, err := backup.NewSchedule(s.config.Dir, backup.Options{
		Dir: s.env.BackupDir, Every: time.Duration(s.env.BackupEvery), Keep: s.env.BackupKeep, Logger: s.log,
	})
	if err != nil {
		return fmt.Errorf("LODE_BACKUP_DIR: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	s.actors.Add(func() error { schedule.Run(ctx); return ctx.Err() }, func(error) { cancel() })
	return nil
}

func backupCommand() *cobra.Command {
	return withBackup("backup DIR", "Copy the sessions and the hub to a new directory; the server may be running",
		func(ctx context.Context, s setup, dir string) (backup.Info, error) {
			if _, noHub := os.Stat(hubDir(s.writer.Dir)); noHub != nil && !s.env.Database.IsZero() {
				return backup.Info{}, errOnlyDatabase
			}
			return backup.Create(ctx, s.writer.Dir, dir)
		})
}

func restoreCommand() *cobra.Command {
	return withBackup("restore DIR", "Fill an empty state directory from a backup",
		func(ctx context.Context, s setup, dir string) (backup.Info, error) {
			return backup.Restore(ctx, dir, s.writer.Dir)
		})
}

func withBackup(use, short string, run func(ctx context.Context, s setup, dir string) (backup.Info, error)) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if err := cobra.ExactArgs(1)(cmd, args); err != nil {
			return usageError{err}
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGINT)
		defer stop()
		s, err := readSettings(ctx, os.Environ())
		if err != nil {
			return err
		}
		info, err := run(ctx, s, args[0])
		if err != nil {
			return err
		}
		for _, warning := range info.Warnings() {
			fmt.Fprintln(cmd.ErrOrStderr(), "lode:", warning)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "state directory: %s\nbackup: %s\ntaken: %s\nagent sessions: %d\nhub: %t\nbytes: %d\n",
			s.writer.Dir, info.Dir, info.Time.Format(time.RFC3339), info.Sessions, info.Hub, info.Bytes)
		return err
	}}
}
