package bwrap

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

// recorder keeps the last command that it ran.
type recorder struct {
	*backend
	spec *sandbox.Spec
}

func (r *recorder) Run(ctx context.Context, spec *sandbox.Spec) (int, error) {
	r.spec = spec
	return r.backend.Run(ctx, spec)
}

// BenchmarkOverhead runs true in a box, and with the same options straight in bubblewrap, by turns.
func BenchmarkOverhead(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	found, err := New(b.Context())
	must(err)
	r := &recorder{backend: found.(*backend)}
	runner, err := sandbox.New(r, sandbox.Options{Environ: os.Environ()})
	must(err)
	box := runner.Box(sandbox.Mounts{Dir: b.TempDir(), Scratch: b.TempDir()})
	var boxed, direct time.Duration
	for b.Loop() {
		start := time.Now()
		_, err := box.Run(b.Context(), sandbox.Command{Args: []string{"true"}})
		boxed += time.Since(start)
		must(err)

		cmd := exec.Command(r.program, append(r.options(r.spec), "--", r.spec.Args[0])...)
		start = time.Now()
		must(cmd.Run())
		direct += time.Since(start)
	}
	b.ReportMetric(direct.Seconds()*1000/float64(b.N), "direct-ms")
	b.ReportMetric((boxed-direct).Seconds()*1000/float64(b.N), "overhead-ms")
	b.ReportMetric(float64(boxed)/float64(direct), "box/direct")
}
