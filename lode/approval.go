package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/shell"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// EventApproval records the user's answer about a call or a host, as its detail.
const EventApproval EventKind = "approval"

// These names stand, in [Spec.Approve], for every tool that has an effect.
const (
	EffectCode    = "effect:code"
	EffectWrite   = "effect:write"
	EffectNetwork = "effect:network"
	EffectPublish = "effect:publish"
)

var effectNames = map[string]tool.Effects{
	EffectCode: tool.RunsCode, EffectWrite: tool.WritesFiles, EffectNetwork: tool.UsesNetwork, EffectPublish: tool.Publishes,
}

// approvals say which calls wait for the user.
type approvals struct {
	tools   []string
	effects tool.Effects
}

// approvalsOf extends a list to the main effect of each tool in it, so that no
// other tool can do the same thing unasked.
func approvalsOf(list []string, tools []Tool) approvals {
	a := approvals{tools: list}
	for _, name := range list {
		a.effects |= effectNames[name]
		if i := slices.IndexFunc(tools, named(name)); i >= 0 {
			has := tools[i].Effects()
			a.effects |= cmp.Or(has&tool.Publishes, has&tool.RunsCode, has&tool.WritesFiles)
		}
	}
	return a
}

func (a approvals) cover(t Tool) bool {
	return t.Effects()&a.effects != 0 || slices.Contains(a.tools, t.Name())
}

func checkApprove(list []string, known Allowlist) error {
	if len(list) > maxNames {
		return invalidf("approve has %d names, and the limit is %d", len(list), maxNames)
	}
	for _, name := range list {
		if effectNames[name] == 0 && !known.Allows(name) {
			return invalidf("there is no tool %.64q to approve; the tools are %v, and the effects %v",
				name, known, Allow(EffectCode, EffectWrite, EffectNetwork, EffectPublish))
		}
	}
	return nil
}

// checkApprovals refuses a later request that names other approvals. Were it
// ignored, its sender would count on questions that never come.
func (m *meta) checkApprovals(f Fields) error {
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
}

type approvedKey struct{}

// Approved reports whether the user has said yes to the call that ctx belongs to.
func Approved(ctx context.Context) bool {
	yes, _ := ctx.Value(approvedKey{}).(bool)
	return yes
}

// A verdict is the user's answer on one call. It lives only as long as the run
// that the answer starts, so no crash can make it count twice.
type verdict struct {
	call   string
	yes    bool
	reason string // for a no
}

// refusal is nil for a yes.
func (v verdict) refusal(what string) error {
	if v.yes {
		return nil
	}
	return errors.New(strings.TrimSuffix(fmt.Sprintf("the user declined %s: %s", what, v.reason), ": "))
}

// approval returns neither a question nor an error if the call may go on to the
// hooks, and reports whether that is because the user said so.
func (d *dispatcher) approval(ctx context.Context, call provider.Call, prepared *tool.Call) (yes bool, q *Question, err error) {
	if v := d.verdict; v != nil && v.call == call.ID {
		return v.yes, nil, v.refusal("this call")
	}
	listed, line := d.approvals.cover(prepared.Tool()) && !prepared.FollowsUp(), ""
	if listed && !d.hostApprovals.cover(prepared.Tool()) {
		line = prepared.CommandLine()
		listed = !d.session.grantsCover(ctx, call.Name, line)
	}
	review := Review{Ask: listed}
	if !d.direct && (listed || !prepared.Tool().IsReadOnly()) { // calls that run side by side cannot pause
		review, err = d.review(ctx, call, listed)
	}
	if err != nil || !review.Ask {
		return false, nil, err
	}
	q = approvalQuestion(call, review.Text)
	if listed {
		q.Always = shell.Suggest(line)
	}
	v, err := d.askInline(ctx, q)
	if v == nil {
		return false, q, err
	}
	return v.yes, nil, v.refusal("this call")
}

// askInline puts q to the Approve hooks. It returns nil if none answers.
func (d *dispatcher) askInline(ctx context.Context, q *Question) (v *verdict, err error) {
	for _, hooks := range d.hooks {
		var answer string
		if hooks.Approve != nil {
			err = d.session.catchPanic(func() (err error) {
				answer, err = hooks.Approve(ctx, *q.clone())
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
			t.add(event(EventApproval, answer))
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
		asked, ok := errors.AsType[*pause](err)
		if !ok {
			return feedback, err
		}
		if v, err := d.askInline(ctx, asked.question); v == nil {
			return "", cmp.Or(err, error(asked))
		} else if !v.yes {
			return "", v.refusal("what was needed to finish")
		}
		return finish(context.WithValue(ctx, approvedKey{}, true))
	}
}

func approvalQuestion(call provider.Call, review string) *Question {
	return &Question{
		ID: newID(), Text: strings.TrimSpace(fmt.Sprintf("Run %s with these arguments?\n%s\n\n%s", call.Name, call.Arguments, review)),
		Options: []string{answerYes, answerNo}, Call: &call, Review: review,
	}
}

// AskApproval returns the error with which [Hooks.Finish] asks the user before it
// does what name stands for. After a yes the hook is called again, and
// [Approved] is true. After a no the run fails.
func AskApproval(name, review string) error {
	return &pause{question: approvalQuestion(provider.Call{ID: "finish_" + newID(), Name: name, Arguments: "{}"}, review)}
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
			all = Review{Text: strings.TrimSpace(all.Text + "\n\n" + one.Text), Ask: all.Ask || one.Ask}
			return err
		}); err != nil {
			return Review{}, err
		}
	}
	return all, nil
}
