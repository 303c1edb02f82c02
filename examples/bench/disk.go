package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"

	"github.com/lode-agent/lode/lode"
)

// sharedHistory sets the state directory of ten sessions beside that of one.
// The nine start together, and after the branch has moved.
func (b *bench) sharedHistory(ctx context.Context) ([]line, error) {
	const files, sessions = 10, 10
	origin, err := b.repository(ctx, files)
	if err != nil {
		return nil, err
	}
	megabytes := min(b.megabytes, 40)
	bulk := make([]byte, megabytes*1e6)
	_, _ = rand.NewChaCha8([32]byte{}).Read(bulk)
	commit := func(change string) error {
		const start = "commit refs/heads/main\ncommitter lode <lode@example.com> 0 +0000\ndata 4\nMore\nfrom refs/heads/main^0\n"
		return b.git(ctx, []byte(start+change), "-C", origin, "-c", "core.compression=0", "fast-import")
	}
	if err := cmp.Or(commit(fmt.Sprintf("M 644 inline bulk\ndata %d\n%s\n", len(bulk), bulk)), commit("D bulk\n")); err != nil {
		return nil, err
	}

	m := &model{steps: reads(1, files, "path")}
	url, stop := m.serve()
	defer stop()
	state := b.scratch()
	h, err := b.startHost(ctx, state, url)
	if err != nil {
		return nil, err
	}
	defer h.stop()
	empty, err := diskUsage(ctx, state) // the reserve, for one
	if err != nil {
		return nil, err
	}
	add := func(n int) (size, error) {
		err := inParallel(ctx, n, n, func(ctx context.Context, _ int) error {
			session, err := h.Create(ctx, lode.Spec{Source: lode.Source{URL: origin, Branch: "main"}})
			if err != nil {
				return err
			}
			return finish(ctx, session)
		})
		used, errUsage := diskUsage(ctx, state)
		return used - empty, cmp.Or(err, errUsage)
	}
	one, err := add(1)
	if err := cmp.Or(err, commit("M 644 inline news\ndata 5\nnews\n")); err != nil {
		return nil, err
	} else if one < size(len(bulk)) {
		return nil, fmt.Errorf("one session takes %v, which is less than its history", one)
	}
	all, err := add(sessions - 1)
	work := fmt.Sprintf("Disk for %d sessions on %d MB of history", sessions, megabytes)
	return []line{atMost(1.2, work, all, "one session", one)}, cmp.Or(err, m.check(sessions))
}

// diskUsage counts a file with several names once.
func diskUsage(ctx context.Context, dir string) (used size, err error) {
	out, err := exec.CommandContext(ctx, "du", "--summarize", "--block-size=1", dir).Output()
	if err == nil {
		_, err = fmt.Fscan(bytes.NewReader(out), &used)
	}
	return used, err
}
