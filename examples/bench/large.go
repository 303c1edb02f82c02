package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"syscall"
	"time"

	"github.com/lode-agent/lode/lode"
)

// secondCheckout times lode-cli from its start until the model has its first result.
func (b *bench) secondCheckout(ctx context.Context) ([]line, error) {
	origin, err := b.repository(ctx, b.files)
	if err != nil {
		return nil, err
	}
	state := b.scratch()
	session := func() (cost, error) {
		syscall.Sync() // or this trial would pay for writing the last one's files
		read := make(chan time.Time, 1)
		m := &model{steps: reads(1, 1, "path"), proved: func(int) { read <- time.Now() }}
		start := time.Now()
		if _, err := b.converse(ctx, m, func(url string) (command, error) { return b.lodeRun(origin, state, url), nil }); err != nil {
			return cost{}, err
		}
		return cost{Wall: (<-read).Sub(start)}, nil
	}
	clone := func() (cost, error) {
		syscall.Sync()
		dir := b.scratch()
		spent, _, err := b.measure(ctx, command{args: []string{"git", "clone", "--quiet", "--no-local", origin, dir}, env: b.environ()})
		return spent, cmp.Or(err, checkFiles(dir, b.files))
	}
	if _, err := session(); err != nil {
		return nil, err
	}
	costs, err := alternate(b.rounds, session, clone)
	if err != nil {
		return nil, err
	}

	checkouts, err := filepath.Glob(filepath.Join(state, "sessions", "*", "checkout"))
	if len(checkouts) != 1+b.rounds {
		return nil, fmt.Errorf("%d sessions left %d checkouts", 1+b.rounds, len(checkouts))
	}
	for _, dir := range checkouts {
		err = cmp.Or(err, checkFiles(dir, b.files))
	}
	work := fmt.Sprintf("A second session on %d files, to its first `read`", b.files)
	return []line{atMost(0.6, work, costs[0].Wall, "`git clone --no-local`", costs[1].Wall)}, err
}

func (b *bench) hugeOutput(ctx context.Context) ([]line, error) {
	origin, err := b.repository(ctx, 1)
	if err != nil {
		return nil, err
	}
	const perLine, shown = 100, 10
	lines := b.megabytes * 1e6 / perLine
	printing := func(lines int) string {
		return fmt.Sprintf("yes $(printf %%0%dd 0) | head -c %d", perLine-1, lines*perLine)
	}

	// The tool keeps the end of the output, and so the count that dd makes of it.
	printed, err := b.growth(ctx, origin, bashStep("echo $((6*7))th", "42th"),
		bashStep(printing(2*lines)+" | dd bs=64k", fmt.Sprintf(`\n%d bytes (`, 2*lines*perLine)))
	if err != nil {
		return nil, err
	}
	read, err := b.growth(ctx, origin, bashStep(printing(lines)+" > huge", "exit code 0"),
		step{"read", fmt.Sprintf(`{"path":"huge","limit":%d}`, shown), fmt.Sprintf("(%d more lines", lines-shown)})
	return []line{
		under(20*mebibyte, fmt.Sprintf("A command prints %d MB: growth of host memory", 2*b.megabytes), printed),
		under(20*mebibyte, fmt.Sprintf("`read` on a file of %d MB: growth of host memory", b.megabytes), read),
	}, err
}

// growth returns how far a new host's memory has been above where the first step left it.
func (b *bench) growth(ctx context.Context, origin string, first, second step) (size, error) {
	reached, sampled := make(chan struct{}), make(chan struct{})
	m := &model{steps: []step{first, second}, proved: func(step int) {
		if step == 0 {
			close(reached)
			<-sampled
		}
	}}
	url, stop := m.serve()
	defer stop()
	h, err := b.startHost(ctx, b.scratch(), url)
	if err != nil {
		return 0, err
	}
	defer h.stop()
	session, err := h.Create(ctx, lode.Spec{Source: lode.Source{URL: origin, Branch: "main"}})
	if err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- finish(ctx, session) }()
	select {
	case <-reached:
	case err := <-done:
		return 0, cmp.Or(m.check(1), err)
	}
	before, _, errBefore := h.memory()
	close(sampled)
	err = <-done
	_, peak, errAfter := h.memory()
	return peak - before, cmp.Or(m.check(1), err, errBefore, errAfter)
}
