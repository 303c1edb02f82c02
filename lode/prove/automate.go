package prove

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/tool/lean/live"
)

const (
	// quickSearch is the time for each sorry in a first round, so that easy goals do not wait for hard ones.
	quickSearch = 3 * time.Second
	// batchTime is how long found proofs may wait for others, to be judged together. They wait
	// longer where the judge is slow, or it would take most of the run.
	batchTime = 20 * time.Second
)

// automate runs the search on every goal, and writes what it finds.
func (p *prover) automate(ctx context.Context) error {
	wanted := slices.DeleteFunc(p.goals(), func(g *goal) bool { return !g.isWanted() })
	if len(wanted) == 0 {
		return nil
	}
	if err := p.addBench(ctx); err != nil {
		return err
	}
	rounds := []time.Duration{p.opts.Search}
	if p.opts.Search > 2*quickSearch && (len(wanted) > 1 || len(wanted[0].sorries) > 1) {
		rounds = []time.Duration{quickSearch, p.opts.Search - quickSearch}
	}
	for _, limit := range rounds {
		for _, f := range p.files {
			if err := p.automateFile(ctx, f, f.goals, limit); err != nil {
				return err
			}
		}
	}
	return nil
}

// automateFile also writes what has been found if ctx ends.
func (p *prover) automateFile(ctx context.Context, f *file, goals []*goal, limit time.Duration) error {
	var oldest time.Time // of the proofs that wait
	for _, g := range goals {
		if ctx.Err() != nil || !g.isWanted() || g.restsOn != nil {
			continue
		}
		if !oldest.IsZero() && time.Since(oldest)+limit > max(batchTime, 2*p.judging) {
			if err := p.landFound(ctx, f); err != nil {
				return err
			}
			oldest = time.Time{}
		}
		if err := p.search(ctx, g, limit); err != nil {
			return err
		}
		if len(g.found) > 0 && oldest.IsZero() {
			oldest = time.Now()
		}
	}
	if err := p.landFound(ctx, f); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// waiting returns the goals whose proofs are yet to be judged.
func (f *file) waiting() []*goal {
	return slices.DeleteFunc(slices.Clone(f.goals), func(g *goal) bool { return len(g.found) == 0 || g.restsOn != nil })
}

func foundFor(goals []*goal) (es edits) {
	for _, g := range goals {
		es = append(es, g.found...)
	}
	return es.sorted()
}

// search tries each of a goal's sorries. What goes wrong in Lean is the goal's reason, and no error.
func (p *prover) search(ctx context.Context, g *goal, limit time.Duration) error {
	b, f := p.benches[0], g.file
	if err := b.reset(slices.DeleteFunc(slices.Clone(p.files), func(other *file) bool { return other == f })); err != nil {
		return err
	}
	for _, at := range slices.Clone(g.sorries) {
		// Later proofs may cite the earlier ones, and are laid out around them.
		earlier := foundFor(f.waiting())
		text := earlier.apply(f.text)
		if err := b.put(f, text); err != nil {
			return err
		}
		if !g.vetted && g.isWanted() {
			p.tell(Step{Kind: Checking, File: f.shown})
			p.vet(ctx, g, text, earlier)
		}
		if !g.isWanted() || ctx.Err() != nil {
			break
		}
		p.tell(Step{Kind: Searching, File: f.shown, Goal: g.describe()})
		began, shifted := time.Now(), earlier.shift(at)
		result, err := p.opts.auto(b.server, ctx, live.AutoRequest{At: live.At{Path: b.path(f), Position: live.PositionOf(text, shifted)}, Limit: limit})
		g.took += time.Since(began)
		switch {
		case ctx.Err() != nil:
			g.Reason = "the search was interrupted"
		case err != nil:
			g.Reason = "automation failed: " + b.explain(err.Error())
		case result.Outcome == live.AutoRefuted:
			g.Status, g.Counterexample, g.found = Refuted, result.Counterexample, nil
			g.Reason = fmt.Sprintf("what the sorry on line %d stands for is false", lineOf(f.text, at))
			p.tell(Step{Kind: Settled, File: f.shown, Goal: g.describe()})
		case result.Outcome == live.AutoProved:
			start, _ := live.OffsetOf(text, result.Range.Start) // Lean had this very text
			g.found = append(g.found, edit{span{at - max(shifted-start, 0), at + sorryLength}, result.Script}).sorted()
		default:
			g.Reason = "automation found no proof"
		}
	}
	return nil
}

// vet gives up a goal that filling its sorries with proofs could not close.
func (p *prover) vet(ctx context.Context, g *goal, text string, earlier edits) {
	b := p.benches[0]
	verdict, err := b.server.Sync(ctx, b.path(g.file), live.Error)
	if err != nil {
		if ctx.Err() == nil {
			g.file.giveUp("its file could not be checked: " + b.explain(err.Error()))
		}
		return
	}
	first, last := lineOf(text, earlier.shift(g.extent.start)), lineOf(text, earlier.shift(g.extent.end))
	for _, d := range verdict.Diagnostics {
		if line := d.Range.Start.Line + 1; verdict.ImportsFailed() {
			g.file.giveUp("its file's imports do not build: " + b.explain(d.Message))
			return
		} else if first <= line && line <= last {
			g.giveUp("it has an error: " + b.explain(d.Message))
			return
		}
	}
	for _, at := range g.sorries {
		if g.kind == "theorem" || g.kind == "lemma" {
			break
		}
		// Any value of the right type would satisfy Lean, and none would be what the author meant.
		at := live.At{Path: b.path(g.file), Position: live.PositionOf(text, earlier.shift(at))}
		if result, err := b.server.RunAt(ctx, at, live.Probe{Text: "refine Classical.byContradiction ?_"}); ctx.Err() != nil {
			return
		} else if err != nil {
			g.giveUp("it could not be checked: " + b.explain(err.Error()))
			return
		} else if !result.Success {
			g.giveUp("a sorry in it stands for a value, and not for a proof")
			return
		}
	}
	if g.vetted = true; !g.file.warm { // the first search compiles and loads the searcher, which is no part of a goal's time
		at := live.At{Path: b.path(g.file), Position: live.PositionOf(text, earlier.shift(g.sorries[0]))}
		observed := live.WithObserver(ctx, func(n live.Notice) {
			if n.Kind == live.NoticeCompiling {
				p.tell(Step{Kind: Compiling, File: g.file.shown})
			}
		})
		_, _ = p.opts.auto(b.server, observed, live.AutoRequest{At: at, Limit: time.Nanosecond})
		g.file.warm = true
	}
}

// explain puts what Lean said on one short line, without the copy's own path.
func (b *bench) explain(message string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(strings.ReplaceAll(message, b.ws.Root+"/", "")), " "))
}
