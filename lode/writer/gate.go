package writer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/commitcheck"
	"github.com/lode-agent/lode/tool/ledger"
	"github.com/lode-agent/lode/tool/workspace"
)

// A gate judges what one session would publish, and what it leaves when it stops.
type gate struct {
	settings *Settings
	env      *lode.Env
	files    candidates
	lun      *lunSession
	command  checkCommand
	jobRan   atomic.Bool // when the latest candidate was taken

	mu           sync.Mutex // held while work is judged, since the copies share a directory
	last         judgement
	goodBase     string             // the latest base that is known to pass the check
	freshPass    string             // the latest tree that passed the command in a fresh copy
	checkedTree  string             // in place, the latest tree on which a call of check passed
	refused      []ledger.Violation // what the model was last told of
	approvedTree string             // whose code the user has allowed to run
	previewing   bool               // a candidate that the checkout does not have
	passing      string             // the summary of the candidate that is being pushed
}

// candidates are the files that a gate judges: a checkout's, or the user's own.
type candidates interface {
	Mirror() *repo.Mirror
	Pending(context.Context) (repo.Candidate, error)
	Copy(ctx context.Context, dir, scratch, base, tree string) (*repo.Workspace, error)
}

// A judgement spares a candidate a second check, as between an approval and its publish.
type judgement struct {
	of    step
	level ledger.Level
	goals []string
	// own is the ledger of the candidate alone. Whole, if set, adds the session's earlier publishes.
	own, whole *ledger.Ledger
}

// equipGate gives a session its publish tool, behind the gate.
func (s *Settings) equipGate(ctx context.Context, session *lunSession, a *access, kit *lode.Kit) error {
	g := &gate{settings: s, env: session.env, lun: session, command: a.Command}
	kit.Gate, kit.Hooks = g.admit, lode.Hooks{Run: g.run, Review: g.review, Tool: g.watch, ReportsWrites: true}
	j := &judge{env: g.env, verify: g.verify, remark: g.remark, record: func(v *Verification) error {
		return updateAccess(g.env, func(a *access) { a.Verification = v })
	}}
	if g.inPlace() {
		g.equipInPlace(kit, j)
		return nil
	}
	g.files, kit.Tools = g.env.Checkout, append(kit.Tools, workspace.PublishThen(g.env.Checkout, g.published))
	if g.command != "" {
		g.env.Checkout.Preview(g.preview)
	}
	if a.Verify.wanted() || g.command == "" { // a Lean session may yet be given goals
		g.verifyWhenWanted(&kit.Hooks, j)
	}
	return g.adoptFirstTree(ctx, a.FirstTree)
}

// verifyWhenWanted has j judge those runs of which the session asks anything.
func (g *gate) verifyWhenWanted(hooks *lode.Hooks, j *judge) {
	hooks.Run = func(ctx context.Context, next func(context.Context) error) error {
		if !g.want().wanted() {
			return g.run(ctx, next)
		}
		return j.run(ctx, func(ctx context.Context) error { return g.run(ctx, next) })
	}
	hooks.Finish = func(ctx context.Context) (string, error) {
		if !g.want().wanted() {
			return "", nil
		}
		return g.finishOnceApproved(ctx, j)
	}
}

// remark is the ledger of the verification that has just passed, if that made one.
func (g *gate) remark() string {
	if !g.want().Check && !g.inPlace() {
		return ""
	}
	return g.state().latest().String()
}

// want is read each time, since the goals can change between runs, and the level with them.
func (g *gate) want() Verify { return g.lun.access().Verify }

func (g *gate) state() gateState { return g.lun.access().Gate }

// update holds the session's lock, so change must not call state or want.
func (g *gate) update(change func(*gateState)) error {
	return updateAccess(g.env, func(a *access) { change(&a.Gate) })
}

