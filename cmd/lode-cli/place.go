package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/repo"
)

// placeFlags choose between the user's own files and a private checkout.
type placeFlags struct {
	inPlace, isolated bool
	allowSecrets      []string

	byDefault bool // no flag: chat works in place where it can
}

func (p *placeFlags) register(cmd *cobra.Command, oneTask bool) {
	flags := cmd.Flags()
	flags.BoolVar(&p.inPlace, "in-place", false, "work on the files here, or in the directory of --repo, and not in a private checkout")
	if !oneTask {
		flags.BoolVar(&p.isolated, "isolated", false, "work in a private checkout of the last commit, and not on the files here")
	}
	flags.StringSliceVar(&p.allowSecrets, "allow-secrets", nil, "in place, `PATHS` such as .env that may be read and changed, as .gitignore would name them; '*' is all")
}

// checkPlace also fills in the repository here, where that is meant.
func (f *startFlags) checkPlace() error {
	p, named := &f.place, f.repo+f.config+f.resume != ""
	p.byDefault = !f.oneTask && !named && f.branch == "" && !p.isolated && !p.inPlace
	if !named && (p.inPlace || !f.oneTask) {
		f.repo = "."
	}
	switch {
	case p.inPlace && p.isolated:
		return usagef("--in-place contradicts --isolated")
	case f.resume != "" && (p.inPlace || p.isolated || p.allowSecrets != nil):
		return usagef("--in-place, --isolated and --allow-secrets are for a new session, which then keeps them")
	case p.inPlace && f.branch != "":
		return usagef("--in-place works on the files as they are, so it takes no --branch")
	case p.allowSecrets != nil && !p.inPlace && !p.byDefault:
		return usagef("--allow-secrets is for a session that works in place: a private checkout has no ignored files")
	}
	return nil
}

// locate says in spec where the session is to work.
func (f *startFlags) locate(ctx context.Context, spec *lode.Spec, printer *terminal.Printer) (err error) {
	inPlace := f.place.inPlace
	if f.place.byDefault {
		_, err := repo.TopOf(ctx, f.repo)
		inPlace = err == nil
	}
	if !inPlace {
		spec.Source, err = f.source(ctx, printer)
		return err
	}
	return f.place.settle(ctx, spec, lode.Source{URL: f.repo, Path: f.path})
}

// locateConfig is locate for the spec of a config file.
func (f *startFlags) locateConfig(ctx context.Context, spec *lode.Spec) error {
	switch {
	case spec.Source.URL == "":
		return errors.New(`it names no repository: add "source": {"url": "..."}, or use --in-place`)
	case f.place.inPlace:
		return f.place.settle(ctx, spec, spec.Source)
	}
	return nil
}

// settle has the session work in the directory that source names.
func (p *placeFlags) settle(ctx context.Context, spec *lode.Spec, source lode.Source) error {
	source, err := source.Clean()
	if err != nil {
		return err
	}
	dir, local := source.LocalDir()
	if !local {
		return errors.New("--in-place needs a directory on this machine: clone the repository, and start there")
	}
	if source.Branch != "" {
		if now, _, err := repo.Locate(ctx, dir); err != nil || now.Branch != source.Branch {
			return cmp.Or(err, fmt.Errorf("%s is not on the branch %s, and --in-place switches none", dir, source.Branch))
		}
	}
	here, err := lode.InPlace(ctx, dir)
	spec.Source, spec.Dir, spec.Path = lode.Source{}, here.Dir, cmp.Or(source.Path, here.Path)
	spec.AllowSecrets = append(spec.AllowSecrets, p.allowSecrets...)
	return err
}

// create makes the session. Where working in place is only the default and is not safe, it gets a private checkout.
func (f *startFlags) create(ctx context.Context, engine *lode.Engine, spec lode.Spec, settings writer.Settings, printer *terminal.Printer) (*lode.Session, error) {
	session, unsafe := engine.Create(ctx, spec)
	if !f.place.byDefault || !errors.Is(unsafe, lode.ErrUnprotected) {
		return session, unsafe
	}
	why := strings.TrimPrefix(unsafe.Error(), lode.ErrInvalid.Error()+": ")
	printer.Notef("warning: %s. This session gets a private checkout, as with --isolated", why)
	source, err := f.source(ctx, printer)
	spec.Source, spec.Dir, spec.Path, spec.AllowSecrets = source, "", "", nil
	if err == nil && f.verify { // which asks more of a checkout
		spec.Fields = lode.Fields{}
		err = f.addVerify(spec, settings)
	}
	if err != nil {
		return nil, err
	}
	return engine.Create(ctx, spec)
}
