package lunclient_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/retry"
)

// A pair is a client, and the double of lun without Lean.
type pair struct {
	*lunclient.Client
	lun      *luntest.Server
	source   lunclient.Source
	manifest *lunclient.Manifest
}

func newPair(t *testing.T, opts lunclient.Options) pair {
	t.Helper()
	t.Parallel()
	p := pair{
		lun:    luntest.New(t, luntest.Options{WithoutLean: true, Token: "the-token"}),
		source: lunclient.Source{URL: "https://github.com/acme/shop", Branch: "main", Commit: strings.Repeat("c", 40)},
	}
	opts.Token, opts.Retry, opts.PollInterval = policy.NewSecret("the-token"), retry.Policy{Attempts: 3, Wait: 1}, time.Millisecond
	var err error
	if p.Client, err = lunclient.New(p.lun.URL+"/", opts); err != nil {
		t.Fatal(err)
	}
	if p.manifest, err = lunclient.ReadManifest(strings.NewReader(manifest)); err != nil {
		t.Fatal(err)
	}
	return p
}

func status(err error) int {
	if refusal, ok := errors.AsType[*lunclient.Error](err); ok {
		return refusal.Status
	}
	return 0
}

func TestABuildFromSubmitToRestart(t *testing.T) {
	p, ctx := newPair(t, lunclient.Options{}), t.Context()
	release := p.lun.HoldBuilds()
	p.lun.Inject(luntest.Fault{Route: luntest.Submit, Drop: true})
	build, err := p.Submit(ctx, p.source, p.manifest)
	if err != nil || build.Done() {
		t.Fatalf("Submit = %+v, %v", build, err)
	}
	if _, err := p.Call(ctx, lunclient.Target{Build: build.ID, Name: "f"}, nil); status(err) != http.StatusConflict {
		t.Errorf("a call before the build is ready gave %v", err)
	}
	p.lun.Restart()
	if failed, err := p.Wait(ctx, build.ID); err != nil || failed.State != lunclient.Failed || failed.Error == "" {
		t.Errorf("after a restart Wait = %+v, %v", failed, err)
	}
	release()
	again, err := p.Build(ctx, p.source, p.manifest)
	if err != nil || again.ID != build.ID || again.State != lunclient.Ready || again.Source.Commit != p.source.Commit {
		t.Errorf("submitted again, Build = %+v, %v", again, err)
	}
	if _, err := p.Wait(ctx, id); status(err) != http.StatusNotFound {
		t.Errorf("waiting for an unknown build gave %v", err)
	}
	p.lun.Inject(luntest.Fault{Route: luntest.Log, Body: "Built M\n"})
	if log, err := p.Log(ctx, build.ID); log != "Built M\n" || err != nil || p.Health(ctx) != nil {
		t.Errorf("Log = %q, %v", log, err)
	}
}

func TestWaitGivesUpAndNamesTheBuild(t *testing.T) {
	p := newPair(t, lunclient.Options{BuildTimeout: 20 * time.Millisecond})
	defer p.lun.HoldBuilds()()
	if _, err := p.Build(t.Context(), p.source, p.manifest); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "goes on in lun") {
		t.Errorf("Build gave %v", err)
	}
}

func TestNoKindOfCallIsRetried(t *testing.T) {
	p, ctx := newPair(t, lunclient.Options{MaxReply: 100}), t.Context()
	target := lunclient.Target{Build: id, Name: "f"}
	for kind, call := range map[string]func() error{
		"Call":  func() error { _, err := p.Call(ctx, target, nil); return err },
		"Batch": func() error { _, err := p.Batch(ctx, target, []json.RawMessage{[]byte("1")}); return err },
		"Step":  func() error { _, err := p.Step(ctx, target, lunclient.Feed{}); return err },
	} {
		for _, fault := range []luntest.Fault{
			{Status: http.StatusTooManyRequests}, {Status: http.StatusBadGateway}, {Status: http.StatusGatewayTimeout},
			{Drop: true}, {Body: "<html>"}, {Body: "{}"}, {Body: `{"error": "` + strings.Repeat("x", 100) + `"}`},
		} {
			p.lun.Inject(fault)
			before := len(p.lun.Requests())
			err := call()
			if sent := len(p.lun.Requests()) - before; sent != 1 || status(err) != fault.Status || errors.Is(err, lunclient.ErrNoReply) != (fault.Status == 0) {
				t.Errorf("%s met %+v: %d request(s), and %v", kind, fault, sent, err)
			}
		}
	}
}

