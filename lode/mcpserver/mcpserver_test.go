package mcpserver_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/mcpserver"
	"github.com/lode-agent/lode/lode/mcpserver/mcptest"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type number struct {
	N json.Number `json:"n"`
}

func TestOfficialClientOverHTTP(t *testing.T) {
	for _, protocol := range mcptest.Protocols() {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
			defer stop()
			release := make(chan struct{})
			tools := []lode.Tool{
				lode.NewTool("echo", "Echo.", func(_ context.Context, in number) (lode.ToolResult, error) {
					return lode.ToolResult{Content: in.N.String(), Structured: []byte(`{"n":` + in.N + `}`)}, nil
				}).ReadOnly().Strict(),
				lode.NewTool("wait", "Wait.", func(ctx context.Context, _ struct{}) (lode.ToolResult, error) {
					mcpserver.Log(ctx, "warning", number{"1"})
					mcpserver.Progress(ctx, "waiting")
					select {
					case <-release:
					case <-ctx.Done():
					}
					return lode.ToolResult{Content: "released", Structured: []byte(`[1]`)}, nil
				}),
			}
			engine, err := lode.Open(ctx, lode.Config{Tools: tools})
			ok(t, err)
			defer engine.Close()
			session, err := engine.Create(ctx, lode.Spec{})
			ok(t, err)
			server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
			ok(t, mcpserver.Add(server, tools, mcpserver.Selector{Name: "room", Required: true},
				func(_ context.Context, _ *mcp.CallToolRequest, key string) (mcpserver.Session, error) {
					if key != "a" {
						return nil, errors.New("no such room")
					}
					return session, nil
				}))
			handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
				&mcp.StreamableHTTPOptions{Stateless: protocol != "2025-11-25"})
			web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "Bearer sesame" {
					http.Error(w, "no token", http.StatusUnauthorized)
					return
				}
				handler.ServeHTTP(w, r)
			}))
			t.Cleanup(web.Close)
			client := mcptest.Connect(t, mcptest.Server{URL: web.URL, Header: map[string]string{"Authorization": "Bearer sesame"}, Protocol: protocol})
			expect := func(name, arguments string, want mcptest.Result) {
				t.Helper()
				got, err := client.Call(ctx, name, arguments)
				if diff := cmp.Diff(want, got); diff != "" || err != nil {
					t.Errorf("%s %s: %v\n%s", name, arguments, err, diff)
				}
			}

			listed, err := client.Tools(ctx)
			ok(t, err)
			schema, _ := json.Marshal(listed[0].InputSchema)
			if !listed[0].Annotations.ReadOnlyHint || listed[1].Annotations.ReadOnlyHint || !strings.Contains(string(schema), `"required":["n","room"]`) {
				t.Errorf("listed %s, %+v and %+v", schema, listed[0].Annotations, listed[1].Annotations)
			}

			waited := make(chan struct{})
			go func() {
				defer close(waited)
				expect("wait", `{"room":"a"}`, mcptest.Result{Text: "released"})
			}()
			for len(client.Progress()) == 0 && ctx.Err() == nil {
				time.Sleep(5 * time.Millisecond)
			}
			expect("echo", `{"room":"a","n":7}`, mcptest.Result{Text: "7", Structured: []byte(`{"n":7}`)})
			close(release)
			<-waited
			if diff := cmp.Diff([]mcptest.Log{{Level: "warning", Logger: "wait", Data: []byte(`{"n":1}`)}}, client.Logs()); diff != "" {
				t.Error(diff)
			}

			expect("echo", `{"n":7}`, mcptest.Result{Text: "invalid arguments: room is required", IsError: true})
			expect("echo", `{"room":1}`, mcptest.Result{Text: "invalid arguments: room must be a string", IsError: true})
			expect("echo", `{"room":"b"}`, mcptest.Result{Text: "no such room", IsError: true})
			ok(t, session.Update(ctx, lode.Change{Allow: lode.Allow("wait")}))
			if got, err := client.Call(ctx, "echo", `{"room":"a","n":7}`); err != nil || !got.IsError {
				t.Errorf("a removed tool gave %+v, %v", got, err)
			}
			if status, err := session.Status(ctx); err != nil || status.Entries != 3 {
				t.Errorf("the log has %d entries, want the 3 calls that reached the session (%v)", status.Entries, err)
			}
		})
	}
}

func TestImagesReachTheClient(t *testing.T) {
	ctx, file := t.Context(), []byte("GIF89a\x01\x00\x01\x00\x00\x00\x00,")
	tools := []lode.Tool{lode.NewTool("photo", "Look.", func(context.Context, struct{}) (lode.ToolResult, error) {
		return lode.ToolResult{Content: "taken", Images: []lode.Image{{Data: file}}}, nil
	})}
	engine, err := lode.Open(ctx, lode.Config{Tools: tools})
	ok(t, err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{})
	ok(t, err)
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	ok(t, mcpserver.Add(server, tools, mcpserver.Selector{},
		func(context.Context, *mcp.CallToolRequest, string) (mcpserver.Session, error) { return session, nil }))
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(ctx, far, nil)
	ok(t, err)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, near, nil)
	ok(t, err)
	defer client.Close()
	got, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "photo"})
	ok(t, err)
	want := []mcp.Content{&mcp.TextContent{Text: "taken"}, &mcp.ImageContent{MIMEType: "image/gif", Data: file}}
	if diff := cmp.Diff(want, got.Content); diff != "" {
		t.Error(diff)
	}
}

func TestSelectorCannotHideAnArgument(t *testing.T) {
	echo := lode.NewTool("echo", "Echo.", func(context.Context, number) (string, error) { return "", nil })
	err := mcpserver.Add(mcp.NewServer(&mcp.Implementation{}, nil), []lode.Tool{echo}, mcpserver.Selector{Name: "n"}, nil)
	if err == nil || !strings.Contains(err.Error(), `"n"`) {
		t.Errorf("got %v", err)
	}
}
