package lean

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
)

const depDir = ".lake/packages/my-dep"

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=lode", "-c", "user.email=lode@example.com"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commitDep makes dir a git repository with a Lake package, and returns its commit.
func commitDep(t *testing.T, dir string) string {
	t.Helper()
	sandboxtest.Need(t, "git")
	writeFiles(t, dir, map[string]string{
		"lakefile.toml": "name = \"my-dep\"\n[[lean_lib]]\nname = \"Dep\"\n",
		"Dep.lean":      "def answer := 42\n",
	})
	return commitAll(t, dir)
}

func commitAll(t *testing.T, dir string) string {
	t.Helper()
	git(t, dir, "init", "--quiet")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "--quiet", "--message=Add the package")
	return git(t, dir, "rev-parse", "HEAD")
}

func locking(rev string) map[string]string {
	return map[string]string{manifestFile: fmt.Sprintf(`{"packages": [{"type": "git", "name": "«my-dep»", "rev": %q}]}`+"\n", rev)}
}

// withDep returns a workspace that holds a clone of the dependency it locks.
func withDep(t *testing.T) (_ *repo.Workspace, rev string) {
	t.Helper()
	ws := newWorkspace(t, nil)
	rev = commitDep(t, filepath.Join(ws.ProjectDir(), depDir))
	writeFiles(t, ws.ProjectDir(), locking(rev))
	return ws, rev
}

// seeded seeds a new workspace of these files, and returns where the dependency belongs.
func seeded(t *testing.T, files map[string]string, opts Options) string {
	t.Helper()
	ws := newWorkspace(t, files)
	noError(t, Seed(t.Context(), ws, opts))
	return filepath.Join(ws.ProjectDir(), depDir)
}

func wantNoHardLinks(t *testing.T, dir string) {
	t.Helper()
	noError(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink != 1 {
			t.Errorf("%s shares its inode", name)
		}
		return err
	}))
}

func TestOnlyAnUntouchedPackageIsPassedOn(t *testing.T) {
	tests := []struct {
		name   string
		files  map[string]string
		commit bool
		want   bool
	}{
		{name: "built", files: map[string]string{".lake/build/Dep.trace": "", "sub/.lake/x": ""}, want: true},
		{name: "edited", files: map[string]string{"Dep.lean": "def answer := 0\n"}},
		{name: "added to", files: map[string]string{"Dep/More.lean": ""}},
		{name: "at another commit", files: map[string]string{"Dep.lean": ""}, commit: true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			ws, rev := withDep(t)
			dep := filepath.Join(ws.ProjectDir(), depDir)
			writeFiles(t, dep, tt.files)
			if tt.commit {
				git(t, dep, "commit", "--all", "--message=Change Dep")
			}
			if got := exists(seeded(t, locking(rev), Options{Seed: ws.ProjectDir()})); got != tt.want {
				t.Errorf("seeded = %t", got)
			}
		})
	}
}

func TestSeedKeepsWhatIsThereAndClearsUpAfterAKill(t *testing.T) {
	source, rev := withDep(t)
	opts := Options{Seed: source.ProjectDir()}
	ws := newWorkspace(t, locking(rev))
	writeFiles(t, ws.ProjectDir(), map[string]string{".lake/packages/" + stagingDir + "/half": ""})

	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			if err := Seed(t.Context(), ws, opts); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	dep := filepath.Join(ws.ProjectDir(), depDir)
	if status := git(t, dep, "status", "--porcelain"); status != "" || exists(dep, "..", stagingDir) {
		t.Errorf("something was left behind: %q", status)
	}

	writeFiles(t, dep, map[string]string{"Dep.lean": "mine"})
	noError(t, Seed(t.Context(), ws, opts))
	if got := must(os.ReadFile(filepath.Join(dep, "Dep.lean"))); string(got) != "mine" {
		t.Errorf("Dep.lean = %q", got)
	}
}

func TestLinksInACheckoutAreNotFollowed(t *testing.T) {
	source, rev := withDep(t)
	dep, outside := filepath.Join(source.ProjectDir(), depDir), t.TempDir()
	writeFiles(t, outside, map[string]string{"private": ""})
	noError(t, os.Mkdir(filepath.Join(dep, ".lake"), 0o755))
	noError(t, os.Symlink(outside, filepath.Join(dep, ".lake/link")))
	noError(t, syscall.Mkfifo(filepath.Join(dep, ".lake/pipe"), 0o600))
	opts := Options{Seed: source.ProjectDir()}

	t.Run("inside a package", func(t *testing.T) {
		got := seeded(t, locking(rev), opts)
		if target, err := os.Readlink(filepath.Join(got, ".lake/link")); target != outside || exists(got, ".lake/pipe") {
			t.Errorf("link = %q, %v; pipe copied: %t", target, err, exists(got, ".lake/pipe"))
		}
	})
	t.Run("on the way in", func(t *testing.T) {
		for _, target := range []string{outside, "."} {
			ws := newWorkspace(t, locking(rev))
			noError(t, os.Symlink(target, filepath.Join(ws.ProjectDir(), ".lake")))
			if err := Seed(t.Context(), ws, opts); err == nil || exists(ws.ProjectDir(), ".lake/packages") {
				t.Errorf("seeded through a link to %s: %v", target, err)
			}
		}
	})
}

func TestAManifestNamesNoPathOutsideTheProject(t *testing.T) {
	rev := strings.Repeat("a", 40)
	for _, text := range []string{
		`{"packagesDir": "../x", "packages": [{"type": "git", "name": "d", "rev": "` + rev + `"}]}`,
		`{"packages": [{"type": "git", "name": "..", "rev": "` + rev + `"}]}`,
		`{"packages": [{"type": "git", "name": "d/../../x", "rev": "` + rev + `"}]}`,
		`{"packages": [{"type": "git", "name": "d", "rev": "../` + rev + `"}]}`,
	} {
		p := must(openProject(newWorkspace(t, map[string]string{manifestFile: text})))
		if m := must(readManifest(p.root, p.path())); m.pins != nil {
			t.Errorf("%s locks %v", text, m.pins)
		}
		p.close()
	}
}

func TestADependencyThatCannotBeFetchedGetsANote(t *testing.T) {
	sandboxtest.Need(t, "lake", "git")
	url, rev := "file://"+filepath.Join(t.TempDir(), "absent"), strings.Repeat("a", 40)
	ws := newWorkspace(t, map[string]string{
		"P.lean":        "",
		"lakefile.toml": lakefile + fmt.Sprintf("\n[[require]]\nname = \"private\"\ngit = %q\n", url),
		manifestFile: fmt.Sprintf(`{"version": "1.1.0", "name": "p", "lakeDir": ".lake", "packagesDir": ".lake/packages",
			"packages": [{"type": "git", "name": "private", "url": %q, "rev": %q, "inherited": false}]}`, url, rev),
	})
	if report := must(Build(t.Context(), ws, Options{})); !strings.Contains(report.String(), "Note: the dependency private has not been fetched.") {
		t.Error(report)
	}
}
