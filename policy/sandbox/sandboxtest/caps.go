package sandboxtest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/lode-agent/lode/policy/sandbox"
)

var (
	memoryCap  = sandbox.Cap{Resource: sandbox.Memory, Limit: 32 << 20}
	processCap = sandbox.Cap{Resource: sandbox.Processes, Limit: 20}
	diskCap    = sandbox.Cap{Resource: sandbox.Disk, Limit: 4 << 20}
)

// caps lists what a back end with limits does. Each fails on [sandbox.None].
// No command takes more than a few times its cap, so a failure harms nothing.
func caps() []check {
	return []check{
		{"stops one large process", stops(memoryCap, `take 64`)},
		{"stops many small processes", stops(memoryCap, `for i in {1..8}; do take 8 & done; wait`)},
		{"stops orphans that take memory", stops(memoryCap, `for i in {1..4}; do (setsid bash -c 'take 16' &); done`)},
		{"stops a file in memory", stops(memoryCap, `perl -e '$name = "m"; open F, ">&=", syscall($ARGV[0], $name, 0); print F "x" x 65536 for 1..1024; select undef, undef, undef, $ENV{HOLD}' `+memfdCreate())},
		{"stops a loop that forks", stops(processCap, `for i in {1..35}; do (setsid sleep "$HOLD" &); done`)},
		{"stops one large file", stops(diskCap, `head -c 16M /dev/zero >big`)},
		{"stops many files", stops(diskCap, `for i in {1..8}; do head -c 1M /dev/zero >~/$i; done`)},
		{"stops empty files", stops(diskCap, `for i in {1..1500}; do : >$i; done`)},
		{"stops allocated files", stops(diskCap, `for i in {1..4}; do fallocate -l 3M $i; done`)},
		{"stops one allocation above the cap", stops(diskCap, `fallocate -l 16M big || exit`)},
		{"stops deleted files that are open", stops(diskCap, `for i in {1..8}; do exec {fd}>f; rm f; head -c 1M /dev/zero >&$fd; done`)},
		{"shares a cap within a session", sharesCap},
		{"lets a session that is over read and delete", recoversFromDiskCap},
	}
}

func memfdCreate() string {
	if runtime.GOARCH == "amd64" {
		return "319"
	}
	return "279"
}

// capped returns a box with small caps.
func (f *fixture) capped(c sandbox.Cap) *sandbox.Box {
	Need(f.t, "perl", "fallocate")
	switch c.Resource {
	case sandbox.Memory:
		f.opts.Limits.MemoryBytes = c.Limit
	case sandbox.Processes:
		f.opts.Limits.Processes = int(c.Limit)
	default:
		f.opts.Limits.DiskBytes = c.Limit
	}
	return f.box()
}

// greedy runs a script and then waits to be stopped. In it, take holds so many MiB.
func (f *fixture) greedy(ctx context.Context, box *sandbox.Box, script string) (stderr string, exit sandbox.Exit) {
	const functions = `take() { perl -e '$_ = "x"; $_ x= $ARGV[0] << 20; open F, ">up"; select undef, undef, undef, $ENV{HOLD}' "$1"; }; export -f take; `
	var out strings.Builder
	c := bash(functions + script + "\n" + `sleep "$HOLD"`)
	c.Env, c.Stderr = []string{fmt.Sprint("HOLD=", f.afterKill.Seconds()/2)}, &out
	exit, err := box.Run(ctx, c)
	if err != nil {
		f.t.Error(err)
	}
	return out.String(), exit
}

func stoppedBy(want sandbox.Cap, stderr string, exit sandbox.Exit) error {
	if exit.Cap != want || exit.Code == 0 || exit.TimedOut || !strings.HasSuffix(stderr, fmt.Sprintf("\nlode: %v\n", want.Err())) {
		return fmt.Errorf("got %+v and %q, want a stop for %+v", exit, stderr, want)
	}
	return nil
}

func stops(c sandbox.Cap, script string) func(*fixture) error {
	return func(f *fixture) error {
		stderr, exit := f.greedy(f.t.Context(), f.capped(c), script)
		if exit.Code != 137 && exit.Code != 153 { // not killed, even if it was told afterwards
			return fmt.Errorf("got %+v and %q, want the command killed", exit, stderr)
		}
		return stoppedBy(c, stderr, exit)
	}
}

// sharesCap runs two commands that each fit. The larger is stopped, though it is not the last to grow.
func sharesCap(f *fixture) error {
	box := f.capped(memoryCap)
	ctx, cancel := context.WithCancel(f.t.Context())
	var (
		small   sync.WaitGroup
		spared  sandbox.Exit
		sameOne = box.In(f.dir("state/mine/copy"), "")
	)
	small.Go(func() {
		if eventually(f.isUp) {
			_, spared = f.greedy(ctx, sameOne, `take 12`)
		}
	})
	stderr, exit := f.greedy(f.t.Context(), box, `take 24`)
	cancel()
	small.Wait()
	return errors.Join(stoppedBy(memoryCap, stderr, exit), expect("the smaller one's cap", spared.Cap, sandbox.Cap{}))
}

func recoversFromDiskCap(f *fixture) error {
	box := f.capped(diskCap)
	const fill = `for i in {1..50}; do head -c 200K /dev/zero >fill$RANDOM$i; done`
	stderr, first := f.greedy(f.t.Context(), box, fill)
	errs := []error{stoppedBy(diskCap, stderr, first)}
	_, read := f.greedy(f.t.Context(), box, `cat fill* | wc -c >count && sleep 0.05; exit`)
	stderr, again := f.greedy(f.t.Context(), box, fill)
	_, deleted := f.greedy(f.t.Context(), box, `rm fill*; exit`)
	_, wrote := f.greedy(f.t.Context(), box, `head -c 3M /dev/zero >new; exit`)
	return errors.Join(append(errs, stoppedBy(diskCap, stderr, again),
		expect("reading", read, sandbox.Exit{}), expect("deleting", deleted, sandbox.Exit{}), expect("writing after that", wrote, sandbox.Exit{}))...)
}
