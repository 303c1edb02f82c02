package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "lode-cli")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "lode-cli")
	m.Run()
}

// build makes the program as it is released. The tests start it hundreds of
// times, and under the race detector each start would take half a second.
var build = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// A user has a home directory, a repository and lode-cli.
type user struct {
	*testing.T
	home, program, state string
	origin               *repotest.Repo
	env                  []string
}

func newUser(t *testing.T) *user {
	if testing.Short() {
		t.Skip("-short leaves out tests that start the program")
	}
	t.Parallel()
	home := t.TempDir()
	u := &user{
		T: t, home: home, program: filepath.Join(home, "lode-cli"), state: filepath.Join(home, ".local/state/lode"),
		origin: repotest.Bare(t, map[string]string{"README.md": "hello\n"}),
		env: []string{
			"HOME=" + home, "PATH=" + os.Getenv("PATH"),
			"LODE_SANDBOX=" + sandboxtest.Runner(t).Info().Backend,
		},
	}
	u.must(build())
	u.must(os.Symlink(binary, u.program))
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) setenv(pairs ...string) { u.env = append(u.env, pairs...) }

// onlyGit leaves nothing but git on the PATH.
func (u *user) onlyGit() {
	git, err := exec.LookPath("git")
	u.must(err)
	bin := u.TempDir()
	u.must(os.Symlink(git, filepath.Join(bin, "git")))
	u.setenv("PATH="+bin, "LODE_SANDBOX=none")
}

func (u *user) write(content string) string {
	path := filepath.Join(u.TempDir(), "config.json")
	u.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// script returns a config for the user's repository and the scripted model.
func (u *user) script(replies ...scripted.Reply) string {
	config, err := json.MarshalIndent(map[string]any{
		"source": u.origin.Source(),
		"model":  map[string]any{"api": "scripted", "script": replies},
	}, "", " ")
	u.must(err)
	return string(config)
}

func (u *user) config(replies ...scripted.Reply) string { return u.write(u.script(replies...)) }

func bash(command string) scripted.Reply {
	return scripted.Use("bash", map[string]string{"command": command})
}

// A process is a command, and what it wrote once it has exited.
type process struct {
	*exec.Cmd
	u              *user
	stdout, stderr bytes.Buffer
}

func (u *user) command(program string, args ...string) *process {
	ctx, cancel := context.WithTimeout(u.Context(), 5*time.Minute)
	u.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, program, args...), u: u}
	p.Dir, p.Env, p.Stdout, p.Stderr = u.home, u.env, &p.stdout, &p.stderr
	return p
}

func (u *user) lode(args ...string) *process { return u.command(u.program, args...) }

func (p *process) input(text string) *process {
	p.Stdin = strings.NewReader(text)
	return p
}

func (p *process) start() *process {
	p.u.must(p.Start())
	return p
}

func (p *process) exits(want int) *process {
	p.u.Helper()
	if p.Process == nil {
		p.start()
	}
	if err := p.Wait(); p.ProcessState.ExitCode() != want {
		p.u.Fatalf("%q: %v, want exit code %d\nstdout: %s\nstderr: %s", p.Args[1:], err, want, &p.stdout, &p.stderr)
	}
	return p
}

func (p *process) says(parts ...string) *process {
	p.u.Helper()
	return p.has(&p.stderr, parts)
}

func (p *process) prints(parts ...string) *process {
	p.u.Helper()
	return p.has(&p.stdout, parts)
}

func (p *process) has(stream *bytes.Buffer, parts []string) *process {
	p.u.Helper()
	for _, part := range parts {
		if !strings.Contains(stream.String(), part) {
			p.u.Errorf("%q wrote no %q in:\n%s", p.Args[1:], part, stream)
		}
	}
	return p
}

// after returns the rest of the first line of stderr that starts with "[lode] " and label.
func (p *process) after(label string) string {
	p.u.Helper()
	match := regexp.MustCompile(`(?m)^\[lode\] ` + label + ` (.*)$`).FindStringSubmatch(p.stderr.String())
	if match == nil {
		p.u.Fatalf("no line %q in:\n%s", label, &p.stderr)
	}
	return match[1]
}

func (u *user) glob(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(u.state, "sessions", pattern))
	u.must(err)
	return paths
}

func (u *user) await(what string, done func() bool) {
	u.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("waited in vain for %s", what)
		}
	}
}

// awaitFile waits for n sessions to have made the file, and returns their ids.
func (u *user) awaitFile(name string, n int) (ids []string) {
	u.Helper()
	u.await("a command to make "+name, func() bool { return len(u.glob("*/checkout/"+name)) >= n })
	for _, path := range u.glob("*/checkout/" + name) {
		ids = append(ids, filepath.Base(filepath.Dir(filepath.Dir(path))))
	}
	return ids
}

func TestHelpAndVersion(t *testing.T) {
	u := newUser(t)
	for _, args := range [][]string{{"--help"}, {"-h"}, {"run", "--help"}, {"run", "-h"}} {
		if p := u.lode(args...).exits(0).prints("stdin"); p.stderr.Len() > 0 {
			t.Errorf("%q wrote on stderr: %s", args, &p.stderr)
		}
	}
	u.lode("--version").exits(0).prints("lode-cli version ")
}

func TestDoctorNamesEachMissAndItsFix(t *testing.T) {
	u := newUser(t)
	u.onlyGit()
	u.setenv("LODE_MODEL_NAME=m", "LODE_WORKDIR="+u.write("a file")+"/state")
	u.lode("doctor").exits(1).prints("ok       git", "install bubblewrap", "missing  lake", "elan",
		"missing  model", "LODE_MODEL_API_KEY", "missing  state", "LODE_WORKDIR")
}
