package lean

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

const maxTargets = 256

// targetSyntax has room for all that Lean allows in a name. No shell sees a
// target, so the one danger is a leading dash, which would make it an option.
var targetSyntax = regexp.MustCompile(`^[^-\pC\pZ][^\pC]*$`)

// badTarget counts apart from targetSyntax, where a bound would cost ten megabytes at start-up.
func badTarget(target string) bool {
	return utf8.RuneCountInString(target) > 256 || !targetSyntax.MatchString(target)
}

func validateTargets(targets []string) error {
	if len(targets) > maxTargets {
		return fmt.Errorf("targets: at most %d are allowed", maxTargets)
	}
	if i := slices.IndexFunc(targets, badTarget); i >= 0 {
		return fmt.Errorf("targets: %.80q is not a target: use 1 to 256 printable characters, and do not start with - or a space", targets[i])
	}
	return nil
}

// Build runs `lake build` on the targets, or the default ones, in the
// workspace's project directory. It first calls [Seed].
//
// A file is built by its own package: see [PackageOf]. Without targets, so are
// the other packages that have changed files which the project does not reach.
//
// A build that fails, times out or is aborted is a [Report] like any other.
// An error means that Lake could not be run, or wraps [sandbox.ErrCapped].
func Build(ctx context.Context, ws *repo.Workspace, opts Options, targets ...string) (*Report, error) {
	if err := validateTargets(targets); err != nil {
		return nil, err
	}
	p, err := openProject(ws)
	if err != nil {
		return nil, err
	}
	defer p.close()

	bounded, cancel := context.WithTimeout(ctx, opts.timeout())
	defer cancel()
	report, err := (&builder{project: p, opts: opts}).run(bounded, targets)
	if bounded.Err() != nil && (err != nil || report.Outcome == Aborted || report.Outcome == TimedOut) {
		if err != nil {
			report = &Report{}
		}
		report.Outcome = TimedOut
		if errors.Is(ctx.Err(), context.Canceled) {
			report.Outcome = Aborted
		}
		return report, nil
	}
	return report, err
}

// A builder makes one report from the builds of one or more packages.
type builder struct {
	*project // the workspace's own, from which files are named
	opts     Options

	changed *coverage
	earlier map[string]bool  // the sources that the packages before this one reached
	warned  map[string][]int // by file, the lines at which Lean warned of a sorry
	logs    []*logParser
	exit    sandbox.Exit // of the latest command
	notes   []string
}

// A step is one `lake build`.
type step struct {
	pkg     *project
	targets []string
	// forChanged makes the step depend on a changed file that is still unbuilt.
	forChanged bool
}

func (b *builder) run(ctx context.Context, targets []string) (*Report, error) {
	var changed []string
	if b.opts.Changed != nil {
		var err error
		if changed, err = b.opts.Changed(ctx); err != nil {
			return nil, fmt.Errorf("list the changed files: %w", err)
		}
	}
	b.changed, b.earlier, b.warned = newCoverage(b.project, changed), map[string]bool{}, map[string][]int{}
	steps := b.targetSteps(targets)
	if len(targets) == 0 {
		steps = b.defaultSteps(changed)
	}
	for _, step := range steps {
		owned := func(file string) bool {
			owner := b.owner(b.path(file))
			return owner != nil && owner.path() == step.pkg.path()
		}
		if step.forChanged && !slices.ContainsFunc(b.changed.unbuilt(), owned) {
			continue
		}
		if err := b.buildPackage(ctx, step.pkg, step.targets); err != nil {
			return nil, err
		}
		if outcomeOf(b.exit) != Succeeded {
			break
		}
	}
	report := newReport(b.exit, b.logs...)
	if unbuilt := b.changed.unbuilt(); report.Outcome == Succeeded && len(unbuilt) > 0 {
		report.Outcome, report.Unbuilt = Incomplete, unbuilt
	}
	report.Notes = append(report.Notes, b.notes...)
	return report, nil
}

// targetSteps gives each file to its package, and all other targets to the project.
func (b *builder) targetSteps(targets []string) (steps []step) {
	for _, target := range targets {
		pkg := b.project
		if file := b.path(target); path.Ext(target) == ".lean" && !path.IsAbs(target) {
			if pkg = cmp.Or(b.owner(file), pkg); pkg != b.project {
				target = "./" + pkg.relative(file)
			}
		}
		i := slices.IndexFunc(steps, func(s step) bool { return s.pkg.path() == pkg.path() })
		if i < 0 {
			i, steps = len(steps), append(steps, step{pkg: pkg})
		}
		steps[i].targets = append(steps[i].targets, target)
	}
	return steps
}

// defaultSteps lists the project, and then each package with a changed module or lakefile.
func (b *builder) defaultSteps(changed []string) []step {
	steps := []step{{pkg: b.project}}
	for _, file := range slices.Sorted(slices.Values(changed)) {
		module := b.changed.pending[b.relative(file)]
		if name := path.Base(file); !module && name != "lakefile.toml" && name != "lakefile.lean" {
			continue
		}
		pkg := cmp.Or(b.owner(file), b.project)
		if i := slices.IndexFunc(steps, func(s step) bool { return s.pkg.path() == pkg.path() }); i < 0 {
			steps = append(steps, step{pkg: pkg, forChanged: module})
		} else if !module {
			steps[i].forChanged = false
		}
	}
	if len(steps) > 1 && !b.hasLakefile() {
		return steps[1:]
	}
	return steps
}

