package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/tool/lun"
)

// lunClient returns nil if no lun is configured.
func (s *Settings) lunClient() (*lunclient.Client, error) {
	if s.LunURL == "" {
		return nil, nil
	}
	opts := s.Lun
	opts.HTTPClient = cmp.Or(opts.HTTPClient, s.HTTPClient)
	return lunclient.New(s.LunURL, opts)
}

// equipForLun adds the tools and the prompt that depend on a session's terms.
func (s *Settings) equipForLun(env *lode.Env, a *access, kit *lode.Kit) (*lunSession, error) {
	session, err := s.newLunSession(env, a.Contracts)
	if err != nil {
		return nil, err
	}
	kit.Tools = []lode.Tool{
		lun.CheckTool(env.Workspace, lun.CheckOptions{Lean: s.leanOptions(env), Contracts: a.Contracts, Execution: session.Execution}),
	}
	service := []lode.Tool{lun.Call(session.Options)}
	if env.Checkout != nil {
		service = append(service, lun.Build(env.Checkout, session.Options))
	}
	for _, t := range service {
		if session.Client == nil { // a caller who names one is told why it cannot work
			t = t.Unlisted()
		}
		kit.Tools = append(kit.Tools, t)
	}
	kit.Prompt = func(context.Context) (string, error) {
		now := session.access()
		lesson, err := s.lunPrompt(env.Workspace, &now)
		return strings.TrimSpace(lesson + "\n\n" + now.Verify.prompt("")), err
	}
	return session, nil
}

// A lunSession is one session's way to lun.
type lunSession struct {
	lun.Options
	env *lode.Env
}

func (s *Settings) newLunSession(env *lode.Env, pins lunclient.Contracts) (l *lunSession, err error) {
	l = &lunSession{env: env}
	bearers := []*bearer{{settings: s, env: env, slot: LunSlot}, {settings: s, env: env, slot: RepoSlot}}
	l.Options = lun.Options{
		Contracts: pins,
		Execution: func() (*lunclient.Limits, *lunclient.Execution) {
			a := l.access()
			return a.Limits, a.live.execution
		},
		Credentials: func(ctx context.Context) (liaison.Credentials, error) { return firstCredentials(ctx, bearers) },
		Builds:      func() lun.Builds { return l.access().Builds },
		SaveBuilds: func(_ context.Context, builds lun.Builds) error {
			return updateAccess(env, func(a *access) { a.Builds = builds })
		},
	}
	l.Client, err = s.lunClient()
	return l, err
}

func (l *lunSession) access() access {
	a, _ := accessOf(l.env.State()) // it was read when the session opened, and since only encoded
	return a
}

// firstCredentials returns those of the first slot that has ever had any.
func firstCredentials(ctx context.Context, bearers []*bearer) (liaison.Credentials, error) {
	for _, b := range bearers {
		if has, err := b.brokered(ctx); err != nil {
			return liaison.Credentials{}, err
		} else if has {
			return b.current(ctx)
		}
	}
	return liaison.Credentials{}, nil
}

// verify has lun build the published commit, and tries the cases on that build.
func (l *lunSession) verify(ctx context.Context, cases []Case, v *Verification) error {
	build, err := lun.BuildPublished(ctx, l.env.Checkout, l.Options)
	if err != nil {
		return v.blame("lun cannot build the published commit", err)
	}
	if v.Build = &build.ID; build.State != lunclient.Ready {
		v.Failures = append(v.Failures, "lun's build of the published commit failed: "+build.Error)
		for _, d := range build.Diagnostics {
			v.Failures = append(v.Failures, d.String())
		}
		return nil
	}
	for _, c := range cases {
		target, err := lun.Target(l.Options, c.Function+c.Graph)
		if err := cmp.Or(err, c.validate(l.access().Limits)); err != nil { // the bounds may have narrowed
			return err
		}
		target.Build = build.ID // even if a direct call has built another since
		failures, err := c.try(ctx, l.Client, target)
		v.Failures = append(v.Failures, failures...)
		if err := v.blame(c.String()+" got no answer", err); err != nil {
			return err
		}
	}
	return nil
}

// blame makes a failure of err, and returns it only if no model could repair it.
func (v *Verification) blame(what string, err error) error {
	// lun answers 502 and 504 for a function that crashes or runs too long.
	ofTheProject := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusBadGateway, http.StatusGatewayTimeout}
	answer, answered := errors.AsType[*lunclient.Error](err)
	invalid, isInvalid := errors.AsType[*lunclient.InvalidError](err)
	if err == nil || answered && !slices.Contains(ofTheProject, answer.Status) || isInvalid && invalid.Document != lunclient.ManifestFile ||
		errors.Is(err, lunclient.ErrNoReply) || errors.Is(err, liaison.ErrNoCredentials) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	v.Failures = append(v.Failures, fmt.Sprintf("%s: %v", what, err))
	return nil
}
