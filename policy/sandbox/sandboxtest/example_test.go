package sandboxtest_test

import (
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func ExampleContract() {
	// In a _test.go file, this is func TestContract.
	_ = func(t *testing.T) {
		sandboxtest.Need(t, "bwrap")
		backend, err := bwrap.New(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		sandboxtest.Contract(t, backend)
	}
}