func (b *builder) buildPackage(ctx context.Context, pkg *project, targets []string) error {
	if !pkg.hasLakefile() {
		return fmt.Errorf("no lakefile.toml or lakefile.lean in the project directory %q: write one, or start the session in the directory that has it", pkg.path())
	}
	lean, err := pkg.prepareToolchain(ctx)
	if err != nil {
		return err
	}
	seedErr := pkg.seed(ctx, b.opts)
	if err := b.runLake(ctx, pkg, lean, targets); err != nil {
		return err
	}
	if lean.note != "" && !slices.Contains(b.notes, lean.note) {
		b.notes = append(b.notes, lean.note)
	}
	if ctx.Err() != nil {
		return nil
	}
	failed := outcomeOf(b.exit) == Failed
	if failed && pkg != b.project {
		b.notes = append(b.notes, fmt.Sprintf("the build that failed is that of the package in %s, which has its own lakefile.", b.relative(pkg.path())))
	}
	if name := pkg.unfetched(); failed && name != "" && newReport(b.exit, b.logs...).Tail != "" {
		b.notes = append(b.notes, fmt.Sprintf("the dependency %.80s has not been fetched. Commands have no git credentials and see few of the host's files, "+
			"so if it is private or at a local path, the user must provide it: built in their working clone, or in the package cache.", name))
	}
	if seedErr != nil {
		b.notes = append(b.notes, fmt.Sprintf("the dependencies could not be prepared for all sessions, so they were left to Lake in this one: %.1000s", seedErr))
	}
	return nil
}

// runLake builds the targets of a package, and accounts for the changed files that they reach.
func (b *builder) runLake(ctx context.Context, pkg *project, lean toolchain, targets []string) (err error) {
	b.changed.building, b.changed.restored = b.relative(pkg.path()), nil
	// Otherwise a module out of Lake's artifact cache stays there, where the host cannot read it.
	lean.env = append(lean.env, "LAKE_RESTORE_ARTIFACTS=true")
	m, _ := readManifest(pkg.root, pkg.path()) // Lake reports a bad one
	reached := map[string]builtModule{}
	stdout, stderr := newLogParser(func(j job) {
		b.changed.reach(j)
		if module, ok := b.locate(j, m); ok && !b.earlier[module.source] {
			reached[module.source] = module
		}
	}), newLogParser(nil)
	stdout.amend, stderr.amend = b.place, b.place
	b.logs = append(b.logs, stdout, stderr)
	// Only the verbose log names the modules that were already up to date.
	b.exit, err = pkg.lake(ctx, lean, stdout, stderr, append([]string{"build", "--no-ansi", "--verbose"}, targets...))

	for _, file := range b.changed.restored {
		if err != nil || outcomeOf(b.exit) != Succeeded {
			break
		}
		// Lake's own stream would only repeat the warnings of the file's imports.
		messages := newLogParser(nil)
		messages.leanDir, messages.amend = pkg.ws.ProjectDir(), b.place
		b.logs = append(b.logs, messages)
		b.exit, err = pkg.lake(ctx, lean, messages, newLogParser(nil), []string{"lean", "./" + pkg.relative(b.path(file))})
	}
	var modules []builtModule
	for _, source := range slices.Sorted(maps.Keys(reached)) {
		modules, b.earlier[source] = append(modules, reached[source]), true
	}
	if err == nil && outcomeOf(b.exit) == Succeeded {
		b.examine(ctx, modules)
	}
	return err
}

// place names a diagnostic's file from the project directory, where Lake names
// it from its package's. It drops what an earlier package's build has said.
func (b *builder) place(j job, d *Diagnostic) (keep bool) {
	source := b.changed.source(j.command)
	switch {
	case d.File == "" || path.IsAbs(d.File):
	case path.Base(source) == path.Base(d.File):
		d.File = source
	case b.has(path.Join(b.changed.building, d.File)):
		d.File = path.Join(b.changed.building, d.File)
	}
	if d.IsSorry() {
		b.warned[d.File] = append(b.warned[d.File], d.Line)
	}
	return d.Severity == Error || !b.earlier[source]
}

func (p *project) lake(ctx context.Context, lean toolchain, stdout, stderr *logParser, args []string) (sandbox.Exit, error) {
	stdout.progress, stderr.progress = tool.Output(ctx), tool.Output(ctx)
	defer stdout.close()
	defer stderr.close()
	exit, err := p.ws.Box.Run(ctx, sandbox.Command{
		Args:   append([]string{"lake"}, args...),
		Dir:    p.ws.ProjectDir(),
		Env:    lean.env,
		Stdout: stdout,
		Stderr: stderr,
	})
	if err != nil {
		return exit, fmt.Errorf("start lake: %w", err)
	}
	// Not a failed build: it says nothing about the sources.
	if err := exit.Cap.Err(); err != nil {
		return exit, fmt.Errorf("lake was %w", err)
	}
	return exit, nil
}
