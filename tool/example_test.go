package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
)

func Example() {
	type args struct {
		Word  string `json:"word" jsonschema_description:"What to say."`
		Times int    `json:"times" validate:"min=1,max=3"`
	}
	repeat := tool.New("repeat", "Repeat a word.", func(_ context.Context, in args) (string, error) {
		return strings.Repeat(in.Word, in.Times), nil
	})
	set, err := tool.NewSet(repeat.ReadOnly())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(repeat.Schema()))

	p := policy.New(policy.Allow("repeat"))
	for _, arguments := range []string{`{"word":"ha","times":2}`, `{"word":"ha","times":9}`, `{"times":1}`} {
		call, err := set.Prepare(p, "repeat", []byte(arguments))
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(call.Run(context.Background()).Content)
	}
	// Output:
	// {"properties":{"word":{"type":"string","description":"What to say."},"times":{"type":"integer","maximum":3,"minimum":1}},"type":"object","required":["word","times"]}
	// haha
	// invalid arguments: 'times' must be at most 3
	// invalid arguments: 'word' is required
}

func ExampleRaw() {
	schema := json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"}}}`)
	forward := tool.Raw("forward", "Pass a request on.", schema,
		func(ctx context.Context, arguments json.RawMessage) (tool.Result, error) {
			return tool.Result{Content: fmt.Sprintf("%s sent %s", tool.OriginOf(ctx).Session, arguments)}, nil
		})
	set, err := tool.NewSet(forward)
	if err != nil {
		log.Fatal(err)
	}
	call, err := set.Prepare(policy.New(), "forward", []byte(`{"id":7}`))
	if err != nil {
		log.Fatal(err)
	}
	ctx := tool.WithOrigin(context.Background(), tool.Origin{Session: "s1", Call: "c1"})
	fmt.Println(call.Run(ctx).Content)
	// Output: s1 sent {"id":7}
}

func ExampleTool_Err() {
	type args struct {
		Done chan bool `json:"done"`
	}
	wait := tool.New("wait", "Wait.", func(context.Context, args) (string, error) { return "", nil })
	fmt.Println(wait.Err())
	// Output: tool "wait": field Done: the type chan bool is not supported in arguments
}
