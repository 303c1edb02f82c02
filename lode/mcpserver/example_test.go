package mcpserver_test

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/mcpserver"
)

func ExampleAddSession() {
	type person struct {
		Name string `json:"name"`
	}
	greet := lode.NewTool("greet", "Greet a person.", func(_ context.Context, p person) (string, error) {
		return "hello, " + p.Name, nil
	})
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Tools: []lode.Tool{greet}})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	session, _ := engine.Create(ctx, lode.Spec{Allow: lode.Allow("greet")})

	server := mcp.NewServer(&mcp.Implementation{Name: "greeter"}, nil)
	if err := mcpserver.AddSession(ctx, server, session); err != nil {
		fmt.Println(err)
		return
	}

	// A program would call server.Run(ctx, &mcp.StdioTransport{}).
	near, far := mcp.NewInMemoryTransports()
	_, _ = server.Connect(ctx, far, nil)
	client, _ := mcp.NewClient(&mcp.Implementation{Name: "client"}, nil).Connect(ctx, near, nil)
	defer client.Close()
	result, _ := client.CallTool(ctx, &mcp.CallToolParams{Name: "greet", Arguments: person{"Ada"}})
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
	// Output: hello, Ada
}
