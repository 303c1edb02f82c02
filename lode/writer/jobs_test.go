package writer_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool/workspace"
)

// starts runs a command as a job, which must say "up".
func starts(command string) scripted.Reply {
	return scripted.Use("bash", fmt.Sprintf(`{"command": %q, "background": true, "until": "up"}`, command))
}

const sleeper = "echo up; sleep 600"

func (d *desk) jobStates() (states []workspace.JobState) {
	var jobs []workspace.Job
	must(d.t, d.status().Fields.Decode("jobs", &jobs))
	for _, job := range jobs {
		states = append(states, job.State)
	}
	return states
}

func (d *desk) wantJobs(want ...workspace.JobState) {
	d.t.Helper()
	if diff := cmp.Diff(want, d.jobStates()); diff != "" {
		d.t.Fatalf("jobs (-want +got):\n%s", diff)
	}
}

func TestJobLastsAsLongAsItsSession(t *testing.T) {
	d := newProject(t, "true", `"tools": ["bash"]`, scripts())
	d.settings.Limits.Idle = time.Nanosecond
	d.restart()
	d.play(lode.EventFinished, starts(sleeper))
	d.play(lode.EventFinished, scripted.Use("bash", `{"job": 1}`))
	d.wantJobs("running")

	fork, err := d.session.Fork(t.Context(), d.status().Entries-1)
	must(t, err)
	parent := d.session
	d.session = fork
	d.wantJobs("lost")
	d.play(lode.EventFinished)
	contains(t, d.system, "jobs are gone", "job 1")
	d.session = parent
	d.wantJobs("running")

	d.restart()
	d.wantJobs("lost")
	d.play(lode.EventFinished)
	contains(t, d.system, "jobs are gone", "job 1")

	d.play(lode.EventFinished, starts(sleeper))
	must(t, d.session.Update(t.Context(), lode.Change{Allow: lode.Allow()}))
	for d.jobStates()[1] == workspace.JobRunning {
		time.Sleep(time.Millisecond)
	}
	d.wantJobs("lost", "stopped")
}

func TestJobServesLaterCalls(t *testing.T) {
	sandboxtest.Need(t, "bwrap", "python3")
	d := newProject(t, "true", anyFields, scripts())
	var err error
	d.settings.Sandbox, _, err = writer.NewSandbox(t.Context(), "bwrap", sandbox.Options{Environ: os.Environ(), Proxy: true})
	must(t, err)
	d.restart()
	d.play(lode.EventFinished,
		starts(`python3 -uc 'import socket, time; s = socket.create_server(("127.0.0.1", 8123)); print("up"); time.sleep(600)'`),
		runs(": </dev/tcp/127.0.0.1/8123"))
	must(t, d.session.Delete(t.Context())) // it waits for the job to end
}

func TestOnlyStartingAJobNeedsApproval(t *testing.T) {
	d := newProject(t, "true", `"approve": ["bash"]`, scripts())
	d.replies = []scripted.Reply{starts(sleeper), scripted.Use("bash", `{"job": 1}`), scripted.Use("bash", `{"job": 1, "stop": true}`)}
	_, err := d.session.Run(t.Context(), "Go.")
	must(t, err)
	d.wantJobs()
	must(t, d.session.Answer(t.Context(), d.status().Question.ID, "yes"))
	_, err = d.session.Wait(t.Context())
	must(t, err)
	d.wantJobs("stopped")
}

// The check fails in every copy, so without the job it would be run in the checkout, and pass there.
func TestCheckoutDoesNotVouchWhileAJobRuns(t *testing.T) {
	d := newProject(t, "test -e installed", anyFields, scripts())
	said := d.refuses(writes("a.txt", "a"), starts("touch installed; "+sleeper))
	contains(t, said, "background job")
	if _, said = d.try(scripted.Use("bash", `{"job": 1, "stop": true}`)); !strings.HasPrefix(said, "Published") {
		t.Errorf("once the job was stopped: %s", said)
	}
}

func TestLeanIsBuiltInACopyWhileAJobRuns(t *testing.T) {
	d := newLeanProject(t, anyFields)
	contains(t, d.refuses(starts(sleeper), source("def n : Nat := true\n")), "P.lean:1: [builds]")
	d.play(lode.EventFinished, runs("test ! -e .lake/build"))
}
