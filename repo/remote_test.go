package repo_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

const token = "tok-$'4f9 a\\n"

// serveHTTPS serves origin through git http-backend, to those who have the token.
func serveHTTPS(t *testing.T, origin *repotest.Repo) (src repo.Source, caFile string) {
	t.Helper()
	git, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: t.Output(),
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(origin.Dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=lode"},
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "bad password "+password, http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644))
	return repo.Source{URL: server.URL + "/" + filepath.Base(origin.Dir)}, caFile
}

func secret(value string) func(context.Context) (policy.Secret, error) {
	return func(context.Context) (policy.Secret, error) { return policy.NewSecret(value), nil }
}

func TestHTTPSWithAToken(t *testing.T) {
	origin := repotest.Bare(t, files{"a": "1\n"})
	src, ca := serveHTTPS(t, origin)

	// A git that records its arguments, and a user whose helper would store the token.
	git, err := exec.LookPath("git")
	must(t, err)
	home, path := t.TempDir(), os.Getenv("PATH")
	writeAll(t, home, files{
		"bin/git":    fmt.Sprintf("#!/bin/sh\nprintf '%%s\\n' \"$*\" >>'%s/arguments'\nexec '%s' \"$@\"\n", home, git),
		".gitconfig": "[credential]\nhelper=store\n",
	})
	s := start(t, src, repo.Git(repo.GitOptions{Token: secret(token), CAFile: ca, Environ: []string{"HOME=" + home}}))
	t.Setenv("PATH", home+"/bin:"+path)
	s.write(files{"a": "2\n"})
	origin.Commit(t, "Theirs", files{"b": "b\n"})
	s.publish()
	equal(t, files{"a": "2\n", "b": "b\n"}, committed(t, origin, "main"))

	contains(t, readAll(t, home)["arguments"], " push ")
	if written := fmt.Sprint(readAll(t, s.config.Dir), readAll(t, home), string(s.saved), s.sh("env")); strings.Contains(written, "4f9 a") || strings.Contains(written, "4f9%20a") {
		t.Error("the token reached a file, an argument list, the state or the sandbox")
	}
}

func TestHTTPSFailures(t *testing.T) {
	t.Parallel()
	src, ca := serveHTTPS(t, repotest.Bare(t, files{"a": "1\n"}))
	err := cloneError(t, src, repo.Git(repo.GitOptions{Token: secret("wrong-one"), CAFile: ca}))
	wantLine(t, err, repo.ErrAccessDenied, "give a token")
	if strings.Contains(err.Error(), "wrong-one") {
		t.Errorf("%v shows the token", err)
	}
	wantLine(t, cloneError(t, src, repo.Git(repo.GitOptions{CAFile: ca})), repo.ErrAccessDenied)
	wantLine(t, cloneError(t, src, repo.Git(repo.GitOptions{Token: secret(token + "\r\n"), CAFile: ca})), nil, "line break")
	wantLine(t, cloneError(t, src, repo.Git(repo.GitOptions{Token: secret(token)})), nil, "certificate")
	src.URL = strings.Replace(src.URL, "origin", "typo", 1)
	wantLine(t, cloneError(t, src, repo.Git(repo.GitOptions{Token: secret(token), CAFile: ca})), repo.ErrNotRepository)
}

func TestHTTPSWithTheUsersCredentialHelper(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	src, ca := serveHTTPS(t, origin)
	home := t.TempDir()
	writeAll(t, home, files{
		"credentials": "username=me\npassword=" + token + "\n",
		".gitconfig":  "[http]\nsslCAInfo=" + ca + "\n[credential]\nhelper=\"!f() { cat ~/credentials; }; f\"\n",
	})
	s := start(t, src, repo.Git(repo.GitOptions{Environ: []string{"HOME=" + home}}))
	s.write(files{"a": "2\n"})
	s.publish()
	equal(t, files{"a": "2\n"}, committed(t, origin, "main"))
}

func TestSSHWithTheUsersKey(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	ssh := origin.ServeSSH(t)
	src := repo.Source{URL: ssh.URL, Branch: "main"}
	with := func(command string) repo.Remote {
		return repo.Git(repo.GitOptions{Environ: []string{"GIT_SSH_COMMAND=" + command}})
	}

	s := start(t, src, with(ssh.Command))
	s.write(files{"a": "2\n"})
	s.publish()
	equal(t, files{"a": "2\n"}, committed(t, origin, "main"))
	wantLine(t, cloneError(t, src, with(ssh.WrongKey)), repo.ErrAccessDenied, "ssh-add")
	wantLine(t, cloneError(t, src, with(ssh.UnknownHost)), nil, "connect once with ssh")
}

// fileRemote is a double of a remote behind an API: only files cross, so its
// commit ids are not the mirror's. It uses nothing but the exported API.
type fileRemote struct {
	t         *testing.T
	origin    *repotest.Repo
	loseReply bool
}

func (r *fileRemote) git(m *repo.Mirror, stdin string, args ...string) string {
	var out strings.Builder
	must(r.t, m.Git(r.t.Context(), strings.NewReader(stdin), &out, args...))
	return strings.TrimSpace(out.String())
}

func (r *fileRemote) Fetch(_ context.Context, m *repo.Mirror, known repo.Head) (repo.Head, error) {
	head := repo.Head{Branch: m.Source().Branch, Commit: r.origin.Git(r.t, "rev-parse", "main")}
	if head.Commit == known.Commit {
		return known, nil
	}
	var entries strings.Builder
	for name, content := range committed(r.t, r.origin, "main") {
		fmt.Fprintf(&entries, "100644 blob %s\t%s\n", r.git(m, content, "hash-object", "-w", "--stdin"), name)
	}
	args := []string{"commit-tree", r.git(m, entries.String(), "mktree")}
	if known.Local != "" {
		args = append(args, "-p", known.Local)
	}
	head.Local = r.git(m, "Import", args...)
	return head, nil
}

func (r *fileRemote) Push(_ context.Context, m *repo.Mirror, onto repo.Head, commit string) (repo.Head, error) {
	if r.origin.Git(r.t, "rev-parse", "main") != onto.Commit {
		return repo.Head{}, errors.New("denied")
	}
	plan := files{}
	for name := range strings.FieldsSeq(r.git(m, "", "diff-tree", "--name-only", onto.Local, commit)) {
		plan[name] = r.git(m, "", "cat-file", "blob", commit+":"+name) + "\n"
	}
	id := r.origin.Commit(r.t, r.git(m, "", "log", "-1", "--format=%s", commit), plan)
	if r.loseReply {
		return repo.Head{}, errors.New("no reply")
	}
	return repo.Head{Branch: onto.Branch, Commit: id, Local: commit}, nil
}

func TestRemoteWithCommitsOfItsOwn(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	remote := &fileRemote{t: t, origin: origin}
	s := start(t, origin.Source(), remote)
	for _, remote.loseReply = range []bool{false, true} {
		content := fmt.Sprintln(remote.loseReply)
		s.write(files{"a": content})
		origin.Commit(t, "Theirs", files{"b": content})
		got := s.publish()
		equal(t, origin.Git(t, "rev-parse", "main"), got.Commit)
		equal(t, "", got.Note)
		equal(t, files{"a": content, "b": content}, s.files())
		equal(t, s.files(), committed(t, origin, "main"))
	}
	equal(t, []string{"Our work", "Theirs", "Our work", "Theirs", "First commit"}, subjects(t, origin, "main"))
}
