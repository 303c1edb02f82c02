package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/lode-agent/lode/lode"
)

// findLatest turns --continue into --resume of the latest session of the project here.
func (f *startFlags) findLatest(ctx context.Context) error {
	if !f.latest {
		return nil
	} else if f.repo+f.config+f.resume != "" {
		return usagef("--continue takes the place of --repo, --config and --resume")
	}
	here, err := lode.InPlace(ctx, ".")
	if err != nil {
		return err
	}
	return withEngine(ctx, func(engine *lode.Engine) error {
		for status, err := range engine.List(ctx) {
			if err != nil && status.ID == "" {
				return err
			}
			inPlace := status.Source == lode.Source{}
			otherKind := f.place.inPlace && !inPlace || f.place.isolated && inPlace
			if err == nil && status.Title != "" && !otherKind && worksOn(status, here) { // with no title, it has had no message
				f.resume, f.place.inPlace, f.place.isolated = status.ID, false, false
				return nil
			}
		}
		return fmt.Errorf("there is no session to continue in %s: see %s", filepath.Join(here.Dir, here.Path), commandLine("session", "list"))
	})
}

// worksOn reports whether a session has the working tree of here, in place or as
// its source, and a project that holds that directory or lies below it.
func worksOn(s lode.Status, here lode.Spec) bool {
	top, project := s.Dir, s.Path
	if s.Source != (lode.Source{}) {
		top, _ = s.Source.LocalDir()
		project = s.Source.Path
	}
	top, err := filepath.EvalSymlinks(top)
	return err == nil && top == here.Dir && (holds(project, here.Path) || holds(here.Path, project))
}

func holds(dir, other string) bool {
	path, err := filepath.Rel(dir, other)
	return err == nil && filepath.IsLocal(path)
}
