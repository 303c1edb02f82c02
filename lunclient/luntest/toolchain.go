package luntest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// toolchain starts git, and the one Lean that compiled the stand-in.
type toolchain struct {
	prefix  string
	version string
	cache   string
}

func findToolchain(ctx context.Context) (*toolchain, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	// Going round elan's proxy keeps a project's lean-toolchain from choosing
	// a Lean that cannot read what is cached.
	prefix, err := exec.CommandContext(ctx, "lean", "--print-prefix").Output()
	if err != nil {
		return nil, fmt.Errorf("a working lean must be on PATH: %w", err)
	}
	t := &toolchain{prefix: strings.TrimSpace(string(prefix)), cache: filepath.Join(cache, "lode", "luntest")}
	t.version, err = t.run(ctx, "", nil, t.program("lean"), "--version")
	return t, err
}

func (t *toolchain) program(name string) string { return filepath.Join(t.prefix, "bin", name) }

// command prepares a program that sees none of the user's settings, and whose
// children end with it when ctx does.
func (t *toolchain) command(ctx context.Context, dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append([]string{
		"PATH=" + filepath.Join(t.prefix, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"TZ=UTC", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
	}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// run returns what a program printed, also when it fails.
func (t *toolchain) run(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	out, err := t.command(ctx, dir, env, program, args...).CombinedOutput()
	text := strings.TrimSpace(string(out))
	if err != nil {
		return text, fmt.Errorf("%s %s: %w: %s", filepath.Base(program), args[0], err, text)
	}
	return text, nil
}

// git runs with a fixed author and date, so that equal files make equal commits.
func (t *toolchain) git(ctx context.Context, dir string, args ...string) (string, error) {
	var env []string
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		env = append(env, role+"NAME=luntest", role+"EMAIL=luntest@example.invalid", role+"DATE=2000-01-01T00:00:00Z")
	}
	return t.run(ctx, dir, env, "git", args...)
}
