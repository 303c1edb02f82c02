package writer

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/tool/workspace"
)

// A checkCommand stands in for Lake. It is stored with a session, whose
// language must not depend on the settings of whoever resumes it.
// Empty means a Lean project.
type checkCommand string

// noCheck is the command of a project that is not Lean's, and has no check. To the shell it is no command either.
const noCheck checkCommand = ":"

// commandField is where a session's status shows its command.
const commandField = "checkCommand"

// keepCommand is the Apply of a toolkit whose whole state is the command.
func (s *Settings) keepCommand(state lode.State, req lode.Request) (_ lode.State, err error) {
	if req.Occasion == lode.OnCreate && s.CheckCommand != "" {
		state.Saved, err = wire.Marshal(s.CheckCommand)
	}
	return state, err
}

// commandOf reads what keepCommand stored.
func commandOf(env *lode.Env) (command checkCommand, err error) {
	if saved := env.State().Saved; saved != nil {
		err = json.Unmarshal(saved, &command)
	}
	return command, err
}

func commandStatus(state lode.State) lode.Fields {
	if state.Saved == nil {
		return nil
	}
	if isNoCheck(state.Saved) {
		return lode.Fields{commandField: json.RawMessage(`""`)}
	}
	return lode.Fields{commandField: state.Saved}
}

// withheldByCommand names the tools for Lean and lun, if keepCommand stored anything.
func withheldByCommand(saved json.RawMessage) []string {
	if saved == nil {
		return nil
	}
	if isNoCheck(saved) {
		return append(leanTools(), "check")
	}
	return leanTools()
}

func leanTools() []string {
	return []string{"lsp", "lean_probe", "lean_save", "lean_auto", "lean_search", "lun_build", "lun_call"}
}

func isLeanTool(name string) bool { return slices.Contains(leanTools(), name) }

func isNoCheck(saved json.RawMessage) bool {
	var command checkCommand
	return json.Unmarshal(saved, &command) == nil && command == noCheck
}

// leanOnly keeps a toolkit, which must have no state, from sessions that have a command.
func (s *Settings) leanOnly(toolkit lode.Toolkit) lode.Toolkit {
	open := toolkit.Open
	toolkit.Apply = s.keepCommand
	toolkit.Survey = func(_ lode.State, survey lode.Survey) (lode.State, error) { return survey.State(projectName), nil }
	toolkit.Open = func(ctx context.Context, env *lode.Env) (*lode.Kit, error) {
		if command, err := commandOf(env); err != nil || command != "" {
			return nil, err
		}
		return open(ctx, env)
	}
	return toolkit
}

// equipForCommand stands in for equipForLun.
func (s *Settings) equipForCommand(env *lode.Env, a *access, kit *lode.Kit) {
	kit.Tools = []lode.Tool{workspace.Check(env.Workspace, string(a.Command), s.CheckTimeout)}
	kit.Prompt = func(context.Context) (string, error) { return a.Verify.prompt(a.Command), nil }
}
