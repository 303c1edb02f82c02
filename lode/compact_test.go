package lode_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

var errTooLong = &provider.Error{Kind: provider.ContextFull, Status: 400, Message: "prompt is too long"}

func dump(chars int) lode.Tool {
	return lode.NewTool("dump", "Say a lot.", func(context.Context, struct{}) (string, error) {
		return strings.Repeat("x", chars), nil
	}).ReadOnly()
}

func charsOf(req *provider.Request) (chars int) {
	for _, m := range req.Messages {
		chars += len(m.Text)
		for _, r := range m.Results {
			chars += len(r.Content)
		}
	}
	return chars
}

// refusing makes m refuse the requests that have more than so many characters.
func refusing(limit int, m *fakeModel) *fakeModel {
	inner := m.reply
	m.reply = func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
		if len(req.System)+charsOf(req) > limit {
			return nil, errTooLong
		}
		return inner(ctx, req, emit)
	}
	return m
}

func compactions(t *testing.T, s *lode.Session) []lode.Entry {
	return slices.DeleteFunc(logOf(t, s), func(e lode.Entry) bool { return e.Type != lode.EntryCompaction })
}

func TestCompactionInsideOneTurn(t *testing.T) {
	for name, tc := range map[string]struct{ steps, chars int }{"many results": {60, 2000}, "large results": {4, 20000}} {
		t.Run(name, func(t *testing.T) {
			model := plays(slices.Repeat([]turn{uses("dump", "dump")}, tc.steps)...)
			model.window = 30000
			cfg := lode.Config{Store: lode.NewMemoryStore(), Model: model, Tools: []lode.Tool{dump(tc.chars)}}
			e := open(t, cfg)
			s := create(t, e, lode.Spec{})
			same(t, run(t, s, "the task").Steps, tc.steps+1) // the model refuses orphans
			same(t, len(contents(t, s)), 2*tc.steps)

			made := compactions(t, s)
			if len(made) == 0 || len(made) > 8 {
				t.Fatalf("%d compactions", len(made))
			}
			for _, c := range made {
				same(t, logOf(t, s)[c.FirstKept].Type, lode.EntryAssistant)
			}
			for _, req := range model.seen() {
				if req.Summary {
					has(t, req.System, "You summarize a coding session")
					same(t, req.Tools, nil)
				} else if charsOf(&req)/4 > model.window {
					t.Errorf("a request has %d characters", charsOf(&req))
				}
			}
			before := model.last().Messages
			has(t, before[0].Text, "the gist", "the task")

			ok(t, e.Close())
			model.window = 0
			run(t, resume(t, cfg, s), "on")
			same(t, model.last().Messages[0].Text, before[0].Text)
			same(t, len(model.last().Messages), len(before)+2)
		})
	}
}

func TestReportedUsageTriggersCompaction(t *testing.T) {
	model := plays(replies(provider.Reply{Text: "hi", Usage: provider.Usage{Input: 5000, CacheRead: 85000}}))
	model.window = 100000
	s := newSession(t, lode.Config{Model: model})
	run(t, s, "one")
	run(t, s, "two")
	run(t, s, "three") // the old usage no longer counts
	made := compactions(t, s)
	same(t, len(made), 1)
	same(t, made[0].TokensBefore/10, 9000)
}

func TestRefusalCausesOneCompaction(t *testing.T) {
	model := refusing(3500, plays(slices.Repeat([]turn{uses("dump")}, 4)...))
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{dump(1000)}})
	same(t, run(t, s, "go").Steps, 5)
	same(t, len(compactions(t, s)), 1)
}

func TestSummaryRequestShrinksToFit(t *testing.T) {
	model := refusing(3000, plays(uses("dump", "dump", "dump")))
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{dump(1500)}})
	same(t, run(t, s, "go").Text, "done")
}

func TestCompactionWithoutProgressGivesUp(t *testing.T) {
	model := plays(uses("dump"), uses("dump"), fails(errTooLong))
	model.window = 50000
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{dump(10)}})
	_, err := s.Run(t.Context(), "go")
	is(t, err, errTooLong)
	has(t, fmt.Sprint(err), "context window", "50000")
	same(t, len(compactions(t, s)), 2)
}

func TestBadSummaryIsNotUsed(t *testing.T) {
	for _, summary := range []provider.Reply{{Text: " "}, {Text: "the g", Stop: "length"}, {Text: "x", Calls: []provider.Call{{Name: "a"}}}} {
		summary.Usage.Output = 7
		s := newSession(t, lode.Config{Model: &fakeModel{window: 8000, reply: func(_ context.Context, req *provider.Request, _ func(provider.Delta)) (*provider.Reply, error) {
			if req.Summary {
				return &summary, nil
			}
			return &provider.Reply{Text: "hi", Usage: provider.Usage{Input: 7000}}, nil
		}}})
		run(t, s, "one")
		send(t, s, "two")
		await(t, s, lode.EventError)
		same(t, compactions(t, s), nil)
		same(t, status(t, s).Usage.Output, 4*7)
	}
}
