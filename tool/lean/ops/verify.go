package ops

import (
	"context"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

type verifyArgs struct {
	Base   string   `json:"base,omitempty" validate:"max=1024" jsonschema_description:"The git revision to compare with; a branch stands for its merge base. By default HEAD if there are uncommitted changes, or else the default branch or the parent commit."`
	Commit string   `json:"commit,omitempty" validate:"max=1024" jsonschema_description:"A git revision to judge in place of the working tree."`
	Prove  []string `json:"prove,omitempty" validate:"max=1000,dive,required" jsonschema_description:"Full names of theorems that must be proved."`
	Change []string `json:"change,omitempty" validate:"max=1000,dive,required" jsonschema_description:"Theorems, definitions and dependencies that the user allowed to change. * stands for any text."`
	Assume []string `json:"assume,omitempty" validate:"max=1000,dive,required" jsonschema_description:"Open theorems, axioms and swapped implementations that the user allowed to be relied on. * stands for any text."`
}

type verifyResult struct {
	Passed  bool           `json:"passed"`
	Summary string         `json:"summary"`
	Ledger  *ledger.Ledger `json:"ledger,omitempty"` // left out if it does not fit
}

// Verify returns the tool "lean_verify", which passes the project of ws to
// judge: [lean.JudgeLocal] with the host's sandbox and options. Its caller
// chooses the base and the grants, so it informs and is no gate.
func Verify(ws *repo.Workspace, judge func(context.Context, lean.LocalWork) (*ledger.Ledger, error)) tool.Tool {
	const description = "Judge the project's changes against a git commit, in a fresh copy. " +
		"Lists what was proved and what is open, and refuses a failed build, a weakened statement or definition, and a new sorry or axiom. " +
		"Slower than lean_sync: call it when you think you are done."
	return op("lean_verify", description, func(ctx context.Context, in verifyArgs) (verifyResult, error) {
		l, err := judge(ctx, lean.LocalWork{
			Dir: ws.ProjectDir(), Commit: in.Commit, Base: in.Base, Prove: in.Prove,
			Grants: ledger.Grants{Change: in.Change, Assume: in.Assume},
		})
		if err != nil {
			return verifyResult{}, err
		}
		result := verifyResult{Passed: l.Passed(), Summary: l.String(), Ledger: l}
		content, err := encode(result)
		if len(content) > tool.MaxContent {
			refusal := []rune(l.Refusal())
			result.Summary, result.Ledger = result.Summary+"\n"+string(refusal[:min(len(refusal), tool.MaxContent/8)]), nil
		}
		return result, err
	})
}
