package providertest_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/providertest"
)

func Example() {
	double := providertest.New("anthropic", providertest.Options{
		Answer: func(c providertest.Conversation) providertest.Reply {
			return providertest.Reply{Text: "You said: " + c.Messages[0].Text}
		},
	})
	server := httptest.NewServer(double)
	defer server.Close()

	model, err := anthropic.New("claude-opus-5-5", anthropic.Options{BaseURL: server.URL + "/v1"})
	if err != nil {
		log.Panic(err)
	}
	request := &provider.Request{Messages: []*provider.Message{{Role: provider.RoleUser, Text: "hello"}}}
	reply, err := provider.Complete(context.Background(), model, request, nil)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(reply.Text)
	fmt.Println(double.Requests()[0].InputBytes, "bytes")
	// Output:
	// You said: hello
	// 5 bytes
}
