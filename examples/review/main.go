// Review has a model read the current directory and list its bugs. It needs ANTHROPIC_API_KEY.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/tool/workspace"
)

type review struct {
	Bugs []struct {
		File    string `json:"file"`
		Line    int    `json:"line" validate:"min=1"`
		Problem string `json:"problem" jsonschema_description:"What goes wrong, and for which input."`
	} `json:"bugs"`
}

func main() {
	ctx := context.Background()
	model := must(anthropic.New("claude-sonnet-5-5", anthropic.Options{
		Key: lode.NewSecret(os.Getenv("ANTHROPIC_API_KEY")), BaseURL: os.Getenv("LODE_MODEL_BASE_URL"),
	}))
	engine := must(lode.Open(ctx, lode.Config{Model: model, Tools: workspace.ReadOnly(".")}))
	defer engine.Close()
	session := must(engine.Create(ctx, lode.Spec{Allow: lode.Allow("read", "ls", "grep", "glob")}))

	task := lode.Message{Text: "Review this code, and report only real bugs.", Form: lode.FormOf[review]()}
	for u, err := range session.Stream(ctx, task) {
		switch u := must(u, err); {
		case u.Progress != nil && u.Progress.Stage == lode.CallStarted:
			log.Printf("%s %.80q", u.Progress.Call.Name, u.Progress.Call.Arguments)
		case u.Result != nil:
			for _, bug := range must(lode.AnswerOf[review](*u.Result)).Bugs {
				fmt.Printf("%s:%d: %s\n", bug.File, bug.Line, bug.Problem)
			}
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
