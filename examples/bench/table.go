package main

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// A size is a number of bytes.
type size int64

const mebibyte size = 1 << 20

func (s size) String() string { return fmt.Sprintf("%.1f MiB", float64(s)/float64(mebibyte)) }

// A line is one comparison. One with no target is there for context.
type line struct {
	work, lode, peer string
	measured, target string
	met              bool
}

type quantity interface{ time.Duration | size }

func show[Q quantity](q Q) string {
	switch d, ok := any(q).(time.Duration); {
	case !ok:
		return fmt.Sprint(q)
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}

// compare sets lode's figure beside a peer's.
func compare[Q quantity](work string, ours Q, peer string, theirs Q) line {
	return line{work: work, lode: show(ours), peer: peer + ": " + show(theirs), measured: fmt.Sprintf("%.2f×", float64(ours)/float64(theirs))}
}

func atMost[Q quantity](ratio float64, work string, ours Q, peer string, theirs Q) line {
	l := compare(work, ours, peer, theirs)
	l.target, l.met = fmt.Sprintf("at most %g×", ratio), float64(ours) <= ratio*float64(theirs)
	return l
}

func less[Q quantity](work string, ours Q, peer string, theirs Q) line {
	l := compare(work, ours, peer, theirs)
	l.target, l.met = "under 1×", ours < theirs
	return l
}

func under(limit size, work string, ours size) line {
	return line{work: work, lode: show(ours), target: fmt.Sprintf("under %d MiB", limit/mebibyte), met: ours < limit}
}

const heading = "| Work | lode | Beside | Ratio | Target | Result |\n|---|--:|---|--:|---|---|\n"

func (l line) print(w io.Writer) {
	var result string
	if l.met {
		result = "met"
	} else if l.target != "" {
		result = "**MISSED**"
	}
	fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s |\n", l.work, l.lode, l.peer, l.measured, l.target, result)
}

// A trial measures something once.
type trial func() (cost, error)

// alternate runs the trials in turn, so that a change in the machine's load
// falls on all alike, and returns the median cost of each.
func alternate(rounds int, trials ...trial) ([]cost, error) {
	samples := make([][]cost, len(trials))
	for range rounds {
		for i, try := range trials {
			spent, err := try()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], spent)
		}
	}
	medians := make([]cost, len(trials))
	for i, costs := range samples {
		medians[i] = cost{
			Wall: median(costs, func(c cost) time.Duration { return c.Wall }),
			CPU:  median(costs, func(c cost) time.Duration { return c.CPU }),
			Peak: median(costs, func(c cost) size { return c.Peak }),
		}
	}
	return medians, nil
}

func median[Q quantity](costs []cost, of func(cost) Q) Q {
	values := make([]Q, len(costs))
	for i, c := range costs {
		values[i] = of(c)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
