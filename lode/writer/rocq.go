package writer

import (
	"context"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool/rocq"
)

// rocqToolkit offers "rocq_goals" where Rocq or Coq is installed, and nothing elsewhere.
func rocqToolkit(s *Settings) lode.Toolkit {
	toolkit := lode.Toolkit{Name: "rocq"}
	if !rocq.Installed(s.Sandbox) {
		return toolkit
	}
	toolkit.Tools = []string{"rocq_goals"}
	toolkit.Open = func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		if env.Workspace == nil {
			return nil, nil
		}
		return &lode.Kit{Tools: []lode.Tool{rocq.Goals(env.Workspace)}}, nil
	}
	return toolkit
}
