package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const edited = "It has been edited."

func editStep(n int) step {
	return step{"edit", fmt.Sprintf(`{"path":%q,"old":%q,"new":%q}`, fileName(n), lastLine(n), edited), "in " + fileName(n) + "."}
}

func bashStep(script, proof string) step {
	return step{"bash", fmt.Sprintf(`{"command":%q}`, script), proof}
}

func (b *bench) editingRun(ctx context.Context) ([]line, error) {
	steps := make([]step, b.steps)
	for n := range steps {
		steps[n] = editStep(n)
	}
	ours, fantasy, err := b.besideFantasy(ctx, steps)
	return []line{atMost(1, fmt.Sprintf("%d edits: CPU", b.steps), ours.CPU, "fantasy", fantasy.CPU)}, err
}

// mixedRun has six reads, three edits and a command in each ten steps.
func (b *bench) mixedRun(ctx context.Context) ([]line, error) {
	steps := reads(b.steps, b.steps, "path")
	for n := range steps {
		switch n % 10 {
		case 2, 5, 8:
			steps[n] = editStep(n)
		case 9:
			steps[n] = bashStep(fmt.Sprintf("grep -Hc %q %s", edited, fileName(n-1)), fileName(n-1)+":1")
		}
	}
	ours, fantasy, err := b.besideFantasy(ctx, steps)
	work := fmt.Sprintf("%d reads, edits and commands: ", b.steps)
	return []line{compare(work+"CPU", ours.CPU, "fantasy", fantasy.CPU), compare(work+"wall time", ours.Wall, "fantasy", fantasy.Wall)}, err
}

// besideFantasy has both make steps, of which the nth is about the nth file.
func (b *bench) besideFantasy(ctx context.Context, steps []step) (ours, fantasy cost, err error) {
	origin, err := b.repository(ctx, len(steps))
	if err != nil {
		return ours, fantasy, err
	}
	costs, err := alternate(2*b.rounds-1, func() (cost, error) {
		state := b.scratch()
		spent, err := b.converse(ctx, &model{steps: steps}, func(url string) (command, error) { return b.lodeRun(origin, state, url), nil })
		return spent, cmp.Or(err, checkEdits(checkoutIn(state), steps))
	}, func() (cost, error) {
		clone := b.scratch()
		spent, err := b.converse(ctx, &model{steps: steps}, func(url string) (command, error) {
			return command{args: []string{b.program("fantasy"), "-write", url}, env: b.environ(), dir: clone}, b.git(ctx, nil, "clone", origin, clone)
		})
		return spent, cmp.Or(err, checkEdits(clone, steps))
	})
	if err != nil {
		return ours, fantasy, err
	}
	return costs[0], costs[1], nil
}

func checkEdits(dir string, steps []step) error {
	for n, s := range steps {
		if text, err := os.ReadFile(filepath.Join(dir, fileName(n))); err != nil {
			return err
		} else if s.tool == "edit" && !bytes.Contains(text, []byte(edited)) {
			return fmt.Errorf("%s in %s was not edited", fileName(n), dir)
		}
	}
	return nil
}

// checkoutIn returns the working tree of the only session in a state directory.
func checkoutIn(state string) string {
	found, _ := filepath.Glob(filepath.Join(state, "sessions", "*", "checkout"))
	return cmp.Or(append(found, filepath.Join(state, "no-checkout"))...)
}

// stepTime returns the median time from one result to the next, in a new session.
func (b *bench) stepTime(ctx context.Context, origin, state string, steps []step) (cost, error) {
	proved := make(chan time.Time, len(steps))
	m := &model{steps: steps, proved: func(int) { proved <- time.Now() }}
	if _, err := b.converse(ctx, m, func(url string) (command, error) { return b.lodeRun(origin, state, url), nil }); err != nil {
		return cost{}, err
	}
	var gaps []cost
	for last := <-proved; len(proved) > 0; {
		next := <-proved
		gaps, last = append(gaps, cost{Wall: next.Sub(last)}), next
	}
	return cost{Wall: median(gaps, func(c cost) time.Duration { return c.Wall })}, nil
}

func (b *bench) writeBesideLargeFile(ctx context.Context) ([]line, error) {
	origin, err := b.repository(ctx, 1)
	if err != nil {
		return nil, err
	}
	megabytes := b.megabytes / 10
	beside := func(megabytes int) trial {
		steps := []step{bashStep(fmt.Sprintf("head -c %dMB /dev/urandom >large && sync large", megabytes), "exit code 0")}
		for n := range b.steps {
			steps = append(steps, step{"write", fmt.Sprintf(`{"path":"small","content":"%c"}`, 'a'+n%26), "Wrote 1 bytes"})
		}
		return func() (cost, error) { return b.stepTime(ctx, origin, b.scratch(), steps) }
	}
	costs, err := alternate(b.rounds, beside(megabytes), beside(0))
	if err != nil {
		return nil, err
	}
	return []line{atMost(1.5, fmt.Sprintf("A one-byte `write` beside a new file of %d MB", megabytes), costs[0].Wall, "without it", costs[1].Wall)}, nil
}

func (b *bench) commandInLargeTree(ctx context.Context) ([]line, error) {
	files := 5 * b.files
	origin, err := b.repositoryOf(ctx, files, func(n int) []byte { return []byte(lastLine(n)) })
	if err != nil {
		return nil, err
	}
	state, steps := b.scratch(), make([]step, 7*b.rounds+1)
	for n := range steps {
		steps[n] = bashStep("true", "exit code 0")
	}
	ours, err := b.stepTime(ctx, origin, state, steps)
	if err != nil {
		return nil, err
	}
	status, err := alternate(len(steps)-1, func() (cost, error) {
		spent, _, err := b.measure(ctx, command{args: []string{"git", "status"}, env: b.environ(), dir: checkoutIn(state)})
		return spent, err
	})
	if err != nil {
		return nil, err
	}
	return []line{atMost(1.5, fmt.Sprintf("`bash true` in %d files", files), ours.Wall, "`git status`", status[0].Wall)}, nil
}

func (b *bench) rebuilds(ctx context.Context) ([]line, error) {
	origin, err := b.repository(ctx, 1)
	if err != nil {
		return nil, err
	}
	var steps []step
	for range 5 {
		steps = append(steps, bashStep("head -c 10MB /dev/urandom >built", "exit code 0"))
	}
	steps = append(steps, bashStep("rm built", "exit code 0"), editStep(0), step{"publish", `{"message":"Edit a file"}`, "Published"})
	state := b.scratch()
	if _, err := b.stepTime(ctx, origin, state, steps); err != nil {
		return nil, err
	}
	var left size
	err = filepath.Walk(filepath.Dir(checkoutIn(state)), func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		} else if st, ok := info.Sys().(*syscall.Stat_t); ok {
			left += size(st.Blocks * 512)
		}
		return nil
	})
	return []line{under(2*mebibyte, "Five rebuilds of a 10 MB file, its removal and a publish: the session's disk", left)}, err
}
