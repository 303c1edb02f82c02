package main

import (
	"cmp"
	"context"
	"os"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/repo"
)

// setup reads the settings for the project that the flags name.
func (f *startFlags) setup(ctx context.Context, printer *terminal.Printer) (*writer.Setup, error) {
	opts := writer.UserOptions{Attended: f.attended, Model: f.model, Check: f.command}
	if f.attended {
		opts.AskTrust = func(ctx context.Context, file *settings.File) (bool, error) {
			return printer.AskTrust(ctx, os.Stdin, file)
		}
	}
	switch {
	case f.resume != "":
		if err := withEngine(ctx, func(engine *lode.Engine) error {
			session, err := findSession(ctx, engine, f.resume)
			if err == nil {
				opts.Resume = new(lode.Status)
				*opts.Resume, err = session.Status(ctx)
			}
			return err
		}); err != nil {
			return nil, err
		}
	case f.config != "":
		var err error
		if f.request, err = readConfig(f.config, printer); err != nil {
			return nil, f.notMade(err)
		}
		if f.place.inPlace && f.request.Source.URL == "" {
			f.request.Source.URL = "."
		}
		opts.Dir = writer.ProjectDir(f.request.Source, "")
	default:
		source, _, _ := repo.Locate(ctx, f.repo) // its faults are reported when the session is made
		source.Path = cmp.Or(f.path, source.Path)
		opts.Dir = writer.ProjectDir(source, f.repo)
	}
	return userSetup(ctx, printer, opts)
}
