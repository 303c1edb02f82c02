package workspace

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/usable"
)

const (
	startWait = 1  // seconds, in which a command that cannot run has usually failed
	untilWait = 30 // seconds
)

// jobArgs are arguments of bash, not of a tool of their own, so that an
// allowlist which has bash needs nothing more to read and stop what it started.
type jobArgs struct {
	Command    string `json:"command,omitempty" jsonschema_description:"Command for bash -c. Required unless job is given."`
	Timeout    int    `json:"timeout,omitempty" validate:"min=1,max=1800" jsonschema_description:"Seconds before it is stopped; by default 120, or four hours in the background."`
	Background bool   `json:"background,omitempty" jsonschema_description:"Leave the command running, as a job. Do not end it with &."`
	Job        int    `json:"job,omitempty" validate:"min=0" jsonschema_description:"In place of command: the job whose state and new output to return."`
	Stop       bool   `json:"stop,omitempty" jsonschema_description:"Stop that job."`
	Wait       *int   `json:"wait,omitempty" validate:"omitempty,min=0,max=1800" jsonschema_description:"Seconds to wait for a job to end."`
	Until      string `json:"until,omitempty" validate:"max=1000" jsonschema_description:"Stop waiting once a job's new output has this text."`
}

// CommandLine implements [tool.ShellArguments].
func (a jobArgs) CommandLine() string { return a.Command }

// FollowsUp implements [tool.FollowUpArguments].
func (a jobArgs) FollowsUp() bool { return a.Command == "" }

func (a jobArgs) Validate() error {
	switch {
	case a.Command == "" && a.Job == 0:
		return errors.New("'command' is required, unless 'job' names a job to read or stop")
	case a.Command != "" && (a.Job != 0 || a.Stop):
		return errors.New("give 'command' to run one, or 'job' to read or stop one, not both")
	}
	return checkCommand(a.Command)
}

func (a jobArgs) wait() time.Duration {
	switch {
	case a.Wait != nil && (*a.Wait > 0 || a.Until == ""):
		return seconds(*a.Wait)
	case a.Until != "":
		return seconds(untilWait)
	case a.Command != "":
		return seconds(startWait)
	}
	return 0
}

// Bash returns the tool of the function [Bash], with further arguments that
// start a command as a job, read its output and stop it.
func (j *Jobs) Bash() tool.Tool {
	const description = bashDescription + "Each call is a new shell, and its processes end with it. " +
		"For a server or other long work set background: later calls can reach its port, and read or stop it by job."
	return tool.New("bash", description, j.call).With(tool.RunsCode | tool.ReportsWrites).Broken(usable.ForCommands(j.ws))
}

func (j *Jobs) call(ctx context.Context, in jobArgs) (_ tool.Result, err error) {
	var p *process
	switch {
	case in.FollowsUp():
		p, err = j.find(in.Job)
	case in.Background:
		p, err = j.start(in.Command, cmp.Or(seconds(in.Timeout), maxJobLifetime))
	default:
		return Run(ctx, j.ws, in.Command, seconds(cmp.Or(in.Timeout, defaultTimeout)))
	}
	if err != nil {
		return tool.Result{}, err
	}
	if job := j.describe(p); job.output != nil && !in.Stop {
		job.output.wait(ctx, p.ended, in.Until, in.wait())
	}
	// An abort is meant for the command of the call that it interrupts, and for no earlier one.
	if in.Stop || ctx.Err() != nil && !in.FollowsUp() {
		p.stop()
	}
	job := j.describe(p)
	if !job.Running() {
		<-p.ended // so that its end has been reported
	}
	return job.read(), nil
}
