package lode_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

func TestStreamYieldsAllOfItsRunAndNoOther(t *testing.T) {
	bubble(t, "to a reader that is behind", func(t *testing.T) {
		noisy := lode.NewTool("noisy", "Print.", func(ctx context.Context, _ struct{}) (string, error) {
			_, _ = tool.Output(ctx).Write([]byte("caf\xc3"))
			_, _ = tool.Output(ctx).Write([]byte("\xa9"))
			return "printed", nil
		})
		s := newSession(t, lode.Config{Tools: []lode.Tool{noisy}, Model: plays(says("Earlier."), uses("noisy"), says("Hello."))})
		run(t, s, "first")
		var seen []string
		for u, err := range s.Stream(t.Context(), lode.Message{Text: "second"}) {
			ok(t, err)
			if synctest.Wait(); len(seen) == 0 {
				send(t, s, "third")
			}
			switch {
			case u.Entry != nil:
				seen = append(seen, word(*u.Entry))
			case u.Progress != nil:
				seen = append(seen, string(u.Progress.Stage)+":"+u.Progress.Output)
			case u.Result != nil:
				seen = append(seen, "result:"+u.Result.Text)
			default:
				seen = append(seen, u.Delta.Text)
			}
		}
		same(t, strings.Join(seen, " "), "run_started 'second' assistant started: output:caf output:é ended: tool_results Hello. assistant run_finished result:Hello.")
	})
}

func TestOneSlowCallHidesNoOthersResult(t *testing.T) {
	bubble(t, "and leaving aborts the run", func(t *testing.T) {
		var tr trace
		s := newSession(t, lode.Config{Tools: []lode.Tool{newGate().tool().ReadOnly(), tr.tool("look").ReadOnly()}, Model: plays(uses("slow", "look"))})
		for u, err := range s.Stream(t.Context(), lode.Message{Text: "go"}) {
			if ok(t, err); u.Progress != nil && u.Progress.Stage == lode.CallEnded {
				same(t, u.Progress.Result.Content, "look ran")
				break
			}
		}
		await(t, s, lode.EventAborted)
	})
}

func TestALateWatcherGetsTheEndOfAFloodOfOutput(t *testing.T) {
	g := newGate()
	flood := lode.NewTool("flood", "Print.", func(ctx context.Context, _ struct{}) (string, error) {
		for i := range 2000 {
			fmt.Fprintf(tool.Output(ctx), "%1000d", i)
		}
		return "", g.pass(ctx)
	})
	s := create(t, open(t, lode.Config{Tools: []lode.Tool{flood}, Model: plays(uses("flood"))}), lode.Spec{Message: "go"})
	<-g.reached
	var (
		stages []lode.CallStage
		output string
	)
	for u, err := range s.Watch(t.Context(), 0) {
		ok(t, err)
		if u.Progress != nil {
			stages, output = append(stages, u.Progress.Stage), output+u.Progress.Output
		}
		if strings.HasSuffix(output, "1999") {
			break
		}
	}
	same(t, []any{stages[0], len(output) < 2000*1000}, []any{lode.CallStarted, true})
}

func TestStreamVoidsTextThatARetryReplacedUnseen(t *testing.T) {
	bubble(t, "by a reader that is behind", func(t *testing.T) {
		g := newGate()
		s := newSession(t, lode.Config{Model: plays(func(ctx context.Context, _ *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
			emit(provider.Delta{Text: "It is safe."})
			err := g.pass(ctx)
			emit(provider.Delta{Retry: &provider.Retry{}})
			return &provider.Reply{Text: "Do not."}, err
		})})
		var text string
		for u, err := range s.Stream(t.Context(), lode.Message{Text: "go"}) {
			ok(t, err)
			if text += u.Delta.Text; u.Delta.Retry != nil {
				text = ""
			} else if u.Delta.Text == "It is safe." {
				g.open()
				synctest.Wait()
			}
		}
		same(t, text, "Do not.")
	})
}

func TestCancelingAbortsAStreamWhoseReaderIsStuck(t *testing.T) {
	bubble(t, "and starts none afterwards", func(t *testing.T) {
		s := newSession(t, lode.Config{Tools: []lode.Tool{newGate().tool()}, Model: plays(uses("slow"))})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		for range s.Stream(ctx, lode.Message{Text: "go"}) {
			cancel()
			await(t, s, lode.EventAborted)
		}
		before := len(logOf(t, s))
		for _, err := range s.Stream(ctx, lode.Message{Text: "again"}) {
			is(t, err, context.Canceled)
		}
		same(t, len(logOf(t, s)), before)
	})
}
