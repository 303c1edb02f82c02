package provider_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// parrot is a Model that repeats the last message, a word at a time.
type parrot struct{}

func (parrot) Info() provider.Info { return provider.Info{API: "parrot", Name: "grey"} }

func (parrot) Stream(_ context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		if len(req.Messages) == 0 {
			yield(provider.Delta{}, &provider.Error{Kind: provider.BadRequest, Message: "nothing to repeat"})
			return
		}
		text := req.Messages[len(req.Messages)-1].Text
		for word := range strings.SplitAfterSeq(text, " ") {
			if !yield(provider.Delta{Text: word}, nil) {
				return
			}
		}
		yield(provider.Delta{Reply: &provider.Reply{Text: text, Stop: "stop"}}, nil)
	}
}

func ExampleModel() {
	req := &provider.Request{Messages: []*provider.Message{{Role: provider.RoleUser, Text: "hello there"}}}
	reply, err := provider.Complete(context.Background(), parrot{}, req, func(delta provider.Delta) {
		fmt.Printf("%q\n", delta.Text)
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	// Output:
	// "hello "
	// "there"
	// hello there
}

func ExampleError() {
	_, err := provider.Complete(context.Background(), parrot{}, &provider.Request{}, nil)
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Kind == provider.BadRequest {
		fmt.Println(failure)
	}
	// Output: bad request: nothing to repeat
}
