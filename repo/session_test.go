package repo_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

type files = map[string]string

// A session is a checkout whose state is stored as JSON, as an engine would store it.
type session struct {
	*repo.Checkout
	t      *testing.T
	config repo.Config
	saved  []byte
	onSave func(repo.State) error // may refuse a save
}

func start(t *testing.T, src repo.Source, remote repo.Remote) *session {
	t.Helper()
	s := &session{t: t}
	dir := filepath.Join(t.TempDir(), "séance un")
	box := sandboxtest.Runner(t).Hiding(dir).Box(sandbox.Mounts{Dir: filepath.Join(dir, "checkout"), Scratch: t.TempDir()})
	s.config = repo.Config{Dir: dir, ID: "s1", Source: src, Remote: remote, Box: box, Save: s.save}
	var err error
	s.Checkout, err = repo.Clone(t.Context(), s.config)
	must(t, err)
	must(t, s.save(t.Context(), s.State()))
	return s
}

func (s *session) save(_ context.Context, state repo.State) (err error) {
	if s.onSave != nil {
		if err := s.onSave(state); err != nil {
			return err
		}
	}
	s.saved, err = json.Marshal(state)
	return err
}

// restart forgets everything but what is on disk and what was saved.
func (s *session) restart() {
	s.t.Helper()
	var state repo.State
	must(s.t, json.Unmarshal(s.saved, &state))
	var err error
	s.onSave = nil
	s.Checkout, err = repo.Open(s.config, state)
	must(s.t, err)
}

// sh runs a script as the model's bash tool would.
func (s *session) sh(script string) string {
	s.t.Helper()
	var out strings.Builder
	exit, err := s.Workspace().Box.Run(s.t.Context(), sandbox.Command{Args: []string{"sh", "-ec", script}, Stdout: &out, Stderr: &out})
	if err != nil || exit.Code != 0 {
		s.t.Fatalf("%s: %+v, %v\n%s", script, exit, err, &out)
	}
	return strings.TrimSpace(out.String())
}

func (s *session) write(contents files) {
	s.t.Helper()
	writeAll(s.t, s.Workspace().Root, contents)
}

func (s *session) files() files {
	s.t.Helper()
	return readAll(s.t, s.Workspace().Root)
}

func (s *session) publish() repo.Publication {
	s.t.Helper()
	publication, err := s.Publish(s.t.Context(), "Our work")
	must(s.t, err)
	return publication
}

func (s *session) tryPublish() error {
	_, err := s.Publish(s.t.Context(), "Our work")
	return err
}

func (s *session) diff() string {
	s.t.Helper()
	var out strings.Builder
	must(s.t, s.Diff(s.t.Context(), &out))
	return out.String()
}

func (s *session) wantConflict(paths ...string) {
	s.t.Helper()
	err := s.tryPublish()
	conflict, ok := errors.AsType[*repo.ConflictError](err)
	if !ok {
		s.t.Fatalf("got %v, want a conflict", err)
	}
	equal(s.t, paths, conflict.Files)
	wantLine(s.t, err, nil, "moved", paths[0])
}

// hookedRemote is plain git with something in the way of each push.
type hookedRemote struct {
	repo.Remote
	around func(push func() error) error
}

func (r *hookedRemote) Push(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string) (head repo.Head, err error) {
	push := func() (err error) {
		head, err = r.Remote.Push(ctx, m, onto, commit)
		return err
	}
	if r.around == nil {
		err = push()
	} else {
		err = r.around(push)
	}
	return head, err
}

func plainGit() repo.Remote { return repo.Git(repo.GitOptions{}) }

func in(src repo.Source, project string) repo.Source {
	src.Path = project
	return src
}

func committed(t *testing.T, r *repotest.Repo, revision string) files {
	t.Helper()
	contents := files{}
	for name := range strings.SplitSeq(strings.TrimSuffix(r.Git(t, "ls-tree", "-r", "-z", "--name-only", revision), "\x00"), "\x00") {
		contents[name] = r.Git(t, "cat-file", "blob", revision+":"+name) + "\n"
	}
	return contents
}

func subjects(t *testing.T, r *repotest.Repo, revision string) []string {
	t.Helper()
	return strings.Split(r.Git(t, "log", "--format=%s", revision, "--"), "\n")
}

func writeAll(t *testing.T, dir string, contents files) {
	t.Helper()
	for name, content := range contents {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		perm := fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			perm = 0o755
		}
		must(t, os.WriteFile(path, []byte(content), perm))
	}
}

// readAll returns the files below dir, apart from its .git.
func readAll(t *testing.T, dir string) files {
	t.Helper()
	contents := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if name == ".git" && d.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		contents[name] = string(content)
		return err
	}))
	return contents
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

// wantLine checks that err is one line with parts, and that it wraps target, if there is one.
func wantLine(t *testing.T, err, target error, parts ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got error %v, want one line for %v %q", err, target, parts)
	}
	contains(t, err.Error(), parts...)
}

// cloneError returns why cloning fails, and checks that nothing is left of it.
func cloneError(t *testing.T, src repo.Source, remote repo.Remote) error {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "session")
	_, err := repo.Clone(t.Context(), repo.Config{Dir: dir, Source: src, Remote: remote})
	if _, statErr := os.Stat(dir); statErr == nil {
		t.Errorf("%s was left behind after error %v", dir, err)
	}
	return err
}
