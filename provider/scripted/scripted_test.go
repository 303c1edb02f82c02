package scripted_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
)

func Example() {
	model := scripted.New(scripted.Use("read", map[string]string{"path": "Shop.lean"}), scripted.Say("It is fine."))
	for turn := range 2 {
		reply, err := provider.Complete(context.Background(), model, &provider.Request{Turn: turn}, nil)
		if err != nil {
			log.Fatal(err)
		}
		for _, call := range reply.Calls {
			fmt.Println(call.Name, call.Arguments)
		}
		fmt.Print(reply.Text)
	}
	// Output:
	// read {"path":"Shop.lean"}
	// It is fine.
}

func TestScriptFromJSON(t *testing.T) {
	var script []scripted.Reply
	if err := json.Unmarshal([]byte(`[{"text": "First."}, {"text": "Looking.", "calls": [
		{"name": "a"}, {"name": "b", "arguments": null}, {"name": "c", "arguments": {"n": [1, 2]}},
		{"name": "d", "arguments": "{broken"}, {"name": "e", "arguments": ""}]}]`), &script); err != nil {
		t.Fatal(err)
	}
	model := scripted.New(script...)
	for _, tc := range []struct {
		req  provider.Request
		want provider.Reply
	}{
		{provider.Request{Turn: 1}, provider.Reply{Text: "Looking.", Stop: "tool_use", Calls: []provider.Call{
			{ID: "call_1_0", Name: "a", Arguments: "{}"},
			{ID: "call_1_1", Name: "b", Arguments: "{}"},
			{ID: "call_1_2", Name: "c", Arguments: `{"n":[1,2]}`},
			{ID: "call_1_3", Name: "d", Arguments: "{broken"},
			{ID: "call_1_4", Name: "e", Arguments: ""},
		}}},
		{provider.Request{Summary: true}, provider.Reply{Text: "(scripted summary)", Stop: "end_turn"}},
		{provider.Request{Turn: 0}, provider.Reply{Text: "First.", Stop: "end_turn"}},
		{provider.Request{Turn: 2}, provider.Reply{Text: "(the script is exhausted)", Stop: "end_turn"}},
	} {
		var streamed string
		got, err := provider.Complete(t.Context(), model, &tc.req, func(d provider.Delta) { streamed += d.Text })
		if diff := cmp.Diff(&tc.want, got); err != nil || diff != "" || streamed != tc.want.Text {
			t.Errorf("%+v: streamed %q, error %v\n%s", tc.req, streamed, err, diff)
		}
	}
}

func TestCancelledCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := provider.Complete(ctx, scripted.New(), &provider.Request{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
