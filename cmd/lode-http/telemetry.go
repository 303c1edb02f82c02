package main

import (
	"context"
	"net/http"
	"net/netip"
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
		Content:       s.env.get("LODE_TRACE_CONTENT") == "1",
	}
	if s.env.get("OTEL_EXPORTER_OTLP_ENDPOINT")+s.env.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") != "" {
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

// mountMetrics serves /metrics to admins or, if there are no
// tokens, to this machine. To others the path is like any unknown one.
func (s *service) mountMetrics(context.Context) error {
	api, metrics := s.handler, s.api.Guard(promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{}))
	mayRead := func(r *http.Request) bool {
		if s.authorize == nil {
			peer, _ := netip.ParseAddrPort(r.RemoteAddr)
			return peer.Addr().IsLoopback() && r.Header.Get("Sec-Fetch-Mode") == ""
		}
		caller, err := s.authorize(r)
		return err == nil && caller.Admin
	}
	s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/metrics" && mayRead(r) {
			metrics.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
	return nil
}
