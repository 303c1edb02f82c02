package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// These names stand, in [Spec.Approve], for every tool that has an effect.
const (
	EffectCode    = approval.EffectCode
	EffectWrite   = approval.EffectWrite
	EffectNetwork = approval.EffectNetwork
	EffectPublish = approval.EffectPublish
)

// checkApprovals refuses a later request that names other approvals. Were it
// ignored, its sender would count on questions that never come.
func checkApprovals(m *state.Meta, f Fields) error {
	var names []string
	if err := f.Decode("approve", &names); err != nil || !Allow(names...).Within(Allow(m.Approve...)) {
		return invalidf("approve is fixed when a session is created; narrow its tools, or start another")
	}
	return nil
}

// A Review is what a hook has to say of a call before anyone is asked about it.
type Review struct {
	// Text is shown to the user, beside the call's arguments.
	Text string
	// Ask has the user asked even if the session does not list the tool for approval.
	Ask bool
	// Tree, for a publish, is that of the [repo.Candidate] which the hook has judged.
	// Fields are its findings. Both go to the [Proposal].
	Tree   string
	Fields Fields
}

type approvedKey struct{}

// Approved reports whether the user has said yes to the call that ctx belongs to.
func Approved(ctx context.Context) bool {
	yes, _ := ctx.Value(approvedKey{}).(bool)
	return yes
}

// approval returns neither a question nor an error if the call may go on to the hooks.
// The verdict is a yes if that is because the user said so, of the files as they now are.
func (d *dispatcher) approval(ctx context.Context, call provider.Call, prepared *tool.Call) (_ approval.Verdict, q *state.Question, err error) {
	const maxVoided = 3 // or a hook that always says yes could be asked for ever
	v := d.verdict
	if v != nil && v.Call != call.ID {
		v = nil
	}
	for range maxVoided {
		if v == nil || v.Void {
			if v, q, err = d.ask(ctx, call, prepared, v != nil); v == nil {
				return approval.Verdict{}, q, err
			}
		}
		if !v.Yes {
			return *v, nil, v.Refusal("this call")
		} else if stale, err := d.session.isStale(ctx, v.Tree()); !stale {
			return *v, nil, err
		} else if err := d.session.record(v.Asked.Voided(), false); err != nil {
			return *v, nil, err
		}
		v = &approval.Verdict{Void: true}
	}
	return *v, nil, fmt.Errorf("%w, %d times: stop the job that writes them", repo.ErrUnexpectedTree, maxVoided)
}

// ask returns a hook's answer, or the question for the user, or neither if the call needs
// no approval. Again means that an earlier question is void, so that there must be another.
func (d *dispatcher) ask(ctx context.Context, call provider.Call, prepared *tool.Call, again bool) (v *approval.Verdict, q *state.Question, err error) {
	listed := again || (d.approvals.Covers(call.Name) || d.asksFirst(prepared.Tool())) && !prepared.FollowsUp()
	var offer approval.Offer
	if listed && !d.hostApprovals.Covers(call.Name) {
		offer = approval.Offer{Line: prepared.CommandLine(), Edits: prepared.Tool().OnlyEdits()}
		if offer != (approval.Offer{}) && approval.Granted(d.session.grants(ctx), call.Name, offer) {
			listed, offer = false, approval.Offer{}
		}
	}
	review := Review{Ask: listed}
	if !d.direct && (listed || !prepared.Tool().IsReadOnly()) { // calls that run side by side cannot pause
		review, err = d.review(ctx, call, listed)
	}
	if err != nil || !review.Ask {
		return nil, nil, err
	}
	q = approval.AboutCall(call, review.Text, offer)
	q.Change = prepared.Preview(ctx)
	if err := d.bind(ctx, q, review); err != nil {
		return nil, nil, err
	}
	v, err = d.askInline(ctx, q)
	return v, q, err
}

// asksFirst reports whether [Change.AskFirst] holds a call of t back.
func (d *dispatcher) asksFirst(t Tool) bool {
	return !d.direct && !t.IsReadOnly() && !isOwnTool(t.Name()) && d.session.snapshot().AskFirst
}

// askInline puts q to the Approve hooks. It returns nil if none answers.
func (d *dispatcher) askInline(ctx context.Context, q *state.Question) (v *approval.Verdict, err error) {
	for _, hooks := range d.hooks {
		var answer string
		if hooks.Approve != nil {
			err = d.session.catchPanic(func() (err error) {
				answer, err = hooks.Approve(ctx, Question(*q.Clone()))
				return err
			})
		}
		if err != nil {
			return nil, err
		} else if answer == "" {
			continue
		}
		err = d.session.update(func(t *transaction) error {
			v, err = d.session.decide(ctx, t, q, answer)
			t.Add(q.Answered(answer))
			return err
		})
		if err != nil {
			return nil, hookFault{fmt.Errorf("the Approve hook's answer: %w", err)}
		}
		return v, nil
	}
	return nil, nil
}

// answeringInline lets the Approve hooks answer a Finish hook's [AskApproval].
func (d *dispatcher) answeringInline(finish func(context.Context) (string, error)) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		feedback, err := finish(ctx)
		asked, ok := errors.AsType[*state.Pause](err)
		if !ok {
			return feedback, err
		}
		if v, err := d.askInline(ctx, asked.Question); v == nil {
			return "", cmp.Or(err, error(asked))
		} else if !v.Yes {
			return "", v.Refusal("what was needed to finish")
		}
		return finish(context.WithValue(ctx, approvedKey{}, true))
	}
}

// AskApproval returns the error with which [Hooks.Finish] asks the user before it
// does what name stands for. After a yes the hook is called again, and
// [Approved] is true. After a no the run fails.
func AskApproval(name, review string) error {
	return &state.Pause{Question: approval.AboutCall(provider.Call{ID: "finish_" + state.NewID(), Name: name, Arguments: "{}"}, review, approval.Offer{})}
}

// review gathers what the hooks say of a call.
func (d *dispatcher) review(ctx context.Context, call provider.Call, listed bool) (Review, error) {
	all := Review{Ask: listed}
	for _, hooks := range d.hooks {
		if hooks.Review == nil {
			continue
		}
		if err := d.session.catchPanic(func() error {
			one, err := hooks.Review(ctx, call, listed)
			all.Text, all.Ask = strings.TrimSpace(all.Text+"\n\n"+one.Text), all.Ask || one.Ask
			all.Tree = cmp.Or(all.Tree, one.Tree) // if two differ, the first is stale
			for name, value := range one.Fields {
				all.Fields = state.With(all.Fields, name, value, true)
			}
			return err
		}); err != nil {
			return Review{}, err
		}
	}
	return all, nil
}
