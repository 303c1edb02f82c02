package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A race has harnesses read the same files, one a step.
type race struct {
	*bench
	files  int
	origin string
	clone  string  // for the peers, which are not charged for it
	sent   traffic // by lode, in its latest run
}

func (b *bench) newRace(ctx context.Context, files int) (r *race, err error) {
	r = &race{bench: b, files: files, clone: b.scratch()}
	if r.origin, err = b.repository(ctx, files); err != nil {
		return nil, err
	}
	return r, b.git(ctx, nil, "clone", r.origin, r.clone)
}

func (r *race) model() *model { return &model{steps: reads(r.files, r.files, "path")} }

func (r *race) lode(ctx context.Context) trial {
	return func() (cost, error) {
		m := r.model()
		spent, err := r.converse(ctx, m, func(url string) (command, error) { return r.lodeRun(r.origin, r.scratch(), url), nil })
		r.sent = m.traffic
		return spent, err
	}
}

func (r *race) fantasy(ctx context.Context) trial {
	return func() (cost, error) {
		return r.converse(ctx, r.model(), func(url string) (command, error) {
			return command{args: []string{r.program("fantasy"), url}, env: r.environ(), dir: r.clone}, nil
		})
	}
}

// sender repeats lode's latest run.
func (r *race) sender(ctx context.Context) trial {
	return func() (cost, error) {
		m, dir := r.model(), r.scratch()
		spent, err := r.converse(ctx, m, func(url string) (command, error) {
			sizes, err := json.Marshal(r.sent.sizes)
			return command{args: []string{r.program("sender"), url + "/chat/completions", "last", "sizes"}, env: r.environ(), dir: dir},
				cmp.Or(err, os.WriteFile(filepath.Join(dir, "last"), r.sent.last, 0o600), os.WriteFile(filepath.Join(dir, "sizes"), sizes, 0o600))
		})
		if err == nil && m.traffic.sum != r.sent.sum {
			err = errors.New("the sender's bytes are not lode's, so lode's requests did not each extend the one before")
		}
		return spent, err
	}
}

func (b *bench) shortRun(ctx context.Context) ([]line, error) {
	r, err := b.newRace(ctx, b.steps)
	if err != nil {
		return nil, err
	}
	costs, err := alternate(3*b.rounds, r.lode(ctx), r.fantasy(ctx), r.sender(ctx))
	if err != nil {
		return nil, err
	}
	ours, fantasy, sender := costs[0], costs[1], costs[2]
	work := fmt.Sprintf("%d steps: ", b.steps)
	lines := []line{
		atMost(0.5, work+"CPU", ours.CPU, "fantasy", fantasy.CPU),
		less(work+"wall time", ours.Wall, "fantasy", fantasy.Wall),
		less(work+"memory", ours.Peak, "fantasy", fantasy.Peak),
		compare(work+"CPU", ours.CPU, "sender", sender.CPU),
	}
	if b.npm == "" {
		return lines, nil
	}
	if costs, err = alternate(1, r.pi(ctx), r.opencode(ctx)); err != nil {
		return nil, err
	}
	for i, name := range []string{"pi", "opencode"} {
		lines = append(lines, compare(work+"CPU", ours.CPU, name, costs[i].CPU), compare(work+"memory", ours.Peak, name, costs[i].Peak))
	}
	return lines, nil
}

func (b *bench) longRun(ctx context.Context) ([]line, error) {
	r, err := b.newRace(ctx, b.longSteps)
	if err != nil {
		return nil, err
	}
	costs, err := alternate(b.rounds, r.lode(ctx), r.sender(ctx))
	if err != nil {
		return nil, err
	}
	return []line{atMost(1.5, fmt.Sprintf("%d steps: CPU", b.longSteps), costs[0].CPU, "sender", costs[1].CPU)}, nil
}
