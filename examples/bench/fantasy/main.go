// Fantasy plays the benchmark's workload on charm.land/fantasy, with no log
// and no sandbox. It is a module of its own because fantasy brings vendors'
// SDKs, which take minutes to compile.
//
// Usage, in the directory whose files are read:
//
//	fantasy BASE-URL
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openaicompat"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: fantasy BASE-URL")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

type readArgs struct {
	Path string `json:"path" description:"The file to read."`
}

func read(_ context.Context, in readArgs, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
	text, err := os.ReadFile(in.Path)
	return fantasy.NewTextResponse(string(text)), err
}

func run(ctx context.Context, baseURL string) error {
	provider, err := openaicompat.New(openaicompat.WithBaseURL(baseURL), openaicompat.WithAPIKey("none"))
	if err != nil {
		return err
	}
	model, err := provider.LanguageModel(ctx, "bench")
	if err != nil {
		return err
	}
	agent := fantasy.NewAgent(model, fantasy.WithTools(fantasy.NewAgentTool("read", "Read a file.", read)))
	result, err := agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: "Read the files."})
	if err != nil {
		return err
	}
	_, err = fmt.Println(result.Response.Content.Text())
	return err
}
