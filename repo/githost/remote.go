package githost

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/lode-agent/lode/repo"
)

// Remote returns the remote for a checkout whose source is [repo.Hosted]. What it
// publishes lands like any push, but with no branch of its own: onPush, which may
// be nil, gets a [Push] whose Branch is main.
func (h *Host) Remote(onPush func(Push)) repo.Remote { return remote{h, onPush} }

type remote struct {
	host   *Host
	onPush func(Push)
}

// Queue implements [repo.QueuedRemote], so that publishes take turns with clients' pushes.
func (r remote) Queue() *repo.Queue { return r.host.queue }

func (r remote) Fetch(ctx context.Context, m *repo.Mirror, known repo.Head) (repo.Head, error) {
	if branch := m.Source().Branch; branch != "" && branch != mainBranch {
		return repo.Head{}, fmt.Errorf("%w %q to work on in the hosted repository: use main", repo.ErrNoBranch, branch)
	}
	ctx, end, err := r.host.begin(ctx)
	if err != nil {
		return repo.Head{}, err
	}
	defer end()
	r.host.refresh(ctx, "fetch")
	if known.Commit != "" && known.Commit == r.host.bare.main(ctx) {
		return known, nil
	}
	return m.ShareFetch(ctx, mainBranch, func() (repo.Head, error) { return r.fetch(ctx, m) })
}

func (r remote) fetch(ctx context.Context, m *repo.Mirror) (repo.Head, error) {
	if err := m.Git(ctx, nil, nil, "fetch", "--quiet", "--no-tags", "--no-auto-maintenance", "--", r.host.bare.dir, "+"+mainRef+":refs/fetched"); err != nil {
		return repo.Head{}, err
	}
	var out strings.Builder
	if err := m.Git(ctx, nil, &out, "rev-parse", "--verify", "refs/fetched"); err != nil {
		return repo.Head{}, err
	}
	commit := strings.TrimSpace(out.String())
	return repo.Head{Branch: mainBranch, Commit: commit, Local: commit}, nil
}

func (r remote) Push(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string) (repo.Head, error) {
	ctx, end, err := r.host.begin(ctx)
	if err != nil {
		return repo.Head{}, err
	}
	defer end()
	p := Push{Branch: mainBranch, Before: onto.Commit, After: commit}
	err = r.host.accept(ctx, &p, Client{}, func(pack io.Writer) error {
		return m.Git(ctx, strings.NewReader(commit+"\n^"+onto.Local+"\n"), pack, "pack-objects", "--quiet", "--revs", "--stdout")
	})
	r.host.conclude(ctx, &p, err)
	if r.onPush != nil {
		r.onPush(p)
	}
	if err != nil {
		return repo.Head{}, fmt.Errorf("lode: %w", err)
	}
	return repo.Head{Branch: mainBranch, Commit: commit, Local: commit}, nil
}
