package main

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/lode-agent/lode/lode/otel"
)

// observe gathers metrics, and exports spans if the usual variables say where to.
func (s *service) observe(ctx context.Context) error {
	s.metrics = prometheus.NewRegistry()
	s.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := otelprometheus.New(otelprometheus.WithRegisterer(s.metrics), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return err
	}
	opts := otel.Options{
		MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)),
		Content:       s.env.TraceContent,
	}
	if s.env.Collector+s.env.TraceCollector != "" {
		exporter, err := otlptracehttp.New(ctx)
		if err != nil {
			return err
		}
		traces := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter))
		opts.TracerProvider = traces
		s.closers = append(s.closers, func() error {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
			defer cancel()
			return traces.Shutdown(ctx)
		})
	}
	toolkit, err := otel.Toolkit(opts)
	s.config.Toolkits = slices.Insert(s.config.Toolkits, 0, toolkit)
	return err
}

func (s *service) mountMetrics(context.Context) error {
	metrics := promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{})
	s.mount(func(path string) bool { return path == "/metrics" }, s.api.ForAdmins(metrics))
	return nil
}