func TestLargeIntegersSurvive(t *testing.T) {
	const huge = "123456789012345678901234567890"
	p, target := newPair(t, lunclient.Options{}), lunclient.Target{Build: id, Name: "f"}
	p.lun.Inject(luntest.Fault{Times: -1, Body: strings.ReplaceAll(
		`{"output": N, "outputs": [{"output": N}], "nodes": [{"id": 0, "input": "x", "output": N}], "state": N}`, "N", huge)})
	result, callErr := p.Call(t.Context(), target, []byte(huge))
	results, batchErr := p.Batch(t.Context(), target, []json.RawMessage{[]byte(huge)})
	step, stepErr := p.Step(t.Context(), target, lunclient.Feed{Inputs: map[string]json.RawMessage{"x": []byte(huge)}})
	if err := errors.Join(callErr, batchErr, stepErr); err != nil {
		t.Fatal(err)
	}
	node, _ := step.Node("x")
	values := []json.RawMessage{result.Output, results.Outputs[0].Output, node.Output, step.State}
	for _, request := range p.lun.Requests() {
		values = append(values, request.Body)
	}
	if got := fmt.Sprintf("%s", values); strings.Count(got, huge) != 7 {
		t.Errorf("the values became %s", got)
	}
}

// The client and the double share no code for these rules, so each checks the other.
func TestTheClientAndTheDoubleApplyTheSameRules(t *testing.T) {
	p := newPair(t, lunclient.Options{})
	graph := func(fields string) string { return `"graphs": [{"name": "g", ` + fields + `}], "functions"` }
	for _, c := range []struct{ old, new, key string }{
		{`"f"`, `"a.b_1"`, ""},
		{`"f"`, `"` + strings.Repeat("n", 128) + `"`, ""},
		{`"f"`, `"` + strings.Repeat("n", 129) + `"`, "functions[0].name"},
		{`"f"`, `"1f"`, "functions[0].name"},
		{`"f"`, `"f'"`, "functions[0].name"},
		{`"M.f"`, `"M.f'?"`, ""},
		{`"M.f"`, `"M..f"`, "functions[0].function"},
		{`"M"`, `"M\n"`, "functions[0].module"},
		{`Eff [] Nat`, strings.Repeat("→", 4096), ""},
		{`Eff [] Nat`, strings.Repeat("→", 4097), "functions[0].signature"},
		{`Eff [] Nat`, `Eff\n[] Nat`, "functions[0].signature"},
		{`"name"`, `"outputType": null, "producer": null, "unknown": 1, "name"`, ""},
		{`"name"`, `"outputType": " ", "name"`, "functions[0].outputType"},
		{`"name"`, `"producer": "yes", "name"`, "functions[0].producer"},
		{`"functions"`, `"open": ["A B"], "functions"`, "open[0]"},
		{`"functions"`, `"functions": [], "other"`, "functions"},
		{`"functions"`, graph(`"program": "do\n\tf", "inputTypes": {"x": "Nat"}, "dependencies": {"f": []}`), ""},
		{`"functions"`, graph(`"program": "do\r\n  f"`), "graphs[0].program"},
		{`"functions"`, graph(`"program": "f"}, {"name": "g", "program": "f"`), "graphs"},
		{`"functions"`, graph(`"program": "f", "inputTypes": {"x y": "Nat"}`), "graphs[0].inputTypes"},
		{`"functions"`, graph(`"program": "f", "dependencies": {"f": ["x y"]}`), "graphs[0].dependencies"},
	} {
		text := strings.Replace(manifest, c.old, c.new, 1)
		_, err := lunclient.ReadManifest(strings.NewReader(text))
		if (err == nil) != (c.key == "") || !strings.Contains(fmt.Sprint(err), c.key) {
			t.Errorf("%.80s: ReadManifest gave %v, want a fault in %q", c.new, err, c.key)
		}
		if got := p.submitAsItIs(t, text); (got == http.StatusBadRequest) != (c.key != "") {
			t.Errorf("%.80s: the double answered %d", c.new, got)
		}
	}
}

func (p pair) submitAsItIs(t *testing.T, manifest string) (status int) {
	t.Helper()
	source, _ := json.Marshal(p.source)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, p.lun.URL+"/v0/builds",
		strings.NewReader(fmt.Sprintf(`{"source": %s, %s`, source, manifest[1:])))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer the-token")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode
}
