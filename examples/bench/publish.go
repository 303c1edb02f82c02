package main

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/client"
	"github.com/lode-agent/lode/lode/hub/api"
	hubclient "github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/repo"
)

const (
	publishers = 100
	addFile    = `mktemp new-XXXXXXXXXX`
	subject    = "Add a file"
)

// publishes has the sessions of one server publish to one branch of a repository.
func (b *bench) publishes(ctx context.Context) ([]line, error) {
	origin, err := b.repository(ctx, 10)
	if err != nil {
		return nil, err
	}
	m := publishingModel()
	url, stop := m.serve()
	defer stop()
	h, err := b.startHost(ctx, b.scratch(), url)
	if err != nil {
		return nil, err
	}
	defer h.stop()
	one, err := h.publishTogether(ctx, origin, 1)
	if err != nil {
		return nil, err
	}
	n := min(publishers, b.sessions)
	all, err := h.publishTogether(ctx, origin, n)
	if err != nil {
		return nil, err
	}
	landed, err := b.landed(ctx, origin)
	work := fmt.Sprintf("%d sessions publish to one branch: ", n)
	return []line{
		exactly(n, work+"commits", landed-1),
		compare(work+"time until all land", all, "one session", one),
	}, cmp.Or(err, m.check(1+n))
}

// hubPushes has agent sessions publish to the hub's repository, and then shell sessions push to it.
func (b *bench) hubPushes(ctx context.Context) (lines []line, err error) {
	m := publishingModel()
	url, stop := m.serve()
	defer stop()
	state, n := b.scratch(), min(publishers, b.sessions)
	h, err := b.startHost(ctx, state, url, "LODE_HUB=1", fmt.Sprint("LODE_HUB_MAX_USER_SESSIONS=", n))
	if err != nil {
		return nil, err
	}
	defer h.stop()
	hub, err := hubclient.New(h.url+"/hub", hubclient.Options{Token: lode.NewSecret("bench")})
	if err != nil {
		return nil, err
	}
	var audited int64
	for i, kind := range []string{"agent", "shell"} {
		if kind == "agent" {
			_, err = h.publishTogether(ctx, repo.Hosted, n)
		} else {
			err = pushTogether(ctx, hub, n)
		}
		if err != nil {
			return nil, err
		}
		if landed, err := b.landed(ctx, filepath.Join(state, "hub", "git", "knowledge.git")); err != nil || landed != (i+1)*n {
			return nil, cmp.Or(err, fmt.Errorf("%d commits landed, not %d", landed, (i+1)*n))
		}
		pushes := 0
		for event, err := range hub.Audit(ctx, audited) {
			if err != nil {
				return nil, err
			} else if audited = event.Seq; event.Op == api.OpPush {
				pushes++
			}
		}
		lines = append(lines, exactly(n, fmt.Sprintf("%d %s sessions land on the hub: pushes", n, kind), pushes))
	}
	return lines, m.check(n)
}

func exactly(want int, work string, got int) line {
	return line{work: work, lode: fmt.Sprint(got), target: fmt.Sprint(want), met: got == want}
}

func publishingModel() *model {
	return &model{steps: []step{
		{"bash", fmt.Sprintf(`{"command":%q}`, addFile+" | sed s/^/Made:/"), "Made:new-"},
		{"publish", fmt.Sprintf(`{"message":%q}`, subject), "(1 file(s): 1 added"},
	}}
}

// publishTogether times n runs that start at once, in sessions that are checked out already.
func (h *host) publishTogether(ctx context.Context, origin string, n int) (time.Duration, error) {
	sessions := make([]*client.Session, n)
	if err := inParallel(ctx, n, 8, func(ctx context.Context, i int) (err error) {
		sessions[i], err = h.Create(ctx, lode.Spec{Source: lode.Source{URL: origin, Branch: "main"}})
		return err
	}); err != nil {
		return 0, err
	}
	start := time.Now()
	err := inParallel(ctx, n, n, func(ctx context.Context, i int) error { return finish(ctx, sessions[i]) })
	return time.Since(start), err
}

// pushTogether has n shell sessions commit, and then all push, as often as they must.
func pushTogether(ctx context.Context, hub *hubclient.Client, n int) error {
	ids := make([]string, n)
	run := func(ctx context.Context, i int, command string) error {
		result, err := hub.Exec(ctx, ids[i], api.Exec{Command: command, TimeoutMS: 600_000})
		if err == nil && result.ExitCode != 0 {
			err = fmt.Errorf("%s: %+v", command, result)
		}
		return err
	}
	if err := inParallel(ctx, n, 8, func(ctx context.Context, i int) error {
		session, err := hub.CreateSession(ctx, api.NewSession{})
		if err != nil {
			return err
		}
		ids[i] = session.ID
		return run(ctx, i, fmt.Sprintf("%s && git add -A && git commit -qm %q", addFile, subject))
	}); err != nil {
		return err
	}
	return inParallel(ctx, n, n, func(ctx context.Context, i int) error {
		return run(ctx, i, "until git push -q; do git fetch -q origin && git merge -q origin/main || exit; done")
	})
}

// landed counts the sessions' commits on main. It fails unless main has a file for each.
func (b *bench) landed(ctx context.Context, gitDir string) (int, error) {
	count := func(text string, args ...string) (int, error) {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Env = gitDir, b.environ()
		out, err := cmd.Output()
		return strings.Count(string(out), text), err
	}
	commits, logErr := count(subject, "log", "--format=%s", "main")
	files, err := count("new-", "ls-tree", "--name-only", "main")
	if err = cmp.Or(logErr, err); err == nil && commits != files {
		err = fmt.Errorf("%d commits brought %d files", commits, files)
	}
	return commits, err
}
