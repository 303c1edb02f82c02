package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

const (
	maxRunningJobs = 8
	maxKeptJobs    = 24 // running or ended
	maxJobLifetime = 4 * time.Hour
)

var (
	errJobStopped = errors.New("the job was stopped")
	errJobsClosed = errors.New("the session can start no more jobs")
)

// Jobs runs one session's background commands, for the tool from [Jobs.Bash].
// It is safe for concurrent use, and must be closed.
type Jobs struct {
	ws      *repo.Workspace
	changed func([]Job)

	reporting sync.Mutex // keeps the calls of changed in order
	running   sync.WaitGroup

	mu     sync.Mutex
	jobs   []*process // oldest first
	closed bool
}

// JobOptions connect [Jobs] to a session. Each is optional.
type JobOptions struct {
	// Earlier is the last list of an earlier Jobs of the same session. With it no
	// id is used twice, and the model learns what became of a job that it asks for.
	Earlier []Job
	// Changed is given the list after a job has started, before the call that
	// started it returns, and after one has ended. Its calls do not overlap.
	Changed func([]Job)
}

// A process is a job with what it takes to read and stop it.
type process struct {
	job    Job // guarded by the mu of its Jobs
	cancel context.CancelCauseFunc
	ended  chan struct{}
}

// NewJobs returns the jobs of a workspace, of which none runs yet.
func NewJobs(ws *repo.Workspace, opts JobOptions) *Jobs {
	j := &Jobs{ws: ws, changed: opts.Changed}
	for _, job := range opts.Earlier {
		if job.Running() {
			job.State = JobLost
		}
		p := &process{job: job, cancel: func(error) {}, ended: make(chan struct{})}
		close(p.ended)
		j.jobs = append(j.jobs, p)
	}
	return j
}

// List returns the running jobs and the latest that have ended, oldest first.
func (j *Jobs) List() []Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	list := make([]Job, len(j.jobs))
	for i, p := range j.jobs {
		list[i] = p.job
	}
	return list
}

// Stop stops every job, waits for them and lets no other start.
func (j *Jobs) Stop() { j.end(errJobStopped) }

// Close is [Jobs.Stop] for a session that leaves memory: its jobs count as [JobLost].
func (j *Jobs) Close() error {
	j.end(errJobsClosed)
	return nil
}

func (j *Jobs) end(cause error) {
	j.mu.Lock()
	j.closed = true
	for _, p := range j.jobs {
		p.cancel(cause)
	}
	j.mu.Unlock()
	j.running.Wait()
}

// start runs a command until it ends, is stopped or outlives its time.
func (j *Jobs) start(command string, lifetime time.Duration) (*process, error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	output := new(jobOutput)
	p := &process{job: Job{output: output}, cancel: cancel, ended: make(chan struct{})}
	if err := j.add(p, command); err != nil {
		cancel(err)
		return nil, err
	}
	j.report()
	ended := j.ws.Snapshots().StartJob(ctx)
	go func() {
		defer j.running.Done()
		defer close(p.ended)
		defer cancel(nil)
		exit, err := j.ws.Box.Run(ctx, shellCommand(j.ws, command, lifetime, output, output))
		if err != nil {
			fmt.Fprintln(output, err)
			exit.Code = -1
		}
		ended()
		j.settle(p, exit, context.Cause(ctx))
		j.report()
	}()
	return p, nil
}

// add gives p its id and its place, if there is one.
func (j *Jobs) add(p *process, command string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	id, running := 1, []int(nil)
	for _, other := range j.jobs {
		if id = other.job.ID + 1; other.job.Running() {
			running = append(running, other.job.ID)
		}
	}
	switch {
	case j.closed:
		return errJobsClosed
	case len(running) >= maxRunningJobs:
		return fmt.Errorf("at most %d jobs can run at once; stop one of %v first", maxRunningJobs, running)
	case len(j.jobs) >= maxKeptJobs:
		oldest := slices.IndexFunc(j.jobs, func(other *process) bool { return !other.job.Running() })
		j.jobs = slices.Delete(j.jobs, oldest, oldest+1)
	}
	p.job.ID, p.job.Command, p.job.State, p.job.Started = id, fmt.Sprintf("%.500s", command), JobRunning, time.Now().UnixMilli()
	j.jobs = append(j.jobs, p)
	j.running.Add(1)
	return nil
}

func (j *Jobs) settle(p *process, exit sandbox.Exit, cause error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case exit.TimedOut:
		p.job.State = JobTimedOut
	case !exit.Canceled:
		p.job.State, p.job.ExitCode = JobExited, &exit.Code
	case errors.Is(cause, errJobStopped):
		p.job.State = JobStopped
	default:
		p.job.State = JobLost
	}
}

func (j *Jobs) report() {
	if j.changed != nil {
		j.reporting.Lock()
		defer j.reporting.Unlock()
		j.changed(j.List())
	}
}

func (j *Jobs) find(id int) (*process, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var known []int
	for _, p := range j.jobs {
		if p.job.ID == id {
			return p, nil
		}
		known = append(known, p.job.ID)
	}
	return nil, fmt.Errorf("there is no job %d; the jobs are %v", id, known)
}

func (j *Jobs) describe(p *process) Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	return p.job
}

func (p *process) stop() {
	p.cancel(errJobStopped)
	<-p.ended
}
