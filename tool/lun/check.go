package lun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
	"time"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean"
)

// ErrNoManifest means that the project directory has no lun.json.
var ErrNoManifest = errors.New("the project has no " + lunclient.ManifestFile)

// CheckOptions configure [Check] and [CheckTool].
type CheckOptions struct {
	// Lean configures the builds. Its Timeout also bounds all of [Check].
	Lean lean.Options
	// Contracts and Execution are as in [Options].
	Contracts lunclient.Contracts
	Execution func() (*lunclient.Limits, *lunclient.Execution)
}

// A Report is what [Check] found.
type Report struct {
	// Diagnostics has errors first, then warnings.
	Diagnostics []lunclient.Diagnostic
}

func isError(d lunclient.Diagnostic) bool { return d.Severity == "error" }

// OK reports whether there is no error.
func (r *Report) OK() bool { return !slices.ContainsFunc(r.Diagnostics, isError) }

// String is the report as a model reads it.
func (r *Report) String() string {
	headline := "lun.json passes the local checks."
	if !r.OK() {
		headline = "lun.json fails the local checks."
	}
	return cut(headline+listDiagnostics(r.Diagnostics), maxReport)
}

// CheckTool returns the tool "check", as [lean.Check] does. Where there is a
// lun.json it goes on to [Check], and an error there makes the result an error.
func CheckTool(ws *repo.Workspace, opts CheckOptions) tool.Tool {
	return lean.CheckThen(ws, opts.Lean, func(ctx context.Context, build *lean.Report, shown tool.Result) tool.Result {
		if build.Outcome == lean.TimedOut || build.Outcome == lean.Aborted {
			return shown
		}
		report, err := Check(ctx, ws, opts)
		if errors.Is(err, ErrNoManifest) {
			return shown
		}
		if err != nil {
			return tool.Errorf("%s\n\nlun.json could not be checked: %v", shown.Content, err)
		}
		failed := !report.OK()
		report.Diagnostics = slices.DeleteFunc(report.Diagnostics, func(d lunclient.Diagnostic) bool {
			return slices.ContainsFunc(build.Diagnostics, func(said lean.Diagnostic) bool { return fromLake(said) == d })
		})
		return tool.Result{Content: shown.Content + "\n\n" + report.String(), IsError: shown.IsError || failed}
	})
}

// Check tests the working tree's lun.json, with the contracts merged in, as lun
// would: its form, the project's files, and then with Lean every signature,
// codec, pin and graph. Unlike lun it checks graphs even if a function fails.
//
// It writes only below .lake. It is advice: only lun settles access, linking and
// grants. An error means that the checks could not be made.
func Check(ctx context.Context, ws *repo.Workspace, opts CheckOptions) (*Report, error) {
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(opts.Lean.Timeout, 30*time.Minute))
	defer cancel()

	c := &checker{ws: ws, root: root}
	if limits, _ := (Options{Execution: opts.Execution}).execution(); limits != nil {
		c.bounds = &limits.Current
	}
	if err := c.run(ctx, opts); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	slices.SortStableFunc(c.found, func(a, b lunclient.Diagnostic) int { return cmp.Compare(a.Severity, b.Severity) })
	return &Report{Diagnostics: slices.Compact(c.found)}, nil
}

type checker struct {
	ws     *repo.Workspace
	root   *os.Root // commands can write in the workspace, so every access goes through it
	bounds *lunclient.Bounds
	found  []lunclient.Diagnostic
}

func (c *checker) run(ctx context.Context, opts CheckOptions) error {
	file, err := c.open(lunclient.ManifestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNoManifest
	}
	if err != nil {
		return err
	}
	defer file.Close()
	manifest, err := lunclient.ReadManifest(file)
	if err := c.problems(err); err != nil {
		return err
	}
	if buildable := c.checkProject(ctx); !buildable || manifest == nil {
		return nil
	}
	manifest, err = opts.Contracts.Apply(manifest)
	_ = c.problems(err)
	if c.bounds != nil {
		_ = c.problems(c.bounds.Permit(manifest))
	}
	return c.compile(ctx, manifest, opts.Lean)
}

// problems reports the rules that err says were broken, and returns any other error.
func (c *checker) problems(err error) error {
	invalid, ok := errors.AsType[*lunclient.InvalidError](err)
	if !ok {
		return err
	}
	for _, p := range invalid.Problems {
		c.inFile("error", lunclient.ManifestFile, p.String())
	}
	return nil
}

func (c *checker) inFile(severity, file, message string) {
	c.found = append(c.found, lunclient.Diagnostic{Scope: "project", File: file, Severity: severity, Message: message})
}

func (c *checker) about(severity, scope, name, format string, args ...any) {
	c.found = append(c.found, lunclient.Diagnostic{Scope: scope, Name: name, Severity: severity, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) path(name string) string { return path.Join(".", c.ws.Project, name) }

func (c *checker) has(name string) bool {
	_, err := c.root.Stat(c.path(name))
	return err == nil
}

// open does not wait on a named pipe.
func (c *checker) open(name string) (*os.File, error) {
	if err := c.ws.Guard.CheckRead(c.path(name)); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	f, err := c.root.OpenFile(c.path(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not a regular file", name), f.Close())
	}
	return f, nil
}
