package workspace_test

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/workspace"
)

func newJobs(t *testing.T, earlier ...workspace.Job) (*repo.Workspace, *workspace.Jobs, tool.Tool) {
	t.Parallel()
	ws := boxed(t, nil)
	jobs := workspace.NewJobs(ws, workspace.JobOptions{Earlier: earlier})
	t.Cleanup(func() { must(t, jobs.Close()) })
	return ws, jobs, jobs.Bash()
}

func TestJobIsReadInParts(t *testing.T) {
	ws, _, bash := newJobs(t)
	const script = `printf 'one\n\342\206'; until [ -e go ]; do sleep 0.01; done; printf '\222two' >&2; exit 3`
	wantText(t, call(t, bash, args{"command": script, "background": true, "until": "one"}), "job 1: running\none")
	wantText(t, call(t, bash, args{"job": 1}), "job 1: running\n(no new output)")
	put(t, ws, files{"go": ""})
	var shown strings.Builder
	wantError(t, tooltest.CallContext(tool.WithOutput(t.Context(), &shown), t, bash, `{"job": 1, "wait": 60}`), "job 1: exit code 3\n→two")
	if shown.String() != "→two" {
		t.Errorf("watchers saw %q", shown.String())
	}
	wantText(t, call(t, bash, args{"command": "echo plain"}), "exit code 0\nplain")
}

func TestJobEnds(t *testing.T) {
	ws, jobs, bash := newJobs(t, workspace.Job{ID: 4, State: workspace.JobRunning})
	wantAllGone := lifeline(t, ws)
	server := args{"command": "exec 3>lifeline; sleep 600 & echo up; wait", "background": true, "until": "up"}
	wantError(t, call(t, bash, args{"job": 4}), "job 4: gone")
	wantText(t, call(t, bash, server), "job 5: running\nup")
	wantText(t, call(t, bash, server), "job 6: running\nup")
	wantText(t, call(t, bash, args{"job": 5, "stop": true}), "job 5: stopped\n(no new output)")
	wantError(t, call(t, bash, args{"command": "sleep 600", "background": true, "timeout": 1, "wait": 60}), "job 7: timed out")

	aborted, abort := context.WithCancel(t.Context())
	abort()
	wantText(t, tooltest.CallContext(aborted, t, bash, `{"job": 6, "wait": 600}`), "job 6: running\n(no new output)")
	wantText(t, tooltest.CallContext(aborted, t, bash, `{"command": "sleep 600", "background": true}`), "job 8: stopped\n(no new output)")

	must(t, jobs.Close())
	wantAllGone()
	wantError(t, call(t, bash, server), "no more jobs")
	want := []workspace.Job{{ID: 4, State: "lost"}, {ID: 5, State: "stopped"}, {ID: 6, State: "lost"}, {ID: 7, State: "timed_out"}, {ID: 8, State: "stopped"}}
	if diff := cmp.Diff(want, jobs.List(), cmpopts.IgnoreFields(workspace.Job{}, "Command", "Started", "output")); diff != "" {
		t.Errorf("jobs (-want +got):\n%s", diff)
	}
}

func TestJobsAreBounded(t *testing.T) {
	var earlier []workspace.Job
	for i := range 24 {
		earlier = append(earlier, workspace.Job{ID: i + 1, State: workspace.JobStopped})
	}
	_, jobs, bash := newJobs(t, earlier...)
	wantText(t, call(t, bash, args{"command": `head -c 1000000 /dev/zero | tr '\0' x`, "background": true, "wait": 60}),
		"job 25: exit code 0\n"+strings.Repeat("x", 50_000)+"\n\n(earlier output truncated) 950000 bytes were dropped.")
	sleep := args{"command": "sleep 600", "background": true, "wait": 0}
	for range 8 {
		call(t, bash, sleep)
	}
	wantError(t, call(t, bash, sleep), "at most 8 jobs")
	wantError(t, call(t, bash, args{"job": 1}), "there is no job 1")
	if n := len(jobs.List()); n != 24 {
		t.Errorf("%d jobs are kept", n)
	}
	wantError(t, call(t, bash, args{}), "invalid arguments", "'command' is required")
	wantError(t, call(t, bash, args{"command": "true", "job": 25}), "invalid arguments", "not both")
}

func TestUnreadOutputPassesToLaterJobs(t *testing.T) {
	t.Parallel()
	ws, lists := boxed(t, nil), make(chan []workspace.Job, 2)
	first := workspace.NewJobs(ws, workspace.JobOptions{Changed: func(list []workspace.Job) { lists <- list }})
	call(t, first.Bash(), args{"command": "until [ -e go ]; do sleep 0.01; done; echo built", "background": true, "wait": 0})
	<-lists
	put(t, ws, files{"go": ""})
	later := workspace.NewJobs(ws, workspace.JobOptions{Earlier: <-lists})
	must(t, first.Close())
	wantText(t, call(t, later.Bash(), args{"job": 1}), "job 1: exit code 0\nbuilt")
}
