// Fantasy plays the benchmark's workload on charm.land/fantasy, with no log
// and no sandbox. It is a module of its own because fantasy brings vendors'
// SDKs, which take minutes to compile.
//
// Usage, in the directory whose files are read:
//
//	fantasy [-write] BASE-URL
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openaicompat"
)

func main() {
	write := flag.Bool("write", false, "offer edit and bash too")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: fantasy [-write] BASE-URL")
	}
	tools := []fantasy.AgentTool{fantasy.NewAgentTool("read", "Read a file.", read)}
	if *write {
		tools = append(tools, fantasy.NewAgentTool("edit", "Replace text in a file.", edit), fantasy.NewAgentTool("bash", "Run a command.", bash))
	}
	if err := run(context.Background(), flag.Arg(0), tools); err != nil {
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

type editArgs struct {
	Path string `json:"path" description:"The file to edit."`
	Old  string `json:"old" description:"The text to replace, which must occur once."`
	New  string `json:"new" description:"The text to put in its place."`
}

func edit(_ context.Context, in editArgs, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
	text, err := os.ReadFile(in.Path)
	if err != nil || bytes.Count(text, []byte(in.Old)) != 1 {
		return fantasy.NewTextErrorResponse("The text does not occur once."), err
	}
	err = os.WriteFile(in.Path, bytes.Replace(text, []byte(in.Old), []byte(in.New), 1), 0o600)
	return fantasy.NewTextResponse("Replaced 1 occurrence in " + in.Path + "."), err
}

type bashArgs struct {
	Command string `json:"command" description:"The command line."`
}

func bash(ctx context.Context, in bashArgs, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
	output, err := exec.CommandContext(ctx, "bash", "-c", in.Command).CombinedOutput()
	return fantasy.NewTextResponse(string(output)), err
}

func run(ctx context.Context, baseURL string, tools []fantasy.AgentTool) error {
	provider, err := openaicompat.New(openaicompat.WithBaseURL(baseURL), openaicompat.WithAPIKey("none"))
	if err != nil {
		return err
	}
	model, err := provider.LanguageModel(ctx, "bench")
	if err != nil {
		return err
	}
	agent := fantasy.NewAgent(model, fantasy.WithTools(tools...))
	result, err := agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: "Read the files."})
	if err != nil {
		return err
	}
	_, err = fmt.Println(result.Response.Content.Text())
	return err
}
