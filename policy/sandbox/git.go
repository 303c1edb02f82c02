package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	defaultGitTimeout = 5 * time.Minute
	maxGitStderr      = 4 << 10
)

// A Git is a run of git for the host's own ends, on files that commands may have altered.
type Git struct {
	// Args are git's arguments, or those of Script.
	Args []string
	// Script, if set, is run by sh in place of git, for work that takes several git commands.
	Script string
	// Dir is the working directory. Empty means Mounts.Dir.
	Dir string
	// Stdout is discarded if nil.
	Stdout io.Writer
	// Timeout is five minutes if zero.
	Timeout time.Duration
}

// Git runs g with no network. Git reads nothing in HOME, where any command may
// have left settings.
//
// Any exit status but zero is an error, with what git said. A timeout wraps
// [context.DeadlineExceeded], a [Cap] wraps [ErrCapped], and the end of ctx gives its cause.
func (b *Box) Git(ctx context.Context, g Git) error {
	// The repository's configuration can name a monitor program, which looking at files must not start.
	program := []string{"git", "-c", "core.fsmonitor=false"}
	if g.Script != "" {
		program = []string{"sh", "-c", g.Script, "sh"}
	}
	stderr, timeout := NewTail(maxGitStderr), cmp.Or(g.Timeout, defaultGitTimeout)
	exit, err := b.Run(ctx, Command{
		Args: slices.Concat(program, g.Args), Dir: g.Dir, Stdout: g.Stdout, Stderr: stderr, Timeout: timeout,
		Env: []string{"GIT_CONFIG_GLOBAL=/dev/null", "XDG_CONFIG_HOME=/dev/null"}, Offline: true,
	})
	switch {
	case err != nil:
		return err
	case exit.Canceled:
		return context.Cause(ctx)
	case exit.TimedOut:
		return fmt.Errorf("git in the sandbox: no result after %v: %w", timeout, context.DeadlineExceeded)
	case exit.Cap.Err() != nil:
		return fmt.Errorf("git in the sandbox was %w", exit.Cap.Err())
	case exit.Code != 0:
		return fmt.Errorf("git in the sandbox exited with %d: %s", exit.Code, strings.Join(strings.Fields(stderr.String()), " "))
	}
	return nil
}
