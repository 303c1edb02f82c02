// Package prove closes the sorries of a Lean project, in place.
//
// [Run] works on a private copy. It tries automation on each goal, and gives
// what is left to a model, if there is one. A proof is written to the project
// only once [lean.Judge] has accepted it, and every other byte stays as it was.
// The project need not be in a git repository, and can be a single file.
package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/attempt"
	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/lode/internal/leanstate"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/ledger"
)

// Defaults and bounds of [Options].
const (
	DefaultSearch = 30 * time.Second
	MaxAttempts   = 16
)

// Options say what [Run] proves, and how. StateDir and Sandbox are required.
type Options struct {
	// Dir is in the project, and paths are from there. Empty means the working directory.
	Dir string
	// Targets are Lean files, directories, and names of declarations. None means
	// the whole project. A name may leave out its namespace, and * in it stands for
	// any text. A file stands for all its goals, unless one of the names is declared in it.
	Targets []string

	// StateDir is lode's state directory, which holds the copies and the caches.
	StateDir string
	// Sandbox runs Lake and Lean.
	Sandbox *sandbox.Runner
	// PackageCache has built dependencies, as in [lean.Options].
	PackageCache string
	// Timeout bounds one build. Zero means 30 minutes.
	Timeout time.Duration

	// Search is the time that automation has for each sorry. Starting Lean,
	// building and judging do not count. Zero means [DefaultSearch].
	Search time.Duration

	// Model gets the goals that automation leaves. With nil they stay open.
	Model provider.Model
	// Attempts is how many sessions work on a goal at once. Zero means one.
	Attempts int
	// Budget bounds the sum of all attempts at all goals. See [attempt.New].
	Budget lode.Budget
	// Steps bounds the replies in one attempt, as in [lode.Limits].
	Steps int

	// Progress is told of each step as it begins, one call at a time.
	Progress func(Step)
	// Logger receives diagnostics. Nil discards them.
	Logger *slog.Logger

	// auto is [live.Server.Auto], but in tests: compiling the search takes half a minute.
	auto func(*live.Server, context.Context, live.AutoRequest) (live.AutoResult, error)
	// grace is what the judge still gets after an interruption: a minute, but in tests.
	grace time.Duration
}

// Run proves what it can. It returns a report, and with it any error that ended
// the work early. The report is nil only if the work could not begin.
//
// If ctx ends, the proofs that have been found get up to a minute more to be
// judged and written, and the error is ctx's cause.
func Run(ctx context.Context, opts Options) (_ *Report, err error) {
	began := time.Now()
	if err := opts.complete(); err != nil {
		return nil, err
	}
	runner, err := attempt.New(opts.Budget)
	if err != nil {
		return nil, err
	}
	state, err := leanstate.Open(opts.StateDir)
	if err != nil {
		return nil, fmt.Errorf("open the state directory: %w", err)
	}
	defer func() { err = errors.Join(err, state.Close()) }()
	opts.Sandbox = opts.Sandbox.Hiding(state.Root)

	p := &prover{opts: opts, state: state, runner: runner, ledger: ledger.Ledger{Level: ledger.Strict}}
	if err := p.open(ctx); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer p.closeBenches()
	if err = p.automate(ctx); err == nil && opts.Model != nil {
		err = p.askModel(ctx)
	}
	return p.report(time.Since(began)), cmp.Or(context.Cause(ctx), err)
}

func (o *Options) complete() error {
	switch {
	case o.StateDir == "" || o.Sandbox == nil:
		return errors.New("proving needs Options.StateDir and Options.Sandbox")
	case o.Search < 0 || o.Timeout < 0:
		return errors.New("a time limit cannot be negative")
	case o.Attempts < 0 || o.Attempts > MaxAttempts:
		return fmt.Errorf("there can be 1 to %d attempts at once, and not %d", MaxAttempts, o.Attempts)
	case o.Model != nil && o.Budget.USD > 0 && o.Model.Info().Price == nil:
		return budget.Unpriced(o.Model.Info().Name)
	}
	o.Search, o.Timeout, o.Attempts = cmp.Or(o.Search, DefaultSearch), cmp.Or(o.Timeout, 30*time.Minute), cmp.Or(o.Attempts, 1)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.grace = cmp.Or(o.grace, time.Minute)
	if o.auto == nil {
		o.auto = (*live.Server).Auto
	}
	return nil
}

// A prover is one call of [Run].
type prover struct {
	opts   Options
	state  *leanstate.Dir
	runner *attempt.Runner

	project project
	files   []*file // those with goals, each after those that it imports
	history *history
	// tree is the project with all that has been written to it.
	tree    string
	ledger  ledger.Ledger
	benches []*bench // the first is also automation's
	// judging is how long the judge took over automation's latest proofs.
	judging time.Duration

	progress sync.Mutex
}

// open finds the goals, and takes the copy of the project that the work starts from.
func (p *prover) open(ctx context.Context) (err error) {
	targets, err := readTargets(p.opts.Dir, p.opts.Targets)
	if err != nil {
		return err
	}
	if p.project, err = targets.project(); err != nil {
		return err
	}
	if p.history, err = newHistory(filepath.Join(p.state.Temp, "history"), p.project); err != nil {
		return err
	}
	entries, err := p.project.read(ctx, p.history, targets, p.state.Root)
	if err != nil {
		return err
	}
	if p.files, p.ledger.Notes, err = targets.choose(entries); err != nil {
		return err
	} else if !slices.ContainsFunc(p.goals(), (*goal).isWanted) {
		return nil
	}
	if _, err := p.opts.Sandbox.LookPath("lake"); err != nil {
		return errors.New("lake is not on the PATH: install Lean with elan (https://lean-lang.org/install), and add its bin directory to the PATH")
	}
	p.tree, err = p.history.commit(ctx, "", entries...)
	return err
}

func (p *prover) goals() (all []*goal) {
	for _, f := range p.files {
		all = append(all, f.goals...)
	}
	return all
}

func (p *prover) leanOptions() lean.Options {
	return lean.Options{
		Timeout: p.opts.Timeout, PackageCache: p.opts.PackageCache, Cache: p.state.Packages(), Sandbox: p.opts.Sandbox,
		Seed: p.project.dir, // which no command of this run can write to
	}
}

func (p *prover) tell(step Step) {
	p.progress.Lock()
	defer p.progress.Unlock()
	if p.opts.Progress != nil {
		p.opts.Progress(step)
	}
}

func (p *prover) report(took time.Duration) *Report {
	r := &Report{Goals: []Goal{}, Ledger: p.ledger, Cost: p.runner.Cost(), Seconds: seconds(took)}
	for _, g := range p.goals() {
		r.Goals = append(r.Goals, g.describe())
		if !p.ledger.Compared { // nothing was judged, so the text has the last word
			r.Ledger.Open = append(r.Ledger.Open, ledger.Entry{Name: g.Name, File: g.file.name, Line: g.describe().Line})
		}
	}
	r.Ledger.Notes = slices.Compact(slices.Sorted(slices.Values(r.Ledger.Notes)))
	return r
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*100) / 100 }
