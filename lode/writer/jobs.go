package writer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool/workspace"
)

const jobsField = "jobs"

// jobsToolkit gives a session bash, with its background jobs. It saves their
// list. Its live state is set only by the engine that runs them, so a saved job
// that runs without it was lost in a crash.
func jobsToolkit(open *openJobs) lode.Toolkit {
	return lode.Toolkit{
		Name:  "jobs",
		Tools: []string{"bash"},
		Apply: func(state lode.State, req lode.Request) (lode.State, error) {
			if req.Occasion != lode.OnFork || state.Saved == nil {
				return state, nil
			}
			// Also one that has ended, since it may have been running at the entry where the fork starts.
			jobs := jobsIn(state)
			for i := range jobs {
				jobs[i].State, jobs[i].ExitCode = workspace.JobLost, nil
			}
			saved, err := json.Marshal(jobs)
			return lode.State{Saved: saved}, err
		},
		Status: func(state lode.State) lode.Fields {
			if state.Saved == nil {
				return nil
			}
			shown, _ := json.Marshal(jobsIn(state)) // it holds only numbers and strings
			return lode.Fields{jobsField: shown}
		},
		Open: open.kit,
	}
}

// jobsIn returns the jobs of a toolkit's state.
func jobsIn(state lode.State) []workspace.Job {
	if live, ok := state.Live.([]workspace.Job); ok {
		return slices.Clone(live)
	}
	var jobs []workspace.Job
	_ = json.Unmarshal(state.Saved, &jobs) // a session that has had no job has saved nothing
	for i := range jobs {
		if jobs[i].Running() {
			jobs[i].State = workspace.JobLost
		}
	}
	return jobs
}

// openJobs has the jobs of the sessions in memory, for their gates to see.
type openJobs struct {
	bySession sync.Map // from its *repo.Workspace to its *workspace.Jobs
}

func (o *openJobs) running(env *lode.Env) bool {
	jobs, ok := o.bySession.Load(env.Workspace)
	return ok && slices.ContainsFunc(jobs.(*workspace.Jobs).List(), workspace.Job.Running)
}

func (o *openJobs) kit(_ context.Context, env *lode.Env) (*lode.Kit, error) {
	if env.Workspace == nil {
		return nil, nil
	}
	s := &sessionJobs{env: env}
	s.jobs = workspace.NewJobs(env.Workspace, workspace.JobOptions{Earlier: jobsIn(env.State()), Changed: s.changed})
	o.bySession.Store(env.Workspace, s.jobs)
	notice := lostJobsNotice(s.jobs.List())
	if info := env.Sandbox.Info(); !info.Proxy && !info.Network {
		notice = strings.TrimSpace("Commands have no network here, so one cannot reach another's port.\n\n" + notice)
	}
	return &lode.Kit{
		Tools:  []lode.Tool{s.jobs.Bash()},
		Prompt: func(context.Context) (string, error) { return notice, nil },
		Close: func() error {
			defer o.bySession.Delete(env.Workspace)
			defer s.watching.Wait()
			return s.jobs.Close()
		},
	}, nil
}

// sessionJobs ties jobs to the life of their session.
type sessionJobs struct {
	env      *lode.Env
	jobs     *workspace.Jobs
	release  func() // nil while no job runs
	watching sync.WaitGroup
}

func (s *sessionJobs) changed(jobs []workspace.Job) {
	err := s.env.Update(func(lode.State) (lode.State, error) {
		saved, err := json.Marshal(jobs)
		return lode.State{Saved: saved, Live: jobs}, err
	})
	if err != nil {
		s.env.Logger.Warn("the list of jobs could not be stored", "error", err)
	}
	switch running := slices.ContainsFunc(jobs, workspace.Job.Running); {
	case running && s.release == nil:
		s.release = s.hold()
	case !running && s.release != nil:
		s.release()
		s.release = nil
	}
}

// hold keeps the session in memory until release, and stops its jobs if it loses bash meanwhile.
func (s *sessionJobs) hold() (release func()) {
	unhold := s.env.Hold()
	ctx, cancel := context.WithCancel(context.Background())
	s.watching.Go(func() {
		if s.env.AwaitRemoval(ctx, "bash") == nil {
			s.jobs.Stop()
		}
	})
	return func() { cancel(); unhold() }
}

func lostJobsNotice(jobs []workspace.Job) string {
	var lines strings.Builder
	for _, job := range jobs {
		if job.State == workspace.JobLost {
			fmt.Fprintf(&lines, "\n- job %d: %.100q", job.ID, job.Command)
		}
	}
	if lines.Len() == 0 {
		return ""
	}
	return "These background jobs are gone, since the session was restarted or forked. Start one again if you need it." + lines.String()
}
