// Package otel reports runs, model calls and tool calls to OpenTelemetry, as
// spans and metrics that follow the GenAI semantic conventions (1.41).
//
// No prompt, reply, argument, result or error text is recorded unless
// [Options.Content] is set.
package otel

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// Options say where telemetry goes. A provider that is nil gets none.
type Options struct {
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Content adds tools' arguments and results, and errors' texts, to spans.
	Content bool
}

const scope = "github.com/lode-agent/lode/lode/otel"

// Toolkit returns the toolkit to add to [lode.Config.Toolkits]. Put it first,
// so that its spans take in the hooks of the others. A run's span is a child
// of the span in the context of the call that started it.
func Toolkit(opts Options) (lode.Toolkit, error) {
	meter := cmp.Or[metric.MeterProvider](opts.MeterProvider, metricnoop.NewMeterProvider()).Meter(scope)
	t := telemetry{
		tracer:  cmp.Or[trace.TracerProvider](opts.TracerProvider, tracenoop.NewTracerProvider()).Tracer(scope),
		content: opts.Content,
	}
	var errs [4]error
	t.duration, errs[0] = meter.Float64Histogram("gen_ai.client.operation.duration", metric.WithUnit("s"),
		metric.WithDescription("How long runs, model calls and tool calls take."), buckets(0.01, 2, 19))
	t.tokens, errs[1] = meter.Int64Histogram("gen_ai.client.token.usage", metric.WithUnit("{token}"),
		metric.WithDescription("The tokens of each model call."), buckets(1, 4, 14))
	t.active, errs[2] = meter.Int64UpDownCounter("lode.runs.active", metric.WithUnit("{run}"),
		metric.WithDescription("The runs in progress."))
	t.cost, errs[3] = meter.Float64Counter("lode.spent.usd", metric.WithUnit("{USD}"),
		metric.WithDescription("What model calls have cost, where the price is known."))
	return lode.Toolkit{
		Name: "otel",
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			s := &session{t, semconv.GenAIConversationID(env.ID)}
			return &lode.Kit{Hooks: lode.Hooks{Run: s.run, Model: s.model, Tool: s.tool, ReportsWrites: true}}, nil
		},
	}, errors.Join(errs[:]...)
}

func buckets(first, factor float64, count int) metric.HistogramOption {
	bounds := []float64{first}
	for len(bounds) < count {
		bounds = append(bounds, bounds[len(bounds)-1]*factor)
	}
	return metric.WithExplicitBucketBoundaries(bounds...)
}

type telemetry struct {
	tracer   trace.Tracer
	content  bool
	duration metric.Float64Histogram
	tokens   metric.Int64Histogram
	cost     metric.Float64Counter
	active   metric.Int64UpDownCounter
}

type session struct {
	telemetry
	id attribute.KeyValue
}

// start begins an operation. Its labels go on metrics too, so each must have few values.
func (s *session) start(ctx context.Context, name string, kind trace.SpanKind, labels ...attribute.KeyValue) (context.Context, func(error)) {
	began := time.Now()
	ctx, span := s.tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithAttributes(labels...), trace.WithAttributes(s.id))
	return ctx, func(err error) {
		if err != nil {
			failure := semconv.ErrorTypeKey.String(errorType(err))
			labels = append(labels, failure)
			span.SetAttributes(failure)
			if span.SetStatus(codes.Error, ""); s.content {
				span.SetStatus(codes.Error, err.Error())
			}
		}
		s.duration.Record(ctx, time.Since(began).Seconds(), metric.WithAttributes(labels...))
		span.End()
	}
}

var errTool = errors.New("the tool gave an error result")

func errorType(err error) string {
	if halt, ok := errors.AsType[*lode.Halt](err); ok {
		return string(halt.Reason)
	} else if failure, ok := errors.AsType[*provider.Error](err); ok {
		return string(failure.Kind)
	}
	switch {
	case errors.Is(err, errTool):
		return "tool_error"
	case errors.Is(err, lode.ErrOutOfFuel):
		return string(lode.EventOutOfFuel)
	case errors.Is(err, lode.ErrAborted), errors.Is(err, lode.ErrClosed), errors.Is(err, context.Canceled):
		return "canceled"
	}
	return "_OTHER"
}

func (s *session) run(ctx context.Context, next func(context.Context) error) (err error) {
	ctx, end := s.start(ctx, "invoke_agent lode", trace.SpanKindInternal, semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName("lode"))
	s.active.Add(ctx, 1)
	defer func() {
		s.active.Add(ctx, -1)
		end(err)
	}()
	return next(ctx)
}

func (s *session) tool(ctx context.Context, call provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
	ctx, end := s.start(ctx, "execute_tool "+call.Name, trace.SpanKindInternal, semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName(call.Name))
	result := next(ctx)
	span := trace.SpanFromContext(ctx)
	if span.SetAttributes(semconv.GenAIToolCallID(call.ID), semconv.GenAIToolType("function")); s.content {
		span.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(call.Arguments), semconv.GenAIToolCallResultKey.String(result.Content))
	}
	if result.IsError {
		end(errTool)
	} else {
		end(nil)
	}
	return result, nil
}
