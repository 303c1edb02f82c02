package writer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
)

// Verify is the "verify" field of a session request: what must hold for a run
// to finish. It is fixed when the session is created.
type Verify struct {
	// Check requires that every Lean file compiles in a fresh copy, with no
	// sorry or axiom that the session added. See [lean.Verify].
	// With [Settings.CheckCommand], it requires that the command succeeds.
	Check bool `json:"check,omitzero"`
	// Published requires that no change is unpublished.
	Published bool `json:"published,omitzero"`
	// Lun requires that lun builds the published commit. Cases imply it.
	Lun   bool   `json:"lun,omitzero"`
	Cases []Case `json:"cases,omitempty"`
}

const maxCases = 256

// UnmarshalJSON refuses unknown keys, since a misspelt one would verify nothing.
func (v *Verify) UnmarshalJSON(data []byte) error {
	type plain Verify
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode((*plain)(v))
}

func (v Verify) wanted() bool { return v.Check || v.Published || v.Lun }

func (s *Settings) admitVerify(a *access, req lode.Request) error {
	v := &a.Verify
	if err := req.Fields.Decode("verify", v); err != nil {
		return err
	}
	switch v.Lun = v.Lun || len(v.Cases) > 0; {
	case v.wanted() && req.Source.URL == "":
		return errors.New("verify needs a session with a source")
	case v.Lun && a.Command != "":
		return errors.New("verify asks for lun, which a project with a check command does not use")
	case v.Lun && s.LunURL == "":
		return errors.New("verify asks for lun, and no lun is configured: set LODE_LUN_URL")
	case len(v.Cases) > maxCases:
		return fmt.Errorf("verify.cases has more than %d cases", maxCases)
	}
	for i, c := range v.Cases {
		if err := c.validate(a.Limits); err != nil {
			return fmt.Errorf("verify.cases[%d]: %w", i, err)
		}
	}
	return nil
}

// prompt names the checks. It keeps the cases back, or a model could write to them.
func (v Verify) prompt(command checkCommand) string {
	var checks []string
	if v.Check && command != "" {
		checks = append(checks, "check passes")
	} else if v.Check {
		checks = append(checks, "every Lean file compiles in a fresh copy, with no new sorry, axiom or native_decide")
	}
	if v.Published {
		checks = append(checks, "nothing is unpublished")
	}
	if v.Lun {
		checks = append(checks, "lun builds the published commit, which answers as the task says")
	}
	if checks == nil {
		return ""
	}
	return "When you stop, your work is verified: " + strings.Join(checks, "; ") + "."
}

// verifyHooks notes the files that the session starts from, if it has not yet.
func (s *Settings) verifyHooks(ctx context.Context, session *lunSession, a *access) (lode.Hooks, error) {
	env := session.env
	if a.FirstTree == "" {
		tree, err := treeOf(ctx, env.Checkout, env.Checkout.State())
		if err == nil {
			err = updateAccess(env, func(a *access) { a.FirstTree = tree })
		}
		if err != nil {
			return lode.Hooks{}, err
		}
		a.FirstTree = tree
	}
	j := judge{
		env:    env,
		verify: func(ctx context.Context) (Verification, error) { return s.verify(ctx, session, a.Verify, a.FirstTree) },
		record: func(v *Verification) error { return updateAccess(env, func(a *access) { a.Verification = v }) },
	}
	return j.hooks(), nil
}

func treeOf(ctx context.Context, checkout *repo.Checkout, state repo.State) (string, error) {
	var tree strings.Builder
	err := checkout.Mirror().Git(ctx, nil, &tree, "rev-parse", "--verify", state.LocalBase+"^{tree}")
	return strings.TrimSpace(tree.String()), err
}

func (s *Settings) verify(ctx context.Context, session *lunSession, want Verify, firstTree string) (v Verification, err error) {
	env := session.env
	state := env.Checkout.State()
	published, err := treeOf(ctx, env.Checkout, state)
	if err != nil {
		return v, err
	}
	tree, err := env.Checkout.Snapshot(ctx)
	if err != nil {
		return v, err
	}
	if tree == published {
		v.Commit = &state.RemoteHead
	} else if want.Published {
		v.Failures = append(v.Failures, unpublished(ctx, env.Checkout))
	}
	if command := session.access().Command; want.Check && command != "" {
		failures, err := command.verify(ctx, env, s.CheckTimeout)
		v.Failures = append(v.Failures, failures...)
		return v, err
	}
	if want.Check {
		runner := s.Sandbox
		if s.Dir != "" {
			runner = runner.Hiding(s.Dir)
		}
		failures, err := lean.Verify(ctx, runner, env.Checkout.Mirror(), tree, lean.VerifyOptions{
			Options: s.leanOptions(env), Base: firstTree, Dir: filepath.Join(env.CacheDir, "verify", env.ID),
		})
		if v.Failures = append(v.Failures, failures...); err != nil {
			return v, err
		}
	}
	if want.Lun && len(v.Failures) == 0 { // cases can have effects, so they wait for the rest
		err = session.verify(ctx, want.Cases, &v)
	}
	return v, err
}

func unpublished(ctx context.Context, checkout *repo.Checkout) string {
	changes, _ := checkout.Changes(ctx) // only for their names
	var names []string
	for _, change := range changes {
		names = append(names, change.Path)
	}
	return fmt.Sprintf("There are unpublished changes. Publish or undo them: %.1000s", strings.Join(names, ", "))
}
