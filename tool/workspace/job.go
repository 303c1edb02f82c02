package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/lode-agent/lode/tool"
)

// A Job describes a command that was started in the background.
type Job struct {
	ID int `json:"id"`
	// Command is cut to 500 characters.
	Command string   `json:"command"`
	State   JobState `json:"state" jsonschema:"enum=running,enum=exited,enum=stopped,enum=timed_out,enum=lost"`
	// ExitCode is nil unless the state is [JobExited].
	ExitCode *int `json:"exitCode"`
	// Started is in Unix milliseconds.
	Started int64 `json:"started"`

	// output goes with a copy of the job, so that a later Jobs can still read it. JSON leaves it behind.
	output *jobOutput
}

// A JobState says whether a [Job] runs, or how it ended.
type JobState string

// The states of a job.
const (
	JobRunning  JobState = "running"
	JobExited   JobState = "exited"
	JobStopped  JobState = "stopped"
	JobTimedOut JobState = "timed_out"
	JobLost     JobState = "lost" // it ended with the [Jobs] that started it
)

// Running reports whether the job has yet to end.
func (j Job) Running() bool { return j.State == JobRunning }

// read shows the job's state above its new output.
func (j Job) read() tool.Result {
	output := "(its output is no longer kept)"
	if j.output != nil {
		output = j.output.read(j.Running())
	}
	state, failed := string(j.State), false
	switch j.State {
	case JobRunning, JobStopped:
	case JobExited:
		state, failed = fmt.Sprintf("exit code %d", *j.ExitCode), *j.ExitCode != 0
	case JobTimedOut:
		state, failed = "timed out", true
	case JobLost:
		state, failed = "gone, since the session was restarted or forked; start it again if you need it", true
	}
	return tool.Result{Content: fmt.Sprintf("job %d: %s\n%s", j.ID, state, output), IsError: failed}
}

// A jobOutput keeps the end of what a job has written since it was last read.
type jobOutput struct {
	mu       sync.Mutex
	unread   []byte // up to twice maxOutput, so that old bytes are seldom moved
	dropped  int64
	watchers map[*outputWatcher]bool
}

// An outputWatcher is a call that waits on a job.
type outputWatcher struct {
	shown io.Writer
	until []byte
	found context.CancelFunc
}

func (w *outputWatcher) look(text []byte) {
	if len(w.until) > 0 && bytes.Contains(text, w.until) {
		w.found()
	}
}

func (o *jobOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unread = append(o.unread, p...)
	for w := range o.watchers {
		_, _ = w.shown.Write(p) // it never fails
		w.look(o.unread[max(len(o.unread)-len(p)-len(w.until), 0):])
	}
	if extra := len(o.unread) - maxOutput; extra > maxOutput {
		o.unread, o.dropped = append(o.unread[:0], o.unread[extra:]...), o.dropped+int64(extra)
	}
	return len(p), nil
}

// wait returns once ended is closed, the unread output has the text until, the
// limit has passed or ctx has ended. Meanwhile people see the output as it comes.
func (o *jobOutput) wait(ctx context.Context, ended <-chan struct{}, until string, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	w := &outputWatcher{shown: tool.Output(ctx), until: []byte(until), found: cancel}
	o.mu.Lock()
	if o.watchers == nil {
		o.watchers = map[*outputWatcher]bool{}
	}
	o.watchers[w] = true
	_, _ = w.shown.Write(o.unread)
	w.look(o.unread)
	o.mu.Unlock()

	select {
	case <-ended:
	case <-ctx.Done():
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.watchers, w)
}

// read returns what is new. If more is to come, half a character is left for the next read.
func (o *jobOutput) read(more bool) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	end := len(o.unread)
	for i := max(end-utf8.UTFMax+1, 0); more && i < end; i++ {
		if !utf8.FullRune(o.unread[i:]) {
			end = i
		}
	}
	text, dropped := strings.ToValidUTF8(string(o.unread[:end]), "\uFFFD"), o.dropped
	o.unread, o.dropped = bytes.Clone(o.unread[end:]), 0
	return endOf(text, dropped, "(no new output)")
}
