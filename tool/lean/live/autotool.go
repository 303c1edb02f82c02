package live

import (
	"context"
	"time"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/internal/brief"
)

// maxSubgoals keeps the answer of lean_auto within the size of a result.
const maxSubgoals = 8

type autoArgs struct {
	Address
	Seconds int      `json:"seconds,omitempty" validate:"min=1,max=280" jsonschema_description:"How long to search. 20 by default."`
	Hints   []string `json:"hints,omitempty" validate:"max=64" jsonschema_description:"Names of lemmas that may help."`
}

// AutoTool returns the tool "lean_auto". See [Server.Auto].
func AutoTool(s *Server) tool.Tool {
	const description = "Search for a proof of the goal at a sorry, without changing the file: by unfolding, case splits, induction, simp, omega and grind. " +
		"Try it before you write a proof. The outcome is proved, with a script that Lean's kernel has checked, to write in place of the sorry; " +
		"refuted, with a checked counterexample, so that the goal cannot be proved; or open, with the subgoals that are left " +
		"and a partial script that leads to them."
	return tool.New("lean_auto", description, func(ctx context.Context, in autoArgs) (tool.Result, error) {
		return s.answer("lean_auto", in.Path, func() (any, error) {
			result, err := s.Auto(ctx, AutoRequest{At: in.At(), Limit: time.Duration(in.Seconds) * time.Second, Hints: in.Hints})
			result.Subgoals = first(result.Subgoals, maxSubgoals)
			for i, goal := range result.Subgoals {
				result.Subgoals[i] = brief.Text(goal, 4000)
			}
			return result, err
		}), nil
	}).Strict().With(tool.RunsCode | tool.ReportsWrites)
}
