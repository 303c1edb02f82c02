package writer

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/liaison"
)

// applyTerms reads what a request says of lun and of verification.
func (s *Settings) applyTerms(a *access, req lode.Request) error {
	var execution *lunclient.Execution
	if err := req.Fields.Decode("execution", &execution); err != nil {
		return named(err)
	}
	switch req.Occasion {
	case lode.OnCreate:
		if execution != nil {
			a.Limits, a.live.execution = new(lunclient.NewLimits(execution)), execution
		}
		return cmp.Or(named(req.Fields.Decode("buildContracts", &a.Contracts)), s.admitVerify(a, req))
	case lode.OnChange, lode.OnRefresh:
		for _, name := range []string{"buildContracts", "verify", "change", "assume", "allow", "protect"} {
			if _, ok := req.Fields[name]; ok {
				return fmt.Errorf("%s is fixed when a session is created", name)
			}
		}
		return cmp.Or(a.changeGoals(req), a.lend(execution, req.Occasion))
	}
	return a.checkRetry(req.Fields, execution)
}

// checkRetry compares what the engine cannot, in a session of lode 0.5.0.
// It takes no warrants, as the bounds may have narrowed since.
func (a *access) checkRetry(request lode.Fields, execution *lunclient.Execution) error {
	var pins lunclient.Contracts
	if err := request.Decode("buildContracts", &pins); err != nil {
		return named(err)
	}
	if !pins.Equal(a.Contracts) || (execution == nil) != (a.Limits == nil) || execution != nil && !execution.Bounds().Equal(a.Limits.Launch) {
		return errors.New("the key belongs to a session with other buildContracts or another execution")
	}
	return nil
}

// named keeps an error that names its document from doing so twice.
func named(err error) error {
	if invalid, ok := errors.AsType[*lunclient.InvalidError](err); ok {
		return invalid
	}
	return err
}

// lend replaces the execution, which a message may narrow and a refresh may not.
func (a *access) lend(execution *lunclient.Execution, occasion lode.Occasion) (err error) {
	switch {
	case execution == nil:
		return nil
	case a.Limits == nil:
		return errors.New("execution cannot be added to a session that was created without one")
	case occasion == lode.OnRefresh:
		err = a.Limits.Refresh(execution)
	default:
		*a.Limits, err = a.Limits.Narrow(execution)
	}
	a.live.execution = execution
	return err
}

// adopt reads the session.json of lode 0.5.0.
func (a *access) adopt(old lode.Fields) error {
	var (
		identities      map[Slot]*liaison.Identity
		launch, current *lunclient.Bounds
	)
	err := cmp.Or(old.Decode("model", &a.Model), old.Decode("credentialBindings", &identities),
		old.Decode("executionCeiling", &launch), old.Decode("executionBounds", &current),
		old.Decode("buildContracts", &a.Contracts), old.Decode("lastBuild", &a.Builds.Last.ID))
	a.Builds.Ready = a.Builds.Last // if it failed, lun says so
	if a.Model.API != scriptedAPI {
		a.Model.Script = nil
	}
	for slot, identity := range identities {
		if identity != nil {
			a.Identities[slot] = *identity
		}
	}
	if launch = cmp.Or(launch, current); launch != nil {
		a.Limits = &lunclient.Limits{Launch: *launch, Current: *cmp.Or(current, launch)}
	}
	return err
}
