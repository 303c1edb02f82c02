// Package tooltest calls a tool in a test, the way that a session would.
package tooltest

import (
	"context"
	"testing"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
)

// Call returns what the model would see on calling subject with these JSON
// arguments, so refused arguments are an error result. A mistake in the tool's
// definition fails the test.
func Call(t testing.TB, subject tool.Tool, arguments string) tool.Result {
	t.Helper()
	return CallContext(t.Context(), t, subject, arguments)
}

// CallContext is [Call] with a context of the caller's.
func CallContext(ctx context.Context, t testing.TB, subject tool.Tool, arguments string) tool.Result {
	t.Helper()
	set, err := tool.NewSet(subject)
	if err != nil {
		t.Fatal(err)
	}
	call, err := set.Prepare(policy.New(), subject.Name(), []byte(arguments))
	if err != nil {
		return tool.Errorf("%v", err)
	}
	return call.Run(ctx)
}
