package lode_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

func TestWatchVoidsAnAttemptThatIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays(func(_ context.Context, _ *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
			for _, piece := range []provider.Delta{{Text: "Hul"}, {Retry: &provider.Retry{Attempt: 1, Wait: time.Second}}, {Text: "Hel"}, {Text: "lo"}} {
				emit(piece)
				time.Sleep(time.Second)
			}
			return &provider.Reply{Text: "Hello"}, nil
		})})
		send(t, s, "go")
		var seen []string
		for u, err := range s.Watch(t.Context(), 1) {
			ok(t, err)
			if u.AtRest {
				break
			}
			switch {
			case u.Entry != nil:
				seen = append(seen, word(*u.Entry))
			case u.Delta.Retry != nil:
				seen = append(seen, "retry in "+u.Delta.Retry.Wait.String())
			default:
				seen = append(seen, u.Delta.Text)
			}
		}
		same(t, seen, []string{"'go'", "Hul", "retry in 1s", "Hel", "lo", "assistant", "run_finished"})
		same(t, logOf(t, s)[2].Text, "Hello")
	})
}

func TestAbortLeavesOutAHalfStreamedReply(t *testing.T) {
	g := newGate()
	s := newSession(t, lode.Config{Model: plays(func(ctx context.Context, _ *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
		emit(provider.Delta{Text: "Let me"})
		return nil, g.pass(ctx)
	})})
	send(t, s, "go")
	<-g.reached
	ok(t, s.Abort(t.Context()))
	await(t, s, lode.EventAborted)
	same(t, outline(t, s), "run_started 'go' aborted")
}

func TestSlowFollowerMissesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays(uses("x"), uses("x")), Limits: lode.Limits{Idle: time.Second}})
		var seen []string
		ended := make(chan error)
		go func() {
			for e, err := range s.Follow(t.Context(), 0) {
				if err != nil {
					ended <- err
					return
				}
				seen = append(seen, word(e))
				time.Sleep(time.Minute)
			}
		}()
		for range 3 { // the session leaves memory between runs
			start := time.Now()
			run(t, s, "go")
			same(t, time.Since(start), 0)
			time.Sleep(time.Hour)
		}
		want := outline(t, s)
		ok(t, s.Delete(t.Context()))
		is(t, <-ended, lode.ErrNotFound)
		same(t, strings.Join(seen, " "), want)
	})
}

func TestLogPagesAndWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		s := newSession(t, lode.Config{Model: plays(g.before(says("hi")))})
		type outcome struct {
			Entries, Next int
			Running       bool
			Took          time.Duration
		}
		page := func(q lode.LogQuery) outcome {
			start := time.Now()
			p, err := s.Log(t.Context(), q)
			ok(t, err)
			return outcome{len(p.Entries), p.Next, p.Running, time.Since(start)}
		}
		same(t, page(lode.LogQuery{Wait: time.Minute}), outcome{})
		send(t, s, "go")
		same(t, page(lode.LogQuery{Wait: time.Minute}), outcome{2, 2, true, 0})
		same(t, page(lode.LogQuery{From: 2, Wait: time.Minute}), outcome{0, 2, true, time.Minute})
		time.AfterFunc(time.Second, g.open)
		same(t, page(lode.LogQuery{From: 3, Wait: time.Minute}), outcome{1, 4, false, time.Second})
		same(t, page(lode.LogQuery{From: 1, Limit: 2}), outcome{2, 3, true, 0})
		same(t, page(lode.LogQuery{From: 99}), outcome{0, 4, false, 0})
		is(t, errOf(s.Log(t.Context(), lode.LogQuery{From: -1})), lode.ErrInvalid)
	})
}
