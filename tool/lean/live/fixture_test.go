package live

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
)

const demoLakefile = "name = \"demo\"\n[[lean_lib]]\nname = \"Demo\"\nleanOptions = { autoImplicit = false }\n" +
	"[[lean_lib]]\nname = \"Strict\"\nmoreLeanArgs = [\"-DautoImplicit=false\"]\n"

// Starting a worker costs more than most tests do, so these files stay open from one test to the next.
const (
	scratch    = "Demo/Scratch.lean" // for any text with no imports, in a test that is not parallel
	proofsFile = "Demo/Proofs.lean"
)

// patient is a time limit that no test should meet. Compiling a library takes minutes on a busy machine.
const patient = 20 * time.Minute

// warm is the one real server that tests share. Its project is in a subdirectory.
var warm struct {
	mu     sync.Mutex
	users  map[string]testing.TB // by name
	dir    string
	server *Server
	// first and notices are those of the probe that had the plugin built.
	first   ProbeResult
	notices []Notice
}

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "lake" {
		playLake()
		return
	}
	m.Run()
	dropWarmProject()
}

func dropWarmProject() {
	if warm.server != nil {
		_ = warm.server.Close()
		_ = os.RemoveAll(warm.dir)
	}
	warm.server = nil
}

// A project is a server and the files that it serves.
type project struct {
	*Server
	t testing.TB
}

// warmProject returns the shared server, which has the plugin. Tests keep to scratch, and to files of their own below Demo/.
func warmProject(t testing.TB) project {
	sandboxtest.Need(t, "lake")
	warm.mu.Lock()
	defer warm.mu.Unlock()
	if user, ok := warm.users[t.Name()]; ok && user != t { // a later round of -count, whose files must be new
		dropWarmProject()
	}
	if warm.server == nil {
		warm.users = map[string]testing.TB{}
		warm.dir = get(os.MkdirTemp("", "lode-live-"))(t)
		p := projectIn(t, warm.dir, sandboxtest.Runner(t), Options{
			Plugins: filepath.Join(warm.dir, "plugins"), MaxFiles: 32, Timeout: patient, Lean: lean.Options{Sandbox: sandboxtest.Runner(t)},
		})
		warm.server = p.Server
		opened := get(p.Sync(t.Context(), p.write(scratch, `#eval do (← IO.FS.Handle.mk "first checks" .append).putStr "x"`+"\n")))(t)
		observed := WithObserver(t.Context(), func(n Notice) { warm.notices = append(warm.notices, n) })
		warm.first = get(p.RunAt(observed, At{Path: opened.Path, Version: opened.Version, Position: Position{Line: 1}}, Probe{Text: "#eval 1"}))(t)
	}
	warm.users[t.Name()] = t
	return project{warm.server, t}
}

func newProject(t testing.TB, runner *sandbox.Runner, opts Options) project {
	p := projectIn(t, t.TempDir(), runner, opts)
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func projectIn(t testing.TB, dir string, runner *sandbox.Runner, opts Options) project {
	dir = get(filepath.EvalSymlinks(dir))(t)
	root := filepath.Join(dir, "check out")
	box := runner.Box(sandbox.Mounts{Dir: root, Scratch: filepath.Join(dir, "scratch")})
	p := project{New(&repo.Workspace{Root: root, Project: "lean", Box: box}, opts), t}
	p.patience = time.Minute // a worker that waits for a core is not silent
	p.write("lakefile.toml", demoLakefile)
	return p
}

func (p project) write(path, content string) string {
	p.t.Helper()
	succeed(p.t, os.MkdirAll(filepath.Dir(p.absolute(path)), 0o700))
	succeed(p.t, os.WriteFile(p.absolute(path), []byte(content), 0o600))
	if path != scratch && path != proofsFile { // an idle worker takes processor time too
		p.t.Cleanup(func() { _, _ = p.CloseFile(context.Background(), path) })
	}
	return path
}

// verdict returns the diagnostics of a file, each as "line:character severity message".
func (p project) verdict(path string) string {
	p.t.Helper()
	result := get(p.Sync(p.t.Context(), path))(p.t)
	var lines []string
	for _, d := range result.Diagnostics {
		lines = append(lines, fmt.Sprintf("%d:%d %s %s", d.Range.Start.Line, d.Range.Start.Character, d.Severity, d.Message))
	}
	if result.Ready != (result.Counts.Errors == 0) {
		p.t.Errorf("ready is %v with %d errors", result.Ready, result.Counts.Errors)
	}
	return strings.Join(lines, "\n")
}

func (p project) counters() Stats { return get(p.Stats(p.t.Context()))(p.t) }

func spot(path string, line, character int) At {
	return At{Path: path, Position: Position{Line: line, Character: character}}
}

func get[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		succeed(t, err)
		return v
	}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func mentions(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprintf("%+v", got); !strings.Contains(text, want) {
			t.Errorf("want %q in: %s", want, text)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// processesIn lists, on Linux, the processes whose working directory is below dir.
func processesIn(dir string) (commands []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, _ := os.Readlink(link); strings.HasPrefix(cwd, dir+"/") {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
			commands = append(commands, string(command))
		}
	}
	return commands
}
