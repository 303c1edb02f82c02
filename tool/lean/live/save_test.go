package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool/internal/tooltest"
)

// lake returns the log of a lake command that succeeds.
func (p project) lake(args ...string) string {
	p.t.Helper()
	out := get(get(p.process(p.t.Context(), p.ws))(p.t).runLake(p.t.Context(), args...))(p.t)
	if out.code != 0 {
		p.t.Fatalf("lake %v: %+v", args, out)
	}
	return out.stdout
}

func (p project) save(path string) string {
	p.t.Helper()
	result := get(p.Save(p.t.Context(), path))(p.t)
	return strings.TrimSpace(fmt.Sprint(result.Saved, " ", result.Method, " ", result.Reason))
}

func TestACheckpointServesImporters(t *testing.T) {
	t.Parallel()
	p := warmProject(t)
	// Each check of the file leaves a mark.
	const source = "def price := %d\r\ntheorem owed : price = 0 := sorry\r\n#eval do (← IO.FS.Handle.mk \"checks\" .append).putStr \"x\"\r\n"
	path := p.write("Demo/Price.lean", fmt.Sprintf(source, 1))
	mentions(t, tooltest.Call(t, SaveTool(p.Server), `{"path":"Demo/Price.lean"}`).Content, `"saved":true,"method":"checkpoint","module":"Demo.Price"`,
		`"artifacts":[".lake/build/lib/lean/Demo/Price.olean",".lake/build/lib/lean/Demo/Price.ilean",".lake/build/ir/Demo/Price.c"]`)
	same(t, p.save(p.write(path, fmt.Sprintf(source, 2))), "true checkpoint")
	same(t, p.save(path), "true up_to_date")

	same(t, p.save(p.write("Demo/Tax.lean", "module\n@[expose] public def tax := 5\n")), "true checkpoint")
	p.write("Demo/Till.lean", "import Demo.Price\nimport Demo.Tax\n#eval price + tax\nexample : price + tax = 7 := rfl\n")
	mentions(t, p.lake("build", "+Demo.Till"), "Replayed Demo.Price", "warning: Demo/Price.lean:2:8: declaration uses `sorry`", "Demo/Till.lean:3:0: 7")
	same(t, string(get(os.ReadFile(p.absolute("checks")))(t)), "xx")

	// Lake's own build has the same outputs, by their hashes.
	outputs := func() string {
		trace := strings.Join(strings.Fields(string(get(os.ReadFile(p.absolute(".lake/build/lib/lean/Demo/Price.trace")))(t))), "")
		return fmt.Sprint(slices.Sorted(slices.Values(regexp.MustCompile(`[0-9a-f]{16}\.(olean|ilean|c)`).FindAllString(trace, -1))))
	}
	saved := outputs()
	succeed(t, os.Remove(p.absolute(".lake/build/lib/lean/Demo/Price.olean")))
	mentions(t, p.lake("build", "+Demo.Price"), "Built Demo.Price")
	mentions(t, saved, ".olean", outputs())
}

func TestRefusalsOfSave(t *testing.T) {
	p := warmProject(t)
	path := p.write("Demo/Refused.lean", "def a := nope\n")
	if got := tooltest.Call(t, SaveTool(p.Server), `{"path":"Demo/Refused.lean"}`); !got.IsError {
		t.Errorf("got %s", got.Content)
	} else {
		mentions(t, got.Content, `"saved":false,"reason":"the file has errors"`, "Unknown identifier")
	}
	same(t, p.save(p.write(path, bom+"def a := 1\n")), "false  the file has errors")
	same(t, p.save(p.write(path, "import Demo.Missing\n")), "false  "+reasonImports)
	same(t, get(filepath.Glob(p.absolute(".lake/build/*/*/Demo/Refused*")))(t), nil)
	_, err := p.Save(t.Context(), p.write("Stray.lean", ""))
	mentions(t, err, "Stray.lean is not a module")

	// The server takes this file, and a build does not.
	mentions(t, p.save(p.write("Strict/A.lean", "def f (x : α) := x\n")), "false build lake build failed", "Unknown identifier `α`")
}

func TestACheckpointThatLakeRefusesIsFollowedByABuild(t *testing.T) {
	t.Parallel()
	plugins := warmProject(t).opts.Plugins
	p := newProject(t, sandboxtest.Runner(t), Options{Plugins: plugins})
	// Lake builds elsewhere, so the trace in the usual place is an old one, and so is the checkpoint's.
	p.write("lakefile.toml", "buildDir = \"out\"\n"+demoLakefile)
	p.write(".lake/build/lib/lean/Demo/A.trace.nobuild", `{"schemaVersion":"2025-09-10","depHash":"0123456789abcdef","inputs":[["Module.leanArgs: #[]","0"]]}`)
	result := get(p.Save(t.Context(), p.write("Demo/A.lean", "def a := 1\n")))(t)
	mentions(t, result, "Saved:true Reason:no checkpoint: lake refused it Method:build", "out/lib/lean/Demo/A.olean")
}

