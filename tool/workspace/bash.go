package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/usable"
)

const (
	defaultTimeout = 120     // seconds
	maxCommand     = 128_000 // bytes; Linux refuses an argument of 128 KiB
	maxBashLines   = 2000
)

type bashArgs struct {
	Command string `json:"command" validate:"required" jsonschema_description:"Command for bash -c."`
	Timeout int    `json:"timeout,omitempty" validate:"min=1,max=1800" jsonschema_description:"Seconds before it is stopped; 120 by default."`
}

// CommandLine implements [tool.ShellArguments].
func (a bashArgs) CommandLine() string { return a.Command }

func (a bashArgs) Validate() error { return checkCommand(a.Command) }

func checkCommand(command string) error {
	switch {
	case len(command) > maxCommand:
		return fmt.Errorf("command must be at most %d bytes; write a script and run that", maxCommand)
	case strings.ContainsRune(command, 0):
		return errors.New("command must not contain a NUL character")
	}
	return nil
}

const bashDescription = "Run a bash command in the project directory, with no input or terminal. " +
	"Returns the exit code, then stdout, then stderr; only the end of long output is kept. "

// Bash returns the tool "bash", which runs a command in the workspace's
// sandbox and shows its exit status and the end of its output. Nothing that it
// starts outlives a call: for that, see [Jobs.Bash].
func Bash(ws *repo.Workspace) tool.Tool {
	const description = bashDescription + "Each call is a new shell, and background processes end with it."
	return tool.New("bash", description, func(ctx context.Context, in bashArgs) (tool.Result, error) {
		return Run(ctx, ws, in.Command, seconds(cmp.Or(in.Timeout, defaultTimeout)))
	}).With(tool.RunsCode | tool.ReportsWrites).Broken(usable.ForCommands(ws))
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func shellCommand(ws *repo.Workspace, command string, timeout time.Duration, stdout, stderr io.Writer) sandbox.Command {
	return sandbox.Command{Args: []string{"bash", "-c", command}, Dir: ws.ProjectDir(), Timeout: timeout, Stdout: stdout, Stderr: stderr}
}

// Run runs a command as the tool "bash" does, and gives the same result.
func Run(ctx context.Context, ws *repo.Workspace, command string, timeout time.Duration) (tool.Result, error) {
	result, _, err := Execute(ctx, ws, command, timeout)
	return result, err
}

// Execute is [Run] that also says how the command ended.
func Execute(ctx context.Context, ws *repo.Workspace, command string, timeout time.Duration) (tool.Result, sandbox.Exit, error) {
	stdout, stderr := sandbox.NewTail(maxOutput), sandbox.NewTail(maxOutput)
	shown := tool.Output(ctx)
	exit, err := ws.Box.Run(ctx, shellCommand(ws, command, timeout, io.MultiWriter(stdout, shown), io.MultiWriter(stderr, shown)))
	if err != nil {
		return tool.Result{}, exit, err
	}
	return tool.Result{
		Content: status(exit, int(timeout.Seconds())) + "\n" + output(stdout, stderr),
		IsError: exit != sandbox.Exit{},
	}, exit, nil
}

func status(exit sandbox.Exit, seconds int) string {
	switch {
	case exit.Canceled:
		return "aborted"
	case exit.TimedOut:
		return fmt.Sprintf("timed out after %d s", seconds)
	}
	return fmt.Sprintf("exit code %d", exit.Code)
}

// output returns the end of stdout followed by stderr.
func output(stdout, stderr *sandbox.Tail) string {
	text, errText := stdout.String(), stderr.String()
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return endOf(text+errText, stdout.Dropped()+stderr.Dropped(), "(no output)")
}

// endOf returns what is shown of a command's output, before which some bytes were already dropped.
func endOf(text string, dropped int64, ifEmpty string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	start := tailStart(text)
	if dropped += int64(start); dropped == 0 {
		return cmp.Or(text, ifEmpty)
	}
	return fmt.Sprintf("%s\n\n(earlier output truncated) %d bytes were dropped.", text[start:], dropped)
}

// tailStart returns where the part of text that is shown begins. It cuts
// inside a line if it must, so that one long line still shows its end.
func tailStart(text string) int {
	start := max(0, len(text)-maxOutput)
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	for extra := strings.Count(text[start:], "\n") + 1 - maxBashLines; extra > 0; extra-- {
		start += strings.IndexByte(text[start:], '\n') + 1
	}
	return start
}
