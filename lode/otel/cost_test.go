package otel_test

import (
	"context"
	"iter"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/otel"
	"github.com/lode-agent/lode/provider"
)

// priced is a double each of whose replies costs $2.50.
type priced struct{}

func (priced) Info() provider.Info {
	return provider.Info{Name: "priced", Price: &provider.Price{Input: 2, Output: 10}}
}

func (priced) Stream(context.Context, *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		yield(provider.Delta{Reply: &provider.Reply{Text: "Done.", Usage: provider.Usage{Input: 1_000_000, Output: 50_000}}}, nil)
	}
}

func TestWhatCallsCostIsCounted(t *testing.T) {
	ctx, reader := t.Context(), sdkmetric.NewManualReader()
	telemetry := must(otel.Toolkit(otel.Options{MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))}))
	engine := must(lode.Open(ctx, lode.Config{Toolkits: []lode.Toolkit{telemetry}, Model: priced{}}))
	defer engine.Close()
	s := must(engine.Create(ctx, lode.Spec{}))
	must(s.Run(ctx, "one"))
	must(s.Run(ctx, "two"))

	var all metricdata.ResourceMetrics
	if err := reader.Collect(ctx, &all); err != nil {
		t.Fatal(err)
	}
	var got []float64
	for _, m := range all.ScopeMetrics[0].Metrics {
		if sum, ok := m.Data.(metricdata.Sum[float64]); ok && m.Name == "lode.spent.usd" {
			for _, point := range sum.DataPoints {
				got = append(got, point.Value)
			}
		}
	}
	if diff := cmp.Diff([]float64{5}, got); diff != "" {
		t.Error(diff)
	}
}
