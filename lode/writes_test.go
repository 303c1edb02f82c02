package lode_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/workspace"
)

func TestCheckpointsHaveWhatGoCodeWroteUnreported(t *testing.T) {
	for _, writer := range []string{"a tool", "a hook", "the user"} {
		t.Run(writer, func(t *testing.T) {
			t.Parallel()
			var file string
			scribble := func(who string) {
				if who == writer {
					ok(t, os.WriteFile(file, []byte(who), 0o644))
				}
			}
			write := uses(`write {"path": "b", "content": "1"}`)
			cfg := shellConfig(t, write, says("done"), write, says("done"))
			switch writer {
			case "a tool":
				cfg.Model = plays(write, uses(`scribble {}`), write, says("done"))
			case "a hook":
				cfg.Model = plays(write, write, says("done"))
				cfg.Hooks.Tool = func(ctx context.Context, _ provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
					defer scribble("a hook")
					return next(ctx), nil
				}
			}
			cfg.Toolkits = []lode.Toolkit{{Name: "own", Tools: []string{"write", "scribble"}, Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
				file = filepath.Join(env.Workspace.Root, "a")
				return &lode.Kit{Tools: []lode.Tool{workspace.Write(env.Workspace), tool.New("scribble", "Scribble.", func(context.Context, struct{}) (string, error) {
					scribble("a tool")
					return "", nil
				})}}, nil
			}}}
			s := create(t, open(t, cfg), lode.Spec{Source: oneFile(t).Source()})
			run(t, s, "go")
			if writer == "the user" {
				scribble("the user")
				run(t, s, "again")
			}
			beforeLastWrite := 0
			for i, e := range logOf(t, s) {
				if len(e.Calls) > 0 {
					beforeLastWrite = i
				}
			}
			_, _, text := fork(t, s, beforeLastWrite)
			same(t, text, writer)
		})
	}
}
