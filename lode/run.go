package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A run gives the loop a session's model, tools and log, until the model
// finishes, asks the user, or is stopped.
type run struct {
	*loadedSession
	dispatcher *dispatcher
	loop       loop.Loop
	steps      int

	resumed *answered    // the call that the run goes on from
	asked   *state.Pause // ends the run
	heard   bool         // a message of the user's has reached the log since the last step

	// keepsBase means that the branch is not fetched first: it has just been
	// cloned, or the run goes on with work that an approval or a crash stopped.
	keepsBase bool
	// continues means that the run is undone with the last, which asked a question or was cut off.
	continues bool
	concluded bool // the model had finished when the last engine was lost, so it is not asked again
	compacts  bool // and does nothing else, unless a message comes meanwhile

	expected  Form
	reminders int // that an answer is owed
}

func (r *run) do(ctx context.Context) {
	ctx = tool.WithOrigin(ctx, tool.Origin{Session: r.id})
	if r.compacts && r.end(ctx, r.catchPanic(func() error { return r.compact(ctx) })) {
		return
	}
	r.compacts = false
	work := func() error { return r.within(ctx, r.dispatcher.hooks) }
	var err error
	if loop.Apart(func() { err = r.catchPanic(func() error { return r.prepare(ctx) }) }); err == nil {
		err = r.catchPanic(work)
	}
	for !r.end(ctx, err) { // a message came just as the model finished
		if err = r.startSnapshots(ctx, true); err == nil {
			err = r.catchPanic(work)
		}
	}
}

// prepare fixes the run's agent and tools, and brings its files up to date.
func (r *run) prepare(ctx context.Context) error {
	if err := r.equip(ctx); err != nil {
		return err
	}
	if err := r.startSnapshots(ctx, r.continues); err != nil {
		return err
	}
	if err := r.recoverPublication(ctx); err != nil {
		return err
	}
	return r.syncBranch(ctx)
}

// equip makes the run's dispatcher and loop.
func (r *run) equip(ctx context.Context) (err error) {
	if r.dispatcher, err = r.newDispatcher(ctx, taskTool(r)); err != nil {
		return err
	}
	r.expected = r.currentForm()
	if r.expected.schema != nil {
		if r.dispatcher.submit, err = tool.NewSet(r.submitTool(r.expected)); err != nil {
			return cmp.Or(r.expected.err, err)
		}
	}
	r.dispatcher.verdict = r.resumed.verdictOnOwnCall()
	r.loop = loop.Loop{
		Log: sessionLog{r.loadedSession}, Tools: modelCalls{r.dispatcher}, History: r.history, Definitions: &r.engine.definitions, Open: r.loop.Open,
		Model:        func(ctx context.Context) (provider.Model, error) { return r.model(ctx, true) },
		Instructions: r.instructions, Topics: r.topics(), BeforeStep: r.beforeStep, Finish: r.finish, Measured: r.noteContext,
	}
	return nil
}

// within runs the loop inside the hooks. It returns nil if the model has
// finished or asked a question.
func (r *run) within(ctx context.Context, hooks []Hooks) error {
	for i, h := range hooks {
		if h.Run != nil {
			return h.Run(ctx, func(ctx context.Context) error { return r.within(ctx, hooks[i+1:]) })
		}
	}
	done, err := r.resumeFinish(ctx)
	if err == nil && !done {
		err = r.loop.Run(ctx)
	}
	if errors.As(err, &r.asked) {
		return nil
	}
	return err
}

// resumeFinish judges the model's last reply, if the last run stopped short of that:
// a Finish hook asked for approval, or the engine was lost.
func (r *run) resumeFinish(ctx context.Context) (done bool, err error) {
	if from := r.resumed; from != nil && from.Batch == nil {
		if steered, err := r.listen(); err != nil || !steered && !from.verdict.Yes {
			return false, cmp.Or(err, from.verdict.Refusal("what was needed to finish"))
		}
		ctx = context.WithValue(ctx, approvedKey{}, from.verdict.Yes)
	} else if !r.concluded {
		return false, nil
	}
	r.resumed, r.concluded = nil, false
	r.mu.Lock()
	reply := r.LastReply
	r.mu.Unlock()
	return r.loop.Judge(ctx, reply)
}

// modelCalls are the tools as the session's own model has them.
type modelCalls struct{ *dispatcher }

func (d modelCalls) Call(ctx context.Context, b *loop.Batch, i int) error {
	call := b.Calls[i]
	if call.Name == submitName && d.submit != nil && !b.EndsCleanly(i) {
		b.Results[i] = new(loop.ResultOf(call, tool.Errorf("not taken: read the results of your other calls first, then submit the answer by itself")))
		return nil
	}
	out := d.call(ctx, call, func() error {
		err := d.recordStart(ctx, call.Name, state.Note{Started: call.ID})
		b.Started[i] = err == nil
		return err
	})
	if out.awaitsApproval() {
		return out.ask
	}
	b.Results[i] = new(loop.ResultOf(call, out.result))
	if out.final {
		b.Final = true
	}
	// The last result is stored with the entry that follows at once.
	if b.Started[i] && (i < len(b.Calls)-1 || d.session.engine.cfg.Roaming) {
		out.halt = cmp.Or(out.halt, d.recordWork(ctx, func(t *transaction) {
			t.Note(state.Note{Done: b.Results[i]})
		}))
	}
	return out.stop()
}

// takeStep counts a reply, of the session's model or of a sub-agent's.
func (r *run) takeStep() error {
	if r.steps++; r.steps > r.engine.cfg.Limits.Steps {
		return fmt.Errorf("%w: the run reached its limit of %d step(s)", ErrOutOfFuel, r.engine.cfg.Limits.Steps)
	}
	return nil
}

// beforeStep moves the messages that arrived during the last step into the log.
func (r *run) beforeStep(ctx context.Context) (steered bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := cmp.Or(r.takeStep(), context.Cause(ctx)); err != nil {
		return false, err
	}
	err = r.deliver()
	steered, r.heard = r.heard, false
	return steered, err
}

// deliver moves the queued messages into the log. A run that goes on for their sake
// does so at once, or they could be withdrawn meanwhile. The caller holds r.mu.
func (r *run) deliver() error {
	if len(r.Queue) == 0 {
		return nil
	}
	t := r.begin()
	t.Deliver()
	r.heard = true
	return r.commit(t)
}

// finish is done if neither the user nor a hook has more to say.
func (r *run) finish(ctx context.Context, reply string) (done bool, feedback string, err error) {
	judges := []func(context.Context) (string, error){func(ctx context.Context) (string, error) { return r.demandAnswer(ctx, reply) }}
	for _, hooks := range r.dispatcher.hooks {
		if hooks.Finish != nil {
			judges = append(judges, r.dispatcher.answeringInline(r.dispatcher.asPartOfRun(hooks)))
		}
	}
	for _, judge := range judges {
		if steered, err := r.listen(); err != nil {
			return false, "", err
		} else if steered {
			break
		}
		if feedback, err = judge(ctx); err != nil {
			return false, "", err
		} else if feedback != "" {
			break
		}
	}
	if feedback == "" {
		if steered, err := r.listen(); err != nil || !steered {
			return err == nil, "", err
		}
	}
	return false, feedback, r.setAnswer(nil) // the work goes on, so any answer is out of date
}

// listen delivers any messages, and reports whether the model has yet to answer one.
func (r *run) listen() (steered bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err = r.deliver()
	return r.heard, err
}
