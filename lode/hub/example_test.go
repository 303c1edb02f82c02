package hub_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/policy/sandbox"
)

// The program's main has called githost.Init. A real hub needs a real sandbox:
// see package bwrap.
func Example() {
	ctx := context.Background()
	dir := try(os.MkdirTemp("", "hub"))
	defer os.RemoveAll(dir)

	accounts := try(hub.OpenAccounts(ctx, dir))
	defer accounts.Close()
	try(accounts.CreateUser(ctx, api.NewUser{Name: "ada"}))
	token := try(accounts.CreateToken(ctx, "ada", api.NewToken{Label: "laptop"}))

	runner := try(sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()}))
	h := try(hub.Open(ctx, hub.Options{Dir: dir, Sandbox: runner}))
	defer h.Close()
	server := httptest.NewServer(h)
	defer server.Close()

	ada := try(client.New(server.URL, client.Options{Token: lode.NewSecret(token.Secret)}))
	session := try(ada.CreateSession(ctx, api.NewSession{Purpose: "A first note"}))
	try(ada.Exec(ctx, session.ID, api.Exec{Command: "echo hello > note.md && git add -A && git commit -m Greet && git push"}))
	for event, err := range ada.Log(ctx, session.ID) {
		fmt.Printf("%s %q\n", try(event, err).Op, event.Result)
	}
	// Output:
	// create ""
	// exec ""
	// push "accepted"
}

func try[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
