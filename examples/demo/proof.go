package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
)

var (
	//go:embed all:proof/project
	proofProject embed.FS
	//go:embed proof/request.json
	proofRequest []byte // with a script that cheats before it proves
)

// prove plays the second story, in which the gate stands between a cheat and the branch.
func (d *demo) prove(ctx context.Context, settings writer.Settings, dir string) error {
	files, err := fs.Sub(proofProject, "proof/project")
	if err != nil {
		return err
	}
	spec, err := lode.ParseSpec(proofRequest)
	if err != nil {
		return err
	}
	if spec.Source.URL, err = makeRepository(ctx, dir, "change", files); err != nil {
		return err
	}
	fmt.Fprintln(d.story, "Now a second session, on a project with an open theorem.")
	settings.Dir = filepath.Join(dir, "proof-state")
	verified, err := d.write(ctx, settings, spec)
	if err != nil {
		return err
	}
	fmt.Fprintln(d.story)
	fmt.Printf("Proved: commit %s\n", *verified.Commit)
	history, err := git(ctx, spec.Source.URL, "log", "--format=  %h %s")
	fmt.Fprintf(d.story, "\nThe branch never had the cheat:\n\n%s\n", history)
	return err
}
