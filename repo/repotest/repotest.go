// Package repotest makes real git repositories for tests.
package repotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/internal/git"
)

// A Repo is a repository in a temporary directory.
type Repo struct {
	Dir string
}

// Bare returns a bare repository whose branch main has one commit of files,
// which maps slash paths to contents.
func Bare(t testing.TB, files map[string]string) *Repo {
	t.Helper()
	sandboxtest.Need(t, "git")
	r := &Repo{Dir: filepath.Join(t.TempDir(), "origin.git")}
	run(t, filepath.Dir(r.Dir), "init", "--quiet", "--bare", "--template=", "--initial-branch=main", r.Dir)
	r.Commit(t, "First commit", files)
	return r
}

// Source names the branch main of r.
func (r *Repo) Source() repo.Source {
	return repo.Source{URL: "file://" + strings.ReplaceAll(r.Dir, "%", "%25"), Branch: "main"}
}

// Clone returns a working clone of r.
func (r *Repo) Clone(t testing.TB) *Repo {
	t.Helper()
	clone := &Repo{Dir: filepath.Join(t.TempDir(), "clone")}
	r.Git(t, "clone", "--quiet", "--template=", r.Dir, clone.Dir)
	return clone
}

// Commit writes files and deletes the paths in remove, as somebody else's
// commit on the current branch. It returns the commit's id.
func (r *Repo) Commit(t testing.TB, message string, files map[string]string, remove ...string) string {
	t.Helper()
	work := r
	if _, err := os.Stat(filepath.Join(r.Dir, ".git")); err != nil {
		work = r.Clone(t)
	}
	for _, name := range remove {
		work.Git(t, "rm", "--quiet", "-r", "--", name)
	}
	add := []string{"add", "--force", "--"}
	for name, content := range files {
		path := filepath.Join(work.Dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		add = append(add, name)
	}
	work.Git(t, add...)
	work.Git(t, "commit", "--quiet", "--allow-empty", "--message", message)
	if work != r {
		work.Git(t, "push", "--quiet", "origin", "HEAD")
	}
	return work.Git(t, "rev-parse", "HEAD")
}

// Git runs git in r, with none of the host's settings, and returns its output
// without the final newline. It stops the test if git fails.
func (r *Repo) Git(t testing.TB, args ...string) string {
	t.Helper()
	return run(t, r.Dir, args...)
}

func run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	settings := []string{
		"--literal-pathspecs", "-c", "user.name=Somebody Else", "-c", "user.email=else@example.com",
		"-c", "core.quotePath=false", "-c", "maintenance.auto=false",
	}
	var stderr strings.Builder
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, git.Env(nil), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}
