package sandboxtest

import (
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

func TestNoneRunsAndStopsCommands(t *testing.T) {
	for _, c := range behaviour() {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if err := c.run(newFixture(t, sandbox.None())); err != nil {
				t.Error(err)
			}
		})
	}
}

// The control: a check that passes with no sandbox at all proves nothing.
func TestEveryConfinementCheckFailsOnNone(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the check of the checks")
	}
	for _, c := range append(confinement(), caps()...) {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, sandbox.None())
			f.afterKill = 200 * time.Millisecond
			if c.run(f) == nil {
				t.Error("the check passed")
			}
		})
	}
}
