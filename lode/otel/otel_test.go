package otel_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/otel"
	"github.com/lode-agent/lode/provider/scripted"
)

// spansOfARun runs a model that is told, says, passes and gets back "private".
func spansOfARun(content bool) []sdktrace.ReadOnlySpan {
	ctx, spans := context.Background(), tracetest.NewSpanRecorder()
	telemetry := must(otel.Toolkit(otel.Options{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)), Content: content}))
	engine := must(lode.Open(ctx, lode.Config{
		Toolkits: []lode.Toolkit{telemetry},
		Model:    scripted.New(scripted.Use("look", `{"At": "private"}`), scripted.Say("private")),
		Tools: []lode.Tool{lode.NewTool("look", "Look.", func(context.Context, struct{ At string }) (string, error) {
			return "", errors.New("private")
		})},
		Hooks: lode.Hooks{Finish: func(context.Context) (string, error) { return "", errors.New("private") }},
	}))
	defer engine.Close()
	_, _ = must(engine.Create(ctx, lode.Spec{})).Run(ctx, "private")
	return spans.Ended()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ExampleToolkit() {
	for _, span := range spansOfARun(false) {
		fmt.Println(span.Name(), span.Status().Code, "- in the run:", span.Parent().IsValid())
	}
	// Output:
	// chat scripted Unset - in the run: true
	// execute_tool look Error - in the run: true
	// chat scripted Unset - in the run: true
	// invoke_agent lode Error - in the run: false
}

func TestContentIsRecordedOnlyOnRequest(t *testing.T) {
	for content, want := range map[bool]int{false: 0, true: 3} {
		var all strings.Builder
		for _, span := range spansOfARun(content) {
			fmt.Fprintln(&all, span.Name(), span.Status(), span.Events())
			for _, a := range span.Attributes() {
				fmt.Fprintln(&all, a.Key, a.Value.AsInterface())
			}
		}
		if got := strings.Count(all.String(), "private"); got != want || !strings.Contains(all.String(), "gen_ai.conversation.id") {
			t.Errorf("with content %v, the spans show it %d times, want %d:\n%s", content, got, want, &all)
		}
	}
}
