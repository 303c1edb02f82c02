package prove

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/lean/ops"
	"github.com/lode-agent/lode/tool/workspace"
)

const diagnoseWait = 30 * time.Second

// toolkit gives each attempt at a goal the tools of its bench.
func (p *prover) toolkit(g *goal) lode.Toolkit {
	toolkit := lode.Toolkit{Name: "prove"}
	for _, t := range p.benches[0].tools() {
		toolkit.Tools = append(toolkit.Tools, t.Name())
	}
	described := g.describe()
	toolkit.Open = func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		b := p.benches[benchOf(env)]
		hook := func(ctx context.Context, call provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
			p.tell(Step{Kind: Calling, File: g.file.shown, Goal: described, Attempt: benchOf(env) + 1, Tool: call.Name})
			if call.Name != "edit" && call.Name != "write" {
				return next(ctx), nil
			}
			return b.change(ctx, g.file, call, next)
		}
		return &lode.Kit{Tools: b.tools(), Hooks: lode.Hooks{Tool: hook}}, nil
	}
	return toolkit
}

func (b *bench) tools() []lode.Tool {
	return []lode.Tool{
		workspace.Read(b.ws), workspace.Ls(b.ws), workspace.Grep(b.ws), workspace.Glob(b.ws), workspace.Write(b.ws), workspace.Edit(b.ws),
		live.LSP(b.server), live.ProbeTool(b.server), live.AutoTool(b.server), ops.Search(b.index, b.server),
	}
}

// change keeps a model from work on other files, which would be lost, and adds Lean's word on this one.
func (b *bench) change(ctx context.Context, f *file, call provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
	var args struct{ Path string }
	_ = json.Unmarshal([]byte(call.Arguments), &args) // they have been validated
	if !filepath.IsAbs(args.Path) {
		args.Path = filepath.Join(b.ws.ProjectDir(), args.Path)
	}
	if filepath.Clean(args.Path) != b.path(f) {
		only, _ := filepath.Rel(b.ws.ProjectDir(), b.path(f))
		return lode.ToolResult{}, fmt.Errorf("only %s may change", only)
	}
	result := next(ctx)
	if !result.IsError {
		result.Content += "\n\n" + live.Diagnose(ctx, b.server, b.path(f), diagnoseWait)
	}
	return result, nil
}
