package lean

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

// A freshCopy is a project that no session has touched.
type freshCopy struct {
	*project
	lean toolchain
}

// examine builds and audits a copy of tree. Unless thorough, it stops at a failed build.
func (v *verifier) examine(ctx context.Context, tree string, thorough bool) (*examination, error) {
	c, err := v.copy(ctx, tree)
	if err != nil {
		return nil, fmt.Errorf("make a fresh copy: %w", err)
	}
	defer c.close()
	e := new(examination)
	if e.files, err = c.leanFiles(ctx); err != nil {
		return nil, err
	}
	if !c.has("lakefile.toml") && !c.has("lakefile.lean") {
		e.broken = "The project directory has no lakefile.toml or lakefile.lean, or git ignores it."
		return e, nil
	}
	if c.lean, err = c.prepareToolchain(ctx); err != nil {
		e.broken = fmt.Sprintf("The project cannot be built: %v.", err)
		return e, ctx.Err()
	}
	c.lean.env = append(c.lean.env, "LAKE_CACHE_DIR=") // turns off the artifact cache
	// If this fails, Lake fetches what is missing, or says what is wrong with the manifest.
	_ = c.seed(ctx, Options{PackageCache: v.PackageCache, Seed: v.Seed})

	if err := c.buildTargets(ctx, e); err != nil || e.broken != "" && !thorough {
		return e, err
	}
	if err := c.buildTheRest(ctx, e); err != nil {
		return nil, err
	}
	return e, c.audit(ctx, e.files)
}

func (v *verifier) copy(ctx context.Context, tree string) (*freshCopy, error) {
	if err := removeCopy(v.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(v.Dir, "copy"), 0o700); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(v.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	mounts := sandbox.Mounts{Dir: filepath.Join(dir, "copy"), Scratch: filepath.Join(dir, "scratch")}
	p, err := openProject(&repo.Workspace{Root: mounts.Dir, Project: v.mirror.Source().Path, Box: v.runner.Box(mounts)})
	if err != nil {
		return nil, err
	}
	if err = v.mirror.Export(ctx, tree, p.root, buildOutput.MatchString); err == nil {
		err = p.removePackages()
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return &freshCopy{project: p}, nil
}

// buildTargets builds the default targets, and notes what became of each file.
func (c *freshCopy) buildTargets(ctx context.Context, e *examination) error {
	stdout, stderr := newLogParser(func(j job) { c.noteJob(e, j) }), newLogParser(nil)
	exit, err := c.lake(ctx, c.lean, stdout, stderr, []string{"build", "--no-ansi", "--verbose"})
	if err != nil {
		return err
	}
	report := newReport(exit, stdout, stderr)
	if e.noteSorries(report); report.Outcome != Succeeded {
		e.broken = "A fresh copy of the project, without .lake and the files that git ignores, does not build. " + report.String()
	}
	return nil
}

// buildTheRest compiles, one by one, the files that have no output yet.
func (c *freshCopy) buildTheRest(ctx context.Context, e *examination) error {
	if err := c.root.MkdirAll(c.path(".lake"), 0o755); err != nil {
		return err
	}
	for i, name := range slices.Sorted(maps.Keys(e.files)) {
		file := e.files[name]
		if file.olean != "" || file.module && e.broken != "" {
			continue
		}
		olean := filepath.Join(c.ws.ProjectDir(), ".lake", fmt.Sprintf("verified-%d.olean", i))
		messages, imports := newLogParser(nil), newLogParser(func(j job) { c.noteJob(e, j) })
		messages.leanDir = c.ws.ProjectDir()
		exit, err := c.lake(ctx, c.lean, messages, imports, []string{"--no-ansi", "--verbose", "lean", "./" + name, "--", "-o", olean})
		if err != nil {
			return err
		}
		if report := newReport(exit, messages, imports); report.Outcome != Succeeded {
			_, stray := c.output(ctx, "", "lake", "query", "./"+name+":lean")
			file.errors, file.module = report.String(), stray == nil
		} else {
			file.olean = olean
			e.noteSorries(report)
		}
	}
	return nil
}

func (e *examination) noteSorries(report *Report) {
	for _, d := range report.Diagnostics {
		if d.IsSorry() && e.files[d.File] != nil && !slices.Contains(e.warned, d) {
			e.warned = append(e.warned, d)
		}
	}
}

// noteJob records where a module's output is. It adds the modules that are no
// git dependency's and yet are not among the project's files, such as a path dependency's.
func (c *freshCopy) noteJob(e *examination, j job) {
	before, after, _ := strings.Cut(j.command, ".lean -o ")
	_, source, inCopy := strings.Cut(before, " "+c.ws.Root+"/")
	name, err := filepath.Rel(c.path(), source+".lean")
	if !inCopy || err != nil || e.files[name] == nil && c.isDependency(name) {
		return
	}
	file := e.files[name]
	if file == nil {
		text, _ := readText(c.root, c.path(name))
		file = &leanFile{text: string(text)}
		e.files[name] = file
	}
	file.module = true
	if output, _, _ := strings.Cut(after, ".olean -"); c.holds(output + ".olean") {
		file.olean = output + ".olean"
	}
}

func (c *freshCopy) isDependency(name string) bool {
	m, _ := readManifest(c.root, c.path()) // Lake has just read or written it
	return slices.ContainsFunc(m.pins, func(p pin) bool { return strings.HasPrefix(name, path.Join(m.packagesDir, p.name)+"/") })
}

// holds reports whether an absolute path names a file in the copy.
func (c *freshCopy) holds(file string) bool {
	name, err := filepath.Rel(c.ws.Root, file)
	if err == nil {
		_, err = c.root.Stat(name)
	}
	return err == nil
}
