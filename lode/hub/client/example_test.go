package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/sandbox"
)

func Example() {
	ctx, token := context.Background(), policy.NewSecret("a token")
	url, stop := startHub(ctx, token)
	defer stop()

	c := try(client.New(url, client.Options{Token: token}))
	session := try(c.CreateSession(ctx, api.NewSession{Purpose: "Sort a list"}))
	result := try(c.Run(ctx, session.ID, api.Exec{Command: "sort | tee fruit.md"},
		client.Streams{Stdin: strings.NewReader("pear\napple\n"), Stdout: os.Stdout}))
	fmt.Println("exit code", result.ExitCode)
	try(c.CloseSession(ctx, session.ID))

	_, err := c.Exec(ctx, session.ID, api.Exec{Command: "ls"})
	if refused, ok := errors.AsType[*api.Error](err); ok {
		fmt.Println(refused.Code, refused.Message)
	}
	// Output:
	// apple
	// pear
	// exit code 0
	// 102 there is no such session, or it has ended
}

func ExampleQuote() {
	fmt.Println(client.Quote("git", "commit", "-m", "Don't expand $HOME"))
	// Output: git commit -m 'Don'\''t expand $HOME'
}

// startHub starts a hub that confines nothing, which is fit only for an example.
func startHub(ctx context.Context, token policy.Secret) (url string, stop func()) {
	dir := try(os.MkdirTemp("", "hub"))
	runner := try(sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()}))
	h := try(hub.Open(ctx, hub.Options{Dir: dir, Sandbox: runner, Token: token}))
	server := httptest.NewServer(h)
	return server.URL, func() {
		server.Close()
		h.Close()
		os.RemoveAll(dir)
	}
}

func try[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
