package leanhost

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/lakedeps"
	"github.com/lode-agent/lode/policy/sandbox"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree writes files into a new directory. Content that starts with "-> " makes a link.
func tree(t *testing.T, files map[string]string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	ok(t, err)
	for name, content := range files {
		path := filepath.Join(dir, name)
		ok(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, link := strings.CutPrefix(content, "-> "); link {
			ok(t, os.Symlink(target, path))
		} else {
			ok(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	return dir
}

// bareOptions are for a machine with neither Lean nor Rocq.
func bareOptions(t *testing.T) Options {
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: []string{"PATH=" + t.TempDir()}})
	ok(t, err)
	return Options{Dir: tree(t, nil), Sandbox: runner}
}

func open(t *testing.T, opts Options) *Host {
	h, err := Open(opts)
	ok(t, err)
	t.Cleanup(func() { ok(t, h.Close()) })
	return h
}

func count(t *testing.T, pattern string) int {
	names, err := filepath.Glob(pattern)
	ok(t, err)
	return len(names)
}

func TestLogsStayBoundedAndTheServerOutlastsThem(t *testing.T) {
	h, root := open(t, bareOptions(t)), tree(t, nil)
	const callers, calls = 4, 300
	arguments := []byte(`{"path":"` + strings.Repeat("a/", 2000) + `A.lean"}`)
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for range calls {
				if result, err := h.Call(t.Context(), root, "lean_sync", arguments); err != nil || !strings.Contains(result.Content, "A.lean") {
					t.Errorf("got %.100s, %v", result.Content, err)
				}
			}
		})
	}
	all.Wait()
	stats, err := h.Call(t.Context(), root, "lean_stats", nil)
	if err != nil || !strings.Contains(stats.Content, fmt.Sprintf(`"calls":%d`, callers*calls)) {
		t.Errorf("got %s, %v", stats.Content, err)
	}
	logged := 0
	for status, err := range h.projects[0].bench.engine.List(t.Context()) {
		ok(t, err)
		logged += status.Entries
	}
	if most := maxLogBytes / len(arguments); logged == 0 || logged > most || count(t, h.state.Temp+"/*/sessions/*") > 1 {
		t.Errorf("%d calls are logged, want 1 to %d, in one session", logged, most)
	}
}

func TestProjectsAreBoundedAndNothingIsLeft(t *testing.T) {
	opts := bareOptions(t)
	hosts := filepath.Join(opts.Dir, "lean/hosts")
	ok(t, os.MkdirAll(hosts+"/killed/scratch", 0o700))
	h := open(t, opts)
	for range maxProjects + 3 {
		_, err := h.Call(t.Context(), tree(t, nil), "lean_stats", nil)
		ok(t, err)
	}
	if pruned, err := Prune(opts.Dir); pruned != 0 || err != nil || count(t, hosts+"/*/*") != maxProjects {
		t.Errorf("pruned %d (%v), and %d projects have a directory", pruned, err, count(t, hosts+"/*/*"))
	}
	ok(t, h.Close())
	if _, err := h.Call(t.Context(), tree(t, nil), "lean_stats", nil); !errors.Is(err, lode.ErrClosed) || count(t, hosts+"/*") != 0 {
		t.Errorf("after Close: %v, and %d directories", err, count(t, hosts+"/*"))
	}
}

func TestRefusals(t *testing.T) {
	opts := bareOptions(t)
	if names := namesOf(open(t, opts).tools); len(names) != len(Catalog())-1 || strings.Contains(fmt.Sprint(names), "rocq") {
		t.Errorf("without Rocq it offers %v", names)
	}
	for name, want := range map[string]string{"lean_snyc": "choose from lean_sync", "rocq_goals": "install Rocq"} {
		opts.Allow = lode.Allow(name)
		if _, err := Open(opts); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("allowing %s: %v", name, err)
		}
	}
	opts.Allow = lode.Allow("lean_doctor")
	h, root := open(t, opts), tree(t, nil)
	for _, c := range []struct{ root, tool, want string }{
		{root, "lean_stats", "denied"},
		{root, "todo", "denied"},
		{root, "lean_doctor", `"ok":false,"problems":["lake is not on the PATH`},
		{filepath.Dir(opts.Dir), "lean_doctor", "overlaps the state directory"},
		{root + "/gone", "lean_doctor", "no such file"},
	} {
		if result, err := h.Call(t.Context(), c.root, c.tool, nil); !strings.Contains(fmt.Sprint(result.Content, err), c.want) {
			t.Errorf("%+v: got %s, %v", c, result.Content, err)
		}
	}
}

func TestOutsidePackages(t *testing.T) {
	dir := tree(t, map[string]string{
		"app/lakefile.toml":         "\ufeff[[require]]\r\npath = '../toml'\r\n[[require]]\r\npath=\"inner\"\r\n[[require]]\r\npath = \"../private\"\r\n",
		"app/lake-manifest.json":    "\ufeff" + `{"packages":[{"type":"path","dir":"../locked"},{"type":"git","name":"linked"}]}`,
		"app/.lake/packages/linked": "-> ../../../store/linked", "app/.lake/packages/plain": "-> ../../../private",
		"app/inner/lakefile.lean": `require far from ".." / ".." / "far"`,
		"toml/lakefile.toml":      `require = [{name = "app", path = "../app"}]`,
		"locked/lakefile.toml":    "", "far/lakefile.lean": "", "store/linked/lakefile.lean": "", "unused/lakefile.toml": "", "private/id_rsa": "",
	})
	want := []string{dir + "/far", dir + "/locked", dir + "/store/linked", dir + "/toml"}
	if diff := cmp.Diff(want, lakedeps.Outside(dir+"/app")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{dir + "/far", dir + "/locked", dir + "/toml"}, lakedeps.Beside(dir+"/app")); diff != "" {
		t.Error(diff)
	}
}

func TestFindRoot(t *testing.T) {
	dir := tree(t, map[string]string{
		"my projé/lakefile.toml": "", "my projé/A/B.lean": "", "my projé/.lake/packages/p/lakefile.lean": "",
		"my projé/rocq/_CoqProject": "", "link": "-> my projé/A",
	})
	for path, want := range map[string]string{
		"my projé": "my projé", "my projé/A/B.lean": "my projé", "link": "my projé",
		"my projé/.lake/packages/p": "my projé", "my projé/rocq": "my projé/rocq",
	} {
		if got, err := FindRoot(filepath.Join(dir, path)); got != filepath.Join(dir, want) {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	if _, err := FindRoot(dir); !errors.Is(err, ErrNoProject) {
		t.Errorf("got %v", err)
	}
}
