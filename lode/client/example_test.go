package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/client"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider/scripted"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func Example() {
	ctx := context.Background()
	engine := must(lode.Open(ctx, lode.Config{Model: scripted.New(scripted.Say("Hello."))}))
	defer engine.Close()
	id := must(engine.Create(ctx, lode.Spec{})).ID()
	server := httptest.NewServer(httpapi.New(engine, httpapi.Options{}))
	defer server.Close()

	session := must(client.New(server.URL, client.Options{})).Session(id)
	result := must(session.Run(ctx, "Say hello."))
	fmt.Println(result.Reason, result.Text)
	fmt.Println(errors.Is(session.Abort(ctx), lode.ErrConflict))
	// Output:
	// run_finished Hello.
	// true
}
