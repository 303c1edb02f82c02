package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/prove"
	"github.com/lode-agent/lode/lode/terminal"
)

// A proveView prints results on stdout, and what is going on on stderr.
type proveView struct {
	printer *terminal.Printer
	out     io.Writer
	opts    prove.Options
	json    bool

	stop    func()   // erases the line of activity
	checked []string // the files that have been announced
}

func (v *proveView) step(s prove.Step) {
	v.stop()
	var activity string
	switch s.Kind {
	case prove.Checking:
		if activity = "checking " + s.File; !slices.Contains(v.checked, s.File) {
			v.checked = append(v.checked, s.File)
			v.printer.Notef("%s", activity)
		}
	case prove.Compiling:
		activity = "compiling the search"
		v.printer.Notef("compiling the search, which takes about a minute and is done once for each toolchain")
	case prove.Searching:
		activity = "searching for a proof of " + s.Goal.Name
	case prove.Judging:
		activity = "judging " + s.File
	case prove.Asking:
		activity = "proving " + s.Goal.Name
		v.printer.Notef("%s goes to %s, in %s", s.Goal.Name, v.opts.Model.Info().Name, counted(v.opts.Attempts, "attempt"))
	case prove.Calling:
		activity = fmt.Sprintf("proving %s: attempt %d calls %s", s.Goal.Name, s.Attempt, s.Tool)
	case prove.Settled:
		if v.json {
			v.printer.Notef("%s %s", s.Goal.Status, s.Goal.Name)
		} else {
			v.goal(s.Goal)
		}
		return
	}
	v.stop = v.printer.Working(activity)
}

func (v *proveView) goal(g prove.Goal) {
	fmt.Fprintf(v.out, "%-7s %s (%s:%d)", g.Status, g.Name, g.File, g.Line)
	switch g.Status {
	case prove.Proved:
		fmt.Fprintf(v.out, " by %s in %.1f s\n", g.By, g.Seconds)
		return
	case prove.Refuted:
		fmt.Fprintf(v.out, ": %s\n", g.Reason)
		fmt.Fprintf(v.out, "        counterexample: %s\n", g.Counterexample)
		return
	}
	fmt.Fprintf(v.out, ": %s\n", g.Reason)
	for _, piece := range g.Proof { // which may be nowhere else
		fmt.Fprintf(v.out, "        %s\n", strings.ReplaceAll(piece, "\n", "\n        "))
	}
}

func (v *proveView) finish(r *prove.Report) error {
	if v.json {
		encoder := json.NewEncoder(v.out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	}
	if len(r.Goals) == 0 {
		_, err := fmt.Fprintln(v.out, strings.TrimSpace("There is no sorry to close. "+r.Ledger.String()))
		return err
	}
	for _, g := range r.Goals {
		if g.Status == prove.Open {
			v.goal(g)
		}
	}
	cost := "no model call"
	if c := r.Cost; c.Tokens > 0 || c.Unreported > 0 {
		cost = counted(int(c.Tokens), "token")
		if v.opts.Model.Info().Price != nil {
			cost = terminal.Dollars(c.USD) + " for " + cost
		}
		if c.Unreported > 0 {
			cost += ", and " + counted(c.Unreported, "call") + " whose usage was not reported"
		}
	}
	_, err := fmt.Fprintf(v.out, "ledger: %s\n%d proved, %d refuted, %d open in %.1f s; cost: %s\n",
		r.Ledger.String(), r.Count(prove.Proved), r.Count(prove.Refuted), r.Count(prove.Open), r.Seconds, cost)
	return err
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
