package ops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/lean/search"
)

type nothing struct{}

type dropResult struct {
	Dropped bool `json:"dropped"`
}

type openFilesResult struct {
	Files []live.OpenFile `json:"files"`
}

type versionResult struct {
	Module   string `json:"module"`
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

type doctorResult struct {
	Root     string   `json:"root"`
	Lake     string   `json:"lake"` // the version that runs in the sandbox
	OK       bool     `json:"ok"`
	Problems []string `json:"problems"`
	// Features are tried only if there is no problem. One that does not work is none.
	Features []live.Feature `json:"features,omitempty"`
}

func serverTools(ws *repo.Workspace, s *live.Server) []tool.Tool {
	return []tool.Tool{
		op("lean_drop_workspace", "Stop Lean once the calls in flight are over. Ends every handle. The next call starts afresh.",
			func(ctx context.Context, _ nothing) (dropResult, error) {
				dropped, err := s.Drop(ctx)
				return dropResult{dropped}, err
			}),
		op("lean_open_files", "List the open files, and whether each is still as on disk.",
			func(ctx context.Context, _ nothing) (openFilesResult, error) {
				files, err := s.OpenFiles(ctx)
				return openFilesResult{files}, err
			}).ReadOnly(),
		op("lean_stats", "Count the Lean server's calls, starts and crashes.",
			func(ctx context.Context, _ nothing) (live.Stats, error) { return s.Stats(ctx) }).ReadOnly(),
		op("lean_doctor", "Check that Lake runs and can load the project, and try each feature on its version of Lean. "+
			"That may install its toolchain and fetch its packages.",
			func(ctx context.Context, _ nothing) (doctorResult, error) {
				report, err := examine(ctx, ws), ctx.Err()
				if report.OK {
					report.Features, err = features(ctx, ws, s)
				}
				return report, err
			}),
		op("lean_version", "Name the program that serves these tools.",
			func(context.Context, nothing) (versionResult, error) { return identity(), nil }).ReadOnly(),
	}
}

func identity() versionResult {
	v := versionResult{Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		v.Module, v.Version = info.Main.Path, info.Main.Version
	}
	return v
}

func examine(ctx context.Context, ws *repo.Workspace) doctorResult {
	report := doctorResult{Root: ws.ProjectDir(), Problems: []string{}}
	note := func(err error) {
		if err != nil {
			report.Problems = append(report.Problems, err.Error())
		}
	}
	var err error
	report.Lake, err = lake(ctx, ws, "--version")
	if note(err); err == nil {
		note(checkPin(ws, report.Lake))
		note(checkLakefile(ctx, ws))
	}
	report.OK = len(report.Problems) == 0
	return report
}

func features(ctx context.Context, ws *repo.Workspace, s *live.Server) ([]live.Feature, error) {
	found, err := s.Features(ctx)
	if err != nil {
		return nil, err
	}
	lemmas := live.Feature{Name: "lemma search", Works: true}
	if err := search.Check(ctx, ws); err != nil {
		lemmas.Works, lemmas.Detail = false, err.Error()
	}
	return append(found, lemmas), nil
}

var release = regexp.MustCompile(`leanprover/lean4:v(\d[\w.-]*)`)

// checkPin finds a lean-toolchain that is ignored, as it is without elan.
func checkPin(ws *repo.Workspace, version string) error {
	var pin []byte
	if root, err := os.OpenRoot(ws.Root); err == nil {
		defer root.Close()
		name := filepath.Join(ws.Project, "lean-toolchain")
		if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() < 1<<10 {
			pin, _ = root.ReadFile(name) // what cannot be read pins nothing
		}
	}
	if pinned := release.FindSubmatch(pin); pinned != nil && !strings.Contains(version, "(Lean version "+string(pinned[1])+")") {
		return fmt.Errorf("lean-toolchain names %s, but another Lean runs: install elan (https://lean-lang.org/install)", pinned[0])
	}
	return nil
}

func checkLakefile(ctx context.Context, ws *repo.Workspace) error {
	for _, name := range []string{"lakefile.toml", "lakefile.lean"} {
		if _, err := os.Lstat(filepath.Join(ws.ProjectDir(), name)); err == nil {
			_, err := lake(ctx, ws, "env", "lean", "--version")
			return err
		}
	}
	return fmt.Errorf("%s has no lakefile, so its files cannot import each other", ws.ProjectDir())
}

// lake returns what Lake printed, or an error if it did not succeed.
func lake(ctx context.Context, ws *repo.Workspace, args ...string) (string, error) {
	command, err := lean.Lake(ctx, ws)
	if err != nil {
		return "", err
	}
	out := sandbox.NewTail(4 << 10)
	command.Args, command.Stdout, command.Stderr, command.Timeout = append(command.Args, args...), out, out, 5*time.Minute
	exit, err := ws.Box.Run(ctx, command)
	text := strings.TrimSpace(out.String())
	if err == nil && exit.Code != 0 {
		return "", fmt.Errorf("`%s` failed: %s", strings.Join(command.Args, " "), text)
	}
	return text, err
}
