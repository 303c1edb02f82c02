package repo_test

import (
	"os"
	"testing"

	"github.com/lode-agent/lode/repo/repotest"
)

func TestUnsavedFindsWorkWhereverItIs(t *testing.T) {
	t.Parallel()
	origin, library := repotest.Bare(t, files{"app/a": "1\n", "top": "1\n", ".gitignore": "built\n"}), repotest.Bare(t, files{"lib": "1\n"})
	pin(t, origin, module{"vendor", library.Dir, library.Git(t, "rev-parse", "main")})
	s := start(t, in(origin.Source(), "app"), nil)
	for _, step := range []struct{ script, want string }{
		{"echo >built", ""},
		{"echo 2 >top", "changes to top"},
		{"git stash -q", "a git stash"},
		{"git stash pop -q; git add top; echo 1 >top", "staged changes"},
		{"git commit -qm Mine; git branch mine; git reset -q --hard HEAD~", "git commits"},
		{"git branch -qD mine; git worktree add -q --detach $HOME/other", "another git worktree"},
		{"git worktree remove $HOME/other; git init -q app/own", "a repository of its own in app/own/"},
		{"rm -rf app/own; git init -q app", "a repository of its own in app/"},
		{"rm -rf app/.git; echo 2 >vendor/lib", "changes to vendor/lib"},
		{"git -C vendor stash -q", "a git stash"},
		{"git -C vendor stash drop -q; echo 2 >app/a; git commit -qam Mine", "changes to app/a"},
	} {
		s.sh(step.script)
		got, err := s.Unsaved(t.Context())
		if err != nil || got != step.want {
			t.Errorf("after %s: got %q, %v; want %q", step.script, got, err, step.want)
		}
	}
	s.publish()
	got, err := s.Unsaved(t.Context())
	must(t, err)
	equal(t, "", got)
}

func TestUnsavedCountsADirectoryThatCannotBeRead(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	s.sh("mkdir work; echo 2 >work/new; chmod 0 work")
	defer s.sh("chmod 700 work")
	want := "whatever is in work/, which cannot be read"
	got, err := s.Unsaved(t.Context())
	must(t, err)
	if os.Getuid() == 0 { // who reads it all the same
		want = "changes to work/new"
	}
	equal(t, want, got)
}
