package writer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode"
)

const goalsField = "prove"

// changeGoals replaces the goals of a session that is judged strictly, which it then stays.
func (a *access) changeGoals(req lode.Request) error {
	field, given := req.Fields[goalsField]
	if !given || req.Repeated {
		return nil
	}
	var asked Terms
	switch err := asked.read(lode.Fields{goalsField: field}); {
	case err != nil:
		return err
	case req.Occasion != lode.OnChange || string(field) == "null":
		return errors.New("prove is changed by a message, with a list of theorems")
	case slices.Equal(asked.Prove, a.Verify.Prove):
		return nil
	case !a.Verify.Check || a.Command != "":
		return errors.New("prove can be changed only in a Lean session that was created with goals, or with verify.check")
	case req.Running:
		return fmt.Errorf("%w: the goals cannot be changed during a run", lode.ErrConflict)
	}
	a.Verify.Prove, a.Verification = asked.Prove, nil // which was of other goals
	return nil
}

// goals returns them as they are now. The rest of what a gate wants never changes.
func (g *gate) goals() []string { return g.lun.access().Verify.Prove }
