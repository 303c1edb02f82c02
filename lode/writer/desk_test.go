package writer_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

// A desk is a local engine, on a repository that has only a README. Its model
// gives the replies that a run was handed, and then says "done" for ever.
type desk struct {
	*host
	replies []scripted.Reply
	system  string // the last prompt, and what lode had just said beside it
}

// withoutLSP is a field that saves a test the start of a Lean server at each write.
const withoutLSP = `"tools": ["write", "bash", "check", "publish"], `

// newDesk uses the double of lun, and its stand-in for linen, unless lun is nil.
func newDesk(t *testing.T, lun *luntest.Server, fields string) *desk {
	d := &desk{host: &host{t: t, origin: repotest.Bare(t, map[string]string{"README.md": "A shop.\n"})}}
	d.settings = writer.Settings{Dir: t.TempDir(), Sandbox: sandboxtest.Runner(t), Local: true, Model: d}
	if lun != nil {
		d.settings.LunURL, d.settings.PackageCache = lun.URL, lun.PackageCache()
	}
	if lun != nil && lun.LinenDir() != "" {
		opts := sandbox.Options{Environ: append(os.Environ(), lun.GitEnv()...), Read: []string{lun.LinenDir()}}
		for _, pair := range lun.GitEnv() {
			name, _, _ := strings.Cut(pair, "=")
			opts.Pass = append(opts.Pass, name)
		}
		var err error
		d.settings.Sandbox, _, err = writer.NewSandbox(t.Context(), "auto", opts)
		must(t, err)
	}
	d.restart()
	t.Cleanup(func() { must(t, d.engine.Close()) })
	var err error
	d.session, err = d.create(d.request(fields))
	must(t, err)
	return d
}

func (d *desk) request(fields string) string {
	return fmt.Sprintf(`{%s, "source": {"url": %q}}`, fields, d.origin.Source().URL)
}

func (*desk) Info() provider.Info { return scripted.New().Info() }

func (d *desk) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	script := make([]scripted.Reply, req.Turn+1)
	script[req.Turn], d.system = scripted.Say("done"), req.System
	if n := len(req.Messages); n > 1 && strings.HasPrefix(req.Messages[n-2].Text, "<notice") {
		d.system += req.Messages[n-2].Text
	}
	if len(d.replies) > 0 {
		script[req.Turn], d.replies = d.replies[0], d.replies[1:]
	}
	return scripted.New(script...).Stream(ctx, req)
}

// play runs replies whose calls must succeed, and returns what verification told the model.
func (d *desk) play(want lode.EventKind, replies ...scripted.Reply) (feedback []string) {
	d.t.Helper()
	d.replies = replies
	result, _ := d.session.Run(d.t.Context(), "Go.")
	verified := false
	for _, e := range result.Entries {
		if verified = verified || e.Kind == writer.EventVerified; e.Type == lode.EntryUser && e.Text != "Go." {
			feedback = append(feedback, e.Text)
		}
		for _, r := range e.Results {
			if r.IsError {
				d.t.Fatalf("%s failed: %s", r.Name, r.Content)
			}
		}
	}
	if v := d.verification(); result.Reason != want || verified != (v != nil && v.Passed) || verified && want != lode.EventFinished {
		d.t.Fatalf("the run ended with %s (%s), want %s; verified: %v; status: %+v; feedback: %q", result.Reason, result.Detail, want, verified, v, feedback)
	}
	return feedback
}

func (d *desk) verification() (v *writer.Verification) {
	must(d.t, d.status().Fields.Decode("verification", &v))
	return v
}

func writes(path, content string) scripted.Reply {
	return scripted.Use("write", map[string]string{"path": path, "content": content})
}

func runs(command string) scripted.Reply {
	return scripted.Use("bash", map[string]string{"command": command})
}

func publishes() scripted.Reply { return scripted.Use("publish", `{"message": "Work"}`) }
func checks() scripted.Reply    { return scripted.Use("check", "{}") }
func stops() scripted.Reply     { return scripted.Say("done") }