func TestSettingsThatRuleOutACheckpoint(t *testing.T) {
	for lakefile, want := range map[string]bool{
		`moreServerOptions = { autoImplicit = true }`: true, `weakLeanArgs := #["-Dx=y"]`: true, "needs=[\"data\"]": true,
		demoLakefile: false, "-- this needs no compiler": false,
	} {
		same(t, divergent.MatchString(lakefile), want)
	}
}

func TestAFileInAnotherPackageIsServedByIt(t *testing.T) {
	p := warmProject(t)
	p.write("extra/lakefile.toml", "name = \"extra\"\n[[lean_lib]]\nname = \"Extra\"\n")
	p.write("extra/Extra/Base.lean", "def extra := 7\n")
	kept := p.run(spot(p.write(scratch, ""), 0, 0), Probe{Text: "def kept := 1", Keep: true}).Handle
	path := p.write("extra/Extra.lean", "import Extra.Base\n")
	same(t, summary(p.run(spot(path, 1, 0), Probe{Text: "example : extra = 7 := rfl", Verify: true})), "ok; verified")
	mentions(t, get(p.Save(t.Context(), path))(t), "Method:checkpoint", "extra/.lake/build/lib/lean/Extra.olean")
	same(t, summary(get(p.RunWith(t.Context(), scratch, kept, Probe{Text: "#eval kept"}))(t)), "ok; 0:0 1")
}

// The double of an older Lean is a source that names a function that this one lacks.
func TestALibraryThatDoesNotCompileOrLoadFailsAlone(t *testing.T) {
	p := warmProject(t)
	at := At{Path: p.write(scratch, "")}
	rejected := &library{name: "Rejected", lean: "#check Lean.Linter.absent", without: "it is missed"}
	damaged := &library{name: "Damaged"}
	file := get(p.process(t.Context(), p.ws))(t).plugin.file(damaged)
	succeed(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("damaged"), 0o600)))
	for lib, want := range map[*library]string{rejected: "it is missed; the library cannot be used: it does not build", damaged: "Damaged.so"} {
		_, err := withRevision(t.Context(), p.Server, target{At: at}, func(ctx context.Context, r *revision) (bool, error) {
			return true, loads(lib)(ctx, r)
		})
		mentions(t, err, want)
	}
	same(t, exists(file), false)
	mentions(t, p.run(at, Probe{Text: "#eval 1"}), "Success:true", "Engine:plugin")
}

func TestWithoutThePlugin(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "lake")
	bin := t.TempDir() // a double of mktemp fails the build at its first step
	succeed(t, os.WriteFile(filepath.Join(bin, "mktemp"), []byte("#!/bin/sh\necho disk full >&2; exit 1\n"), 0o700))
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PATH=") })
	runner := get(sandbox.New(sandbox.None(), sandbox.Options{Environ: append(environ, "PATH="+bin+":"+os.Getenv("PATH"))}))(t)
	log := sandbox.NewTail(1 << 16)
	opts := Options{Plugins: t.TempDir(), Logger: slog.New(slog.NewTextHandler(log, nil))}
	p := newProject(t, runner, opts)
	at := spot(p.write("Demo/A.lean", "example : True := by trivial\n"), 0, 21)
	for range 2 {
		mentions(t, p.run(at, Probe{Text: "trivial"}), "Success:true", "Engine:shadow")
	}
	same(t, p.save(at.Path), "true build no checkpoint: the plugin cannot save here: doctor says why")
	same(t, []int{strings.Count(log.String(), "it does not build: disk full"), p.counters().Starts}, []int{1, 1})

	// Nothing keeps a child's output out of the protocol.
	p.patience = 2 * time.Second
	_, err := p.Sync(t.Context(), p.write("Demo/Child.lean", printingChild))
	same(t, errors.Is(err, errSilent), true)

	// A cached loader that Lean cannot load is thrown away.
	library := get(p.process(t.Context(), p.ws))(t).plugin.file(loaderLibrary)
	succeed(t, p.Close())
	succeed(t, os.WriteFile(library, []byte("damaged"), 0o600))
	p.Server = New(p.ws, opts)
	defer p.Close()
	mentions(t, p.run(at, Probe{Text: "trivial"}), "Success:true", "Engine:shadow")
	same(t, exists(library), false)
}
