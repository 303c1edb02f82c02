package writer

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/lode/writer/internal/kind"
	"github.com/lode-agent/lode/lunclient"
)

// proposedField is where a session's status names the file that its check was proposed from.
const proposedField = "checkProposedFrom"

// surveyProject gives a new session that has no check command the one that its files suggest.
// It is left to Lean if they are Lean's, or if its request makes sense only there.
func (s *Settings) surveyProject(state lode.State, survey lode.Survey) (lode.State, error) {
	a, err := accessOf(survey.State(accessName))
	if err != nil || state.Saved != nil || a.asksForLean() || slices.ContainsFunc(survey.Allow.Names(), isLeanTool) {
		return state, err
	}
	found := kind.Of(survey.Files, survey.Project)
	switch {
	case found.Lean, found.Manifest == "" && s.LunURL != "": // lun's clients start projects among any files
		return state, nil
	case found.Check != "":
		state.Saved, err = wire.Marshal(found.Check)
	case a.Verify.Check:
		return state, errors.New("verify needs a check, and the project's files suggest none: give a check command, as with --check")
	default:
		state.Saved, err = wire.Marshal(noCheck)
	}
	return state, err
}

func (a *access) asksForLean() bool {
	v := a.Verify
	_, lunCredentials := a.Identities[LunSlot]
	return v.Lun || len(v.Prove)+len(v.Change)+len(v.Assume) > 0 || a.Limits != nil || lunCredentials || !a.Contracts.Equal(lunclient.Contracts{})
}

// surveyAccess takes over the command that surveyProject has settled on.
func surveyAccess(state lode.State, survey lode.Survey) (lode.State, error) {
	saved := survey.State(projectName).Saved
	if saved == nil {
		return state, nil
	}
	return changeAccess(state, func(a *access) error {
		given := a.Command
		err := json.Unmarshal(saved, &a.Command)
		if given == "" && a.Command != noCheck {
			a.ProposedFrom = kind.Of(survey.Files, survey.Project).Manifest
		}
		return err
	})
}

// CheckNote tells the user what a session's check runs, unless they chose it or it is Lake.
func CheckNote(session lode.Status) string {
	var command, manifest string
	_ = errors.Join(session.Fields.Decode(commandField, &command), session.Fields.Decode(proposedField, &manifest)) // the writer stored strings
	const choose = "with --check, or with check in .lode/settings.toml"
	switch {
	case manifest != "":
		return fmt.Sprintf("the check is `%s`, because of %s; choose another %s", command, manifest, choose)
	case command == "" && session.Fields[commandField] != nil:
		return "the session has no check, so work is not checked; choose one " + choose
	}
	return ""
}

// ProposedCheck returns the check that a new session would get for the project in dir, as
// a working tree or a directory of its own, if nobody chose one. It is empty for Lean, and if there is none.
func ProposedCheck(dir string) (command, manifest string) {
	dirs, err := settings.ProjectDirs(dir)
	if err != nil {
		return "", ""
	}
	project, _ := filepath.Rel(dirs[0], dirs[len(dirs)-1]) // both are absolute
	found := kind.Of(os.DirFS(dirs[0]), project)
	return found.Check, found.Manifest
}
