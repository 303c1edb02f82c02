package client_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

type shellArgs struct{ Line string }

func (a shellArgs) CommandLine() string { return a.Line }

func TestHostsAndGrants(t *testing.T) {
	sh := lode.NewTool("sh", "Run.", func(context.Context, shellArgs) (string, error) { return "ran", nil })
	cfg := lode.Config{Model: scripted.New(scripted.Use("sh", `{"Line": "make && ls"}`)), Tools: []lode.Tool{sh}, Sandbox: sandboxtest.Runner(t)}
	engine, c, _ := connect(t, cfg, func(api http.Handler) http.HandlerFunc { return api.ServeHTTP })
	ctx := t.Context()
	s := must(c.Create(ctx, lode.Spec{
		Source: repotest.Bare(t, map[string]string{"a": ""}).Source(), Approve: []string{"sh"}, Hosts: must(egress.Parse("a.test")), Attended: true,
	}))
	status := must(s.Status(ctx))
	same(t, []any{status.Hosts, status.Attended}, []any{[]string{"a.test"}, true})
	is(t, s.Update(ctx, lode.Change{Hosts: egress.Of(), Attended: new(false)}), nil)
	status = must(s.Status(ctx))
	same(t, []any{status.Hosts, status.Attended}, []any{[]string{}, false})

	q := must(s.Run(ctx, "Go.")).Question
	same(t, q.Always, []string{"make", "ls"})
	is(t, s.Answer(ctx, q.ID, "always"), nil)
	grants := must(engine.Tenant("").Grants(ctx))
	same(t, must(c.Grants(ctx)), grants)
	is(t, c.Revoke(ctx, grants[0].ID), nil)
	same(t, must(s.Grants(ctx)), grants[1:])
	is(t, s.Revoke(ctx, grants[1].ID), nil)
	is(t, c.Revoke(ctx, grants[1].ID), lode.ErrNoGrant)
}
