package writer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode"
)

const goalsField = "prove"

// changeGoals gives a Lean session goals, or replaces them. It is judged strictly from then on.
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
	case req.Source.URL+req.Dir == "":
		return errors.New("prove needs a session with a source, or a directory")
	case a.Command != "":
		return errors.New("prove names Lean theorems, and this session's project is not checked with Lean")
	case a.Verify.Unchecked:
		return errors.New("prove needs the check, and this session was created without it")
	case req.Running:
		return fmt.Errorf("%w: the goals cannot be changed during a run", lode.ErrConflict)
	}
	a.Verify.Check, a.Verify.Prove = true, asked.Prove
	a.Verification = nil // it was of other goals
	return nil
}