// watch takes in what a person approves, and learns from each check that passes.
func (g *gate) watch(ctx context.Context, call provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
	if call.Name == "publish" {
		g.noteJobs()
	}
	if call.Name == "publish" && lode.Approved(ctx) {
		if err := g.takeApproval(ctx); err != nil {
			return lode.ToolResult{}, err
		}
	}
	result := next(ctx)
	if (call.Name == "check" || call.Name == "publish") && lode.Approved(ctx) {
		g.noteApproval(ctx)
	}
	if call.Name == "check" && g.command != "" && !result.IsError {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.inPlace() {
			g.notePass(ctx)
		} else {
			g.goodBase = g.env.Checkout.State().LocalBase
		}
	}
	return result, nil
}

// admit is the session's [repo.Gate].
func (g *gate) admit(ctx context.Context, c repo.Candidate) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	l, err := g.attempt(ctx, c)
	if err != nil {
		return err
	}
	if g.refused = l.Violations; !l.Passed() {
		return refusal(l, c)
	}
	g.passing = l.String()
	return g.update(func(s *gateState) {
		if s.Pushing = true; !g.inPlace() { // where each candidate has the earlier ones in it
			s.Passed = append(s.Passed, step{c.Base, c.Tree})
		}
	})
}

// attempt judges a candidate for a push, shows the result in the status, and
// returns its ledger with the grants applied. The caller holds g.mu.
func (g *gate) attempt(ctx context.Context, c repo.Candidate) (*ledger.Ledger, error) {
	j, want := g.last, g.want()
	if j.of != (step{c.Base, c.Tree}) || j.level != want.level() || !slices.Equal(j.goals, want.Prove) {
		var err error
		if j, err = g.judge(ctx, c); err != nil {
			return nil, fmt.Errorf("the work could not be checked, so nothing was pushed: %w", err)
		}
	}
	// A check can fail by chance, so that is not remembered.
	if g.last = j; slices.ContainsFunc(j.own.Violations, breaks(ledger.RuleBuilds)) {
		g.last = judgement{}
	}
	own := g.granted(j.own)
	own.Violations = slices.DeleteFunc(own.Violations, breaks(ledger.RuleGoal)) // a part of the work may land
	shown := *own
	if j.whole != nil && own.Passed() {
		shown = *j.whole
		shown.Granted = own.Granted
	}
	return own, g.update(func(s *gateState) { s.note(&shown) })
}

// judge applies every rule to a candidate. Its files come first: they cost no build.
func (g *gate) judge(ctx context.Context, c repo.Candidate) (j judgement, err error) {
	files, err := commitcheck.Check(ctx, g.files.Mirror(), c)
	if err != nil {
		return j, err
	}
	want := g.want()
	files = append(commitcheck.Protected(want.Protect, c.Changes), files...)
	unchecked := &ledger.Ledger{Level: want.level(), Violations: files}
	if left := g.granted(unchecked); !left.Passed() && !g.mayOffer(left.Violations) {
		return judgement{own: unchecked}, nil
	}
	j.level, j.goals = want.level(), want.Prove
	if j.own, j.whole, err = g.check(ctx, c); err != nil {
		return j, err
	}
	j.of, j.own.Violations = step{c.Base, c.Tree}, append(files, j.own.Violations...)
	return j, nil
}

func breaks(rule ledger.Rule) func(ledger.Violation) bool {
	return func(v ledger.Violation) bool { return v.Rule == rule }
}

// refusal tells the model why a candidate may not land. It is nil if it may.
func refusal(l *ledger.Ledger, c repo.Candidate) error {
	if l.Passed() {
		return nil
	}
	text := "refused, and nothing was pushed.\n"
	if c.Merged {
		text += "The branch had moved. Your working tree is now merged with it, and the merged work is what fails. Read a file again before you edit it.\n"
	}
	text += l.Refusal()
	text += "\nRepair or undo these, and publish again."
	if slices.ContainsFunc(l.Violations, func(v ledger.Violation) bool { return !v.Needs.IsZero() }) {
		text += " You cannot allow them yourself: if the task needs one, say so and stop."
	}
	if summary := l.String(); summary != "" {
		text += "\nThe ledger of this attempt: " + summary
	}
	return errors.New(text)
}
