package otel

import (
	"context"
	"errors"
	"iter"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/lode-agent/lode/provider"
)

func (s *session) model(m provider.Model) provider.Model { return observed{m, s} }

type observed struct {
	provider.Model
	session *session
}

func (o observed) Spools(provider.Model) bool { return provider.TakesSpool(o.Model) }

func (o observed) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		info := o.Info()
		labels := []attribute.KeyValue{semconv.GenAIOperationNameChat, providerName(info.API), semconv.GenAIRequestModel(info.Name)}
		ctx, end := o.session.start(ctx, "chat "+info.Name, trace.SpanKindClient, labels...)
		var failure error
		defer func() { end(failure) }()
		for delta, err := range o.Model.Stream(ctx, req) {
			if failure = err; delta.Reply != nil {
				o.session.count(ctx, delta.Reply, labels)
				o.session.charge(ctx, info.Price, delta.Reply.Usage.Add(delta.Reply.Overhead), labels)
			} else if failed, ok := errors.AsType[*provider.Error](err); ok {
				o.session.charge(ctx, info.Price, failed.Usage, labels)
			}
			if !yield(delta, err) {
				return
			}
		}
	}
}

// providerName goes by the wire format, as the conventions allow for a
// compatible server.
func providerName(api string) attribute.KeyValue {
	switch api {
	case "responses":
		return semconv.GenAIProviderNameOpenAI
	case "gemini":
		return semconv.GenAIProviderNameGCPGemini
	}
	return semconv.GenAIProviderNameKey.String(api)
}

func (s *session) count(ctx context.Context, reply *provider.Reply, labels []attribute.KeyValue) {
	u := reply.Usage
	input := u.Input + u.CacheRead + u.CacheWrite // the conventions count cached tokens in
	trace.SpanFromContext(ctx).SetAttributes(
		semconv.GenAIUsageInputTokens(input), semconv.GenAIUsageOutputTokens(u.Output),
		semconv.GenAIUsageCacheReadInputTokens(u.CacheRead), semconv.GenAIUsageCacheCreationInputTokens(u.CacheWrite),
		semconv.GenAIResponseFinishReasons(reply.Stop))
	s.tokens.Record(ctx, int64(input), metric.WithAttributes(labels...), metric.WithAttributes(semconv.GenAITokenTypeInput))
	s.tokens.Record(ctx, int64(u.Output), metric.WithAttributes(labels...), metric.WithAttributes(semconv.GenAITokenTypeOutput))
}

func (s *session) charge(ctx context.Context, price *provider.Price, u provider.Usage, labels []attribute.KeyValue) {
	if price != nil {
		trace.SpanFromContext(ctx).SetAttributes(attribute.Float64("lode.spent.usd", price.Cost(u)))
		s.cost.Add(ctx, price.Cost(u), metric.WithAttributes(labels...))
	}
}
