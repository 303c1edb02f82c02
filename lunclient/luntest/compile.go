package luntest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// harness returns the directory of the compiled checker, lean/harness.
func (s *StandIn) harness(ctx context.Context) (string, error) {
	return s.lean.cached(ctx, "harness", func(dir string) error {
		if err := unpack("harness", dir); err != nil {
			return err
		}
		env := []string{leanPath(filepath.Join(s.checkout(), ".lake/build/lib/lean"), dir)}
		for _, module := range []string{"LunDouble/Serve", "LunDouble/Audit", "LunDouble/Check"} {
			if _, err := s.lean.run(ctx, dir, env, s.lean.program("lean"), module+".lean", "-o", module+".olean"); err != nil {
				return err
			}
		}
		return nil
	})
}

func leanPath(dirs ...string) string {
	return "LEAN_PATH=" + strings.Join(dirs, string(os.PathListSeparator))
}

// compile builds the project, and checks as much of the request as its errors leave visible.
func (s *Server) compile(ctx context.Context, b *build, p project) error {
	if err := s.supplyLinen(b, p); err != nil {
		return err
	}
	s.buildModules(ctx, b, p)
	search, err := s.lake(ctx, p, "--quiet", "env", "printenv", "LEAN_PATH")
	if err == nil {
		err = s.check(ctx, b, filepath.SplitList(search[strings.LastIndex(search, "\n")+1:]))
	}
	if !b.hasErrors() {
		return err
	}
	summary := diagnostic{Scope: "build", Severity: "error", Message: "build failed"}
	b.diagnostics = append(slices.DeleteFunc(b.diagnostics, func(d diagnostic) bool { return d == summary }), summary)
	return errDiagnosed
}

func (s *Server) lake(ctx context.Context, p project, args ...string) (string, error) {
	return s.linen.lean.run(ctx, p.dir, s.GitEnv(), s.linen.lean.program("lake"), args...)
}

// supplyLinen gives the project a fresh .lake, with a compiled linen if it locks the stand-in.
func (s *Server) supplyLinen(b *build, p project) error {
	if err := os.RemoveAll(filepath.Join(p.dir, ".lake")); err != nil || p.linenRev != s.linen.commit {
		return err
	}
	b.logf("using linen %s from the package cache", p.linenRev)
	return os.CopyFS(filepath.Join(p.dir, ".lake/packages/linen"), os.DirFS(s.linen.checkout()))
}

var unknownModule = regexp.MustCompile("(?m)^error: unknown module [`'](.+)[`']")

// buildModules compiles the declared modules, and those of linen that the checker imports.
func (s *Server) buildModules(ctx context.Context, b *build, p project) {
	targets := []string{"+Linen.Control.Reactive", "+Linen.Control.Monad.Effect.Error", "+Linen.Control.Monad.Effect.Trace"}
	for _, f := range b.spec.Functions {
		targets = append(targets, "+"+f.Module)
	}
	for len(targets) > 0 {
		output, err := s.lake(ctx, p, append([]string{"build"}, targets...)...)
		b.logf("%s", output)
		// Lake compiles nothing while one of its targets is unknown.
		unknown := unknownModule.FindStringSubmatch(output)
		if unknown == nil || !slices.Contains(targets, "+"+unknown[1]) {
			if b.report(lakeErrors(output)...); err != nil && !b.hasErrors() {
				b.report(diagnostic{Scope: "build", Severity: "error", Message: err.Error()})
			}
			return
		}
		module := unknown[1]
		if strings.HasPrefix(module, "Linen.") {
			b.report(problem("driver", "", "unknown module %s", module))
			return
		}
		for _, f := range b.spec.Functions {
			if f.Module == module {
				b.report(problem("function", f.Name, "unknown module %s: no lean_lib of the project has it", module))
			}
		}
		targets = slices.DeleteFunc(targets, func(target string) bool { return target == "+"+module })
	}
}

// check starts the build's worker, which reports on the declarations before it serves them.
func (s *Server) check(ctx context.Context, b *build, search []string) error {
	visible := b.spec
	if b.hasErrors() {
		visible.Graphs = []graphSpec{}
		visible.Functions = slices.DeleteFunc(slices.Clone(visible.Functions), func(f functionSpec) bool {
			olean := strings.ReplaceAll(f.Module, ".", "/") + ".olean"
			return !slices.ContainsFunc(search, func(dir string) bool { return exists(filepath.Join(dir, olean)) })
		})
	}
	if len(visible.Functions) == 0 {
		return nil
	}
	if err := writeDriver(b.dir, visible); err != nil {
		return err
	}
	lean, env := s.linen.lean, []string{leanPath(append([]string{s.harness}, search...)...)}
	b.worker = newWorker(s.ctx, &s.running, func(ctx context.Context) *exec.Cmd {
		return lean.command(ctx, b.dir, env, lean.program("lean"), "Driver.lean")
	})
	line, err := b.worker.start(ctx)
	if err != nil {
		b.report(problem("driver", "", "%v", err))
		return nil
	}
	var report struct {
		Diagnostics []diagnostic
		Arities     map[string]int
	}
	if err := json.Unmarshal(line, &report); err != nil {
		return err
	}
	b.arities = report.Arities
	b.report(report.Diagnostics...)
	return b.checkGraphs(ctx, visible.Graphs)
}

// writeDriver writes the checker's input. Only module names go into Lean source:
// all else is data, so no signature or program can add a command.
func writeDriver(dir string, s spec) error {
	var driver strings.Builder
	driver.WriteString("import LunDouble.Check\n")
	for _, f := range s.Functions {
		fmt.Fprintf(&driver, "import «%s»\n", strings.ReplaceAll(f.Module, ".", "».«"))
	}
	driver.WriteString("set_option Elab.async false\n#lun_check \"spec.json\"\n")
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "Driver.lean"), []byte(driver.String()), 0o644),
		os.WriteFile(filepath.Join(dir, "spec.json"), encode(s), 0o644),
	)
}

// checkGraphs asks the worker for the nodes of each graph that has type-checked.
func (b *build) checkGraphs(ctx context.Context, graphs []graphSpec) error {
	b.nodes = map[string][]node{}
	for _, g := range graphs {
		if slices.ContainsFunc(b.diagnostics, func(d diagnostic) bool {
			return d.Severity == "error" && (d.Scope != "graph" || d.Name == g.Name)
		}) {
			continue
		}
		result, err := newRun(b.worker, []string{}).invoke(ctx, "graph "+g.Name)
		if err != nil {
			return err
		}
		var nodes []node
		if err := json.Unmarshal(result.Output, &nodes); err != nil {
			return err
		}
		b.nodes[g.Name] = nodes
		b.report(checkShape(g, nodes, b.arities)...)
	}
	return nil
}
