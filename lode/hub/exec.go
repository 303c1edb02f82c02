package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/policy/sandbox"
)

const (
	execName = "exec"

	minTimeoutMS     = 1_000
	defaultTimeoutMS = 60_000
	maxTimeoutMS     = 600_000
	maxCommandBytes  = 128_000 // Linux refuses an argument of 128 KiB
)

// streams are a command's own. Each may be nil. Output that has a writer here
// is left out of the result.
type streams struct {
	stdin          *input
	stdout, stderr io.Writer
}

// A command is what the tool "exec" needs beyond its arguments, and what comes
// of it. It travels in the call's context, since streams fit in no argument.
type command struct {
	*session
	sandbox.Command
	overDisk bool

	exit *sandbox.Exit // nil if it did not start
	err  error
}

type commandKey struct{}

func (h *Hub) execTool() lode.Tool {
	return lode.NewTool(execName, "Run a shell command.", func(ctx context.Context, in api.Exec) (string, error) {
		c, ok := ctx.Value(commandKey{}).(*command)
		if !ok {
			return "", errors.New("only the hub can call this tool")
		}
		if c.err = c.run(ctx, in); c.err != nil {
			return "", c.err
		}
		return fmt.Sprint("exit code ", c.exit.Code), nil
	})
}

func (c *command) run(ctx context.Context, in api.Exec) error {
	h := c.hub
	if err := checkDir(h.clone(c.ID), in.Dir); err != nil {
		return err
	}
	// A link for this command alone tells whose token made a push.
	link, err := h.git.Attach(h.gitClient(c.session))
	if err != nil {
		return err
	}
	defer link.Close()

	runner, mounts := h.runner, h.mounts(c.ID)
	if c.overDisk {
		runner = h.frozen
		fmt.Fprintln(c.Stderr, "lode-note:", overDiskNote)
	}
	mounts.Sockets, mounts.Read = link.Sockets, slices.Concat(mounts.Read, link.Read)
	c.Args, c.Dir = []string{"sh", "-c", in.Command}, path.Join(workspace, in.Dir)
	c.Env = append(slices.Clip(link.Env), "LODE_SESSION="+c.ID, "LORE_SESSION_ID="+c.ID, "LODE_GUIDES="+h.path(guidesName))
	c.Timeout = time.Duration(in.TimeoutMS) * time.Millisecond
	exit, err := runner.Box(mounts).Run(ctx, c.Command)
	if err == nil {
		c.exit = &exit
	}
	return err
}

// checkDir follows no link out of the clone, so it tells nothing about the host.
func checkDir(clone, dir string) error {
	root, err := os.OpenRoot(clone)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Stat(cmp.Or(dir, ".")); err != nil || !info.IsDir() {
		return invalidf("cwd: the clone has no directory %q", dir)
	}
	return nil
}

// cleanExec checks a request, and fills in its defaults.
func cleanExec(req api.Exec) (api.Exec, error) {
	req.TimeoutMS = cmp.Or(req.TimeoutMS, defaultTimeoutMS)
	parts := strings.FieldsFunc(req.Dir, func(r rune) bool { return r == '/' })
	switch {
	case req.Command == "":
		return req, invalidf("command is required")
	case len(req.Command) > maxCommandBytes:
		return req, invalidf("command is over %d bytes: send a script as its input", maxCommandBytes)
	case strings.ContainsRune(req.Command+req.Dir, 0):
		return req, invalidf("command and cwd cannot contain NUL")
	case len(req.Dir) > 4096 || slices.Contains(parts, ".."):
		return req, invalidf("cwd must be a path of at most 4096 bytes, without ..")
	case req.TimeoutMS < minTimeoutMS || req.TimeoutMS > maxTimeoutMS:
		return req, invalidf("timeout_ms must be from %d to %d", minTimeoutMS, maxTimeoutMS)
	}
	if len(parts) > 0 && "/"+parts[0] == workspace {
		parts = parts[1:]
	}
	req.Dir = path.Join(parts...)
	return req, nil
}

// exec runs and audits a command. If it times out, the refusal has its output.
func (s *session) exec(ctx context.Context, req api.Exec, own streams) (api.ExecResult, error) {
	return unlessRevoked(ctx, s.hub, func() (api.ExecResult, error) { return s.execToEnd(ctx, req, own) })
}

func (s *session) execToEnd(ctx context.Context, req api.Exec, own streams) (result api.ExecResult, err error) {
	if req, err = cleanExec(req); err != nil {
		return result, err
	}
	h, stdin, stdout, stderr := s.hub, new(capture), new(capture), new(capture)
	c := &command{session: s, Command: sandbox.Command{Stdout: tee(stdout, own.stdout), Stderr: tee(stderr, own.stderr)}}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, commandKey{}, c))
	defer cancel(nil)

	e := s.caller.event(api.OpExec, s.ID)
	e.Command, e.Dir = h.redact(req.Command), h.redact(req.Dir)
	err = s.audit(ctx, execName, &e, func(overDisk bool) error {
		c.overDisk, c.Stdin = overDisk, own.stdin.attach(stdin, cancel)
		arguments, _ := json.Marshal(req)
		start := time.Now()
		answer, err := s.enter(ctx, execName, arguments)
		result.DurationMS = time.Since(start).Milliseconds()
		own.stdin.detach()

		e.Stdin, e.Stdout, e.Stderr = h.audited(stdin), h.audited(stdout), h.audited(stderr)
		e.StdinBytes, e.StdoutBytes, e.StderrBytes = stdin.total, stdout.total, stderr.total
		e.Truncated = max(stdin.total, stdout.total, stderr.total) > auditBytes
		result.StdinBytes = stdin.total
		if own.stdout == nil {
			result.Stdout, result.Stderr = stdout.String(), stderr.String()
			result.Truncated = max(stdout.total, stderr.total) > replyBytes
		}

		switch err = cmp.Or(err, c.err); {
		case err != nil:
			return err
		case c.exit == nil && ctx.Err() == nil:
			return forbidden(answer.Content)
		case c.exit == nil || c.exit.Canceled:
			return stopped(ctx)
		}
		if result.ExitCode = c.exit.Code; c.exit.TimedOut {
			timeout := refusef(http.StatusGatewayTimeout, api.TimedOut, "the command was stopped after %d ms", req.TimeoutMS)
			timeout.Result = &result
			return timeout
		}
		e.Exit = &c.exit.Code
		return nil
	})
	return result, err
}

func tee(c *capture, also io.Writer) io.Writer {
	if also == nil {
		return c
	}
	return io.MultiWriter(c, also)
}
