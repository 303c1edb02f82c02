package lean

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

const maxTargets = 256

var targetSyntax = regexp.MustCompile(`^[A-Za-z0-9_.:+/][A-Za-z0-9_.:+/-]{0,255}$`)

func badTarget(target string) bool { return !targetSyntax.MatchString(target) }

func validateTargets(targets []string) error {
	if len(targets) > maxTargets {
		return fmt.Errorf("targets: at most %d are allowed", maxTargets)
	}
	if i := slices.IndexFunc(targets, badTarget); i >= 0 {
		return fmt.Errorf("targets: %.80q is not a target: use 1 to 256 of A-Z a-z 0-9 _ . : + / - and do not start with -", targets[i])
	}
	return nil
}

// Build runs `lake build` on the targets, or the default ones, in the
// workspace's project directory. It first calls [Seed].
//
// A build that fails, times out or is aborted is a [Report] like any other.
// An error means that Lake could not be run.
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
	report, err := p.build(bounded, opts, targets)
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

func (p *project) build(ctx context.Context, opts Options, targets []string) (*Report, error) {
	if !p.has("lakefile.toml") && !p.has("lakefile.lean") {
		return nil, fmt.Errorf("no lakefile.toml or lakefile.lean in the project directory %q: write one, or start the session in the directory that has it", p.path())
	}
	lean, err := p.prepareToolchain(ctx)
	if err != nil {
		return nil, err
	}
	var changed []string
	if opts.Changed != nil {
		if changed, err = opts.Changed(ctx); err != nil {
			return nil, fmt.Errorf("list the changed files: %w", err)
		}
	}
	seedErr := p.seed(ctx, opts)
	report, err := p.runLake(ctx, lean, targets, newCoverage(p, changed))
	if err != nil {
		return nil, err
	}
	if lean.note != "" {
		report.Notes = append(report.Notes, lean.note)
	}
	if ctx.Err() != nil {
		return report, nil
	}
	if name := p.unfetched(); report.Outcome == Failed && report.Tail != "" && name != "" {
		report.Notes = append(report.Notes, fmt.Sprintf("the dependency %.80s has not been fetched. Commands have no git credentials and see few of the host's files, "+
			"so if it is private or at a local path, the user must provide it: built in their working clone, or in the package cache.", name))
	}
	if seedErr != nil {
		report.Notes = append(report.Notes, fmt.Sprintf("the dependencies could not be prepared for all sessions, so they were left to Lake in this one: %.1000s", seedErr))
	}
	return report, nil
}

// runLake builds the targets, and accounts for every changed file.
func (p *project) runLake(ctx context.Context, lean toolchain, targets []string, changed *coverage) (*Report, error) {
	// Only the verbose log names the modules that were already up to date.
	logs := []*logParser{newLogParser(changed.reach), newLogParser(nil)}
	exit, err := p.lake(ctx, lean, logs[0], logs[1], append([]string{"build", "--no-ansi", "--verbose"}, targets...))

	for _, file := range changed.restored {
		if err != nil || outcomeOf(exit) != Succeeded {
			break
		}
		// Lake's own stream would only repeat the warnings of the file's imports.
		messages := newLogParser(nil)
		messages.leanDir = p.ws.ProjectDir()
		logs = append(logs, messages)
		exit, err = p.lake(ctx, lean, messages, newLogParser(nil), []string{"lean", "./" + file})
	}
	if err != nil {
		return nil, err
	}

	report := newReport(exit, logs...)
	if unbuilt := changed.unbuilt(); report.Outcome == Succeeded && len(unbuilt) > 0 {
		report.Outcome, report.Unbuilt = Incomplete, unbuilt
	}
	return report, nil
}

func (p *project) lake(ctx context.Context, lean toolchain, stdout, stderr *logParser, args []string) (sandbox.Exit, error) {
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
	return exit, nil
}
