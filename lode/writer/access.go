package writer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/repo/brokered"
	"github.com/lode-agent/lode/tool/lun"
)

// access is what a session may reach, as whom, and on what terms. Its parts constrain one
// another, so they are the state of one toolkit, and are checked together.
type access struct {
	// Model is not set if the session uses Settings.Model.
	Model storedEndpoint `json:"model,omitzero"`
	// Identities are fixed by the first credentials of each slot, which is
	// brokered from then on.
	Identities map[Slot]liaison.Identity `json:"identities,omitempty"`

	// Limits are nil if the session was lent no execution.
	Limits    *lunclient.Limits   `json:"limits,omitzero"`
	Contracts lunclient.Contracts `json:"contracts,omitzero"`
	Builds    lun.Builds          `json:"builds,omitzero"`

	Command checkCommand `json:"command,omitzero"`
	// ProposedFrom is the file that suggested Command, if nobody chose it.
	ProposedFrom string `json:"proposedFrom,omitzero"`

	Verify Verify    `json:"verify,omitzero"`
	Gate   gateState `json:"gate,omitzero"`
	// FirstTree is read from sessions of format 1, and moved into Gate.
	FirstTree    string        `json:"firstTree,omitzero"`
	Verification *Verification `json:"verification,omitzero"`

	live secrets
}

func (a *access) bounds() *lunclient.Bounds {
	if a.Limits == nil {
		return nil
	}
	return &a.Limits.Current
}

// secrets are the part of access that is never stored.
type secrets struct {
	credentials map[Slot]liaison.Credentials
	execution   *lunclient.Execution
}

const accessName = "access"

func accessToolkit(s *Settings) lode.Toolkit {
	return lode.Toolkit{
		Name:  accessName,
		Tools: []string{"check", "publish", "lun_build", "lun_call"},
		Apply: func(state lode.State, req lode.Request) (lode.State, error) {
			return changeAccess(state, func(a *access) error { return s.apply(a, req) })
		},
		Controls:  []string{goalsField},
		Survey:    surveyAccess,
		Authority: []string{"execution"},
		Model:     s.modelInfo,
		Models:    s.models,
		Launch:    s.launches,
		Status:    s.accessStatus,
		Remote:    s.remote,
		Open:      s.openAccess,
	}
}

func (s *Settings) openAccess(ctx context.Context, env *lode.Env) (*lode.Kit, error) {
	a, err := accessOf(env.State())
	if err != nil {
		return nil, err
	}
	kit := &lode.Kit{Model: s.modelOf(env)}
	if env.Workspace == nil {
		return kit, nil
	}
	session := &lunSession{env: env}
	if a.Command != "" {
		s.equipForCommand(env, &a, kit)
	} else if session, err = s.equipForLun(env, &a, kit); err != nil {
		return nil, err
	}
	if env.Checkout == nil && env.Workspace.Snapshots() == nil {
		return kit, nil
	}
	return kit, s.equipGate(ctx, session, &a, kit)
}

// updateAccess changes a session's access, durably.
func updateAccess(env *lode.Env, change func(*access)) error {
	return env.Update(func(state lode.State) (lode.State, error) {
		return changeAccess(state, func(a *access) error { change(a); return nil })
	})
}

// accessOf returns a copy, which the caller may change.
func accessOf(state lode.State) (a access, err error) {
	a.Identities = map[Slot]liaison.Identity{}
	if state.Saved != nil {
		err = json.Unmarshal(state.Saved, &a)
	}
	a.live.credentials = map[Slot]liaison.Credentials{}
	if live, ok := state.Live.(secrets); ok {
		maps.Copy(a.live.credentials, live.credentials)
		a.live.execution = live.execution
	}
	return a, err
}

// changeAccess returns the state after change, if all of it still holds together.
func changeAccess(state lode.State, change func(*access) error) (lode.State, error) {
	a, err := accessOf(state)
	if err != nil {
		return state, err
	}
	if err := change(&a); err != nil {
		return state, err
	}
	if err := a.checkOrganization(); err != nil {
		return state, err
	}
	saved, err := wire.Marshal(a) // which keeps a script's arguments as they were sent
	return lode.State{Saved: saved, Live: a.live}, err
}

func (s *Settings) apply(a *access, req lode.Request) error {
	switch req.Occasion {
	case lode.OnImport:
		return a.adopt(req.Fields)
	case lode.OnFork:
		a.Builds, a.Verification, a.Gate = lun.Builds{}, nil, a.Gate.forked()
		return nil
	}
	offered, err := offeredCredentials(req.Occasion, req.Fields)
	if err != nil {
		return err
	}
	if req.Occasion == lode.OnCreate {
		a.Command = checkCommand(s.CheckCommand)
	}
	if err := s.applyModel(a, req, cmp.Or(a.Identities[ModelSlot].Provider, offered[ModelSlot].Identity().Provider)); err != nil {
		return err
	}
	for _, slot := range slots() {
		if creds, ok := offered[slot]; ok {
			if err := a.admit(slot, creds, req.Source); err != nil {
				return err
			}
		}
	}
	return s.applyTerms(a, req)
}

// applyModel gives a new session its model, or switches that of an idle one.
// Vendor is the provider of the session's model credentials, if it has any.
func (s *Settings) applyModel(a *access, req lode.Request, vendor string) error {
	// A session with no repository may exist only to have its tools called.
	modelless := req.Source == lode.Source{} && req.Fields == nil && !s.Endpoint.isSet()
	if req.Occasion == lode.OnRetry || req.Occasion == lode.OnRefresh || modelless {
		return nil
	}
	e, err := s.requestedEndpoint(req.Fields)
	switch {
	case err != nil:
		return err
	case req.Occasion == lode.OnCreate:
		a.Model.Endpoint, err = s.endpointFor(e, vendor)
		return err
	case e.equal(Endpoint{}) && req.Fields["model"] != nil && string(req.Fields["model"]) != "null":
		return errors.New("the model field names no model and no setting")
	case e.equal(Endpoint{}):
		return nil
	}
	if e, err = s.switchedEndpoint(e, a.Model.Endpoint, vendor); err != nil || e.equal(a.Model.Endpoint) {
		return err
	} else if req.Running {
		return fmt.Errorf("%w: the model cannot be changed during a run", lode.ErrConflict)
	}
	a.Model.Endpoint = e
	if vendor != "" {
		if err := a.checkRoute(vendor); err != nil {
			return err
		}
	}
	return s.checkAccess(e, vendor != "")
}

// admit replaces the credentials of a slot.
func (a *access) admit(slot Slot, creds liaison.Credentials, source lode.Source) error {
	identity := creds.Identity()
	err := a.checkIdentity(slot, identity)
	if slot == ModelSlot {
		err = cmp.Or(err, a.checkModelWarrant(creds.Primary()))
	} else {
		err = cmp.Or(err, brokered.Check(source, identity))
	}
	if err != nil {
		return fmt.Errorf("%s credentials: %w", slot, err)
	}
	a.Identities[slot], a.live.credentials[slot] = identity, creds
	return nil
}

func (a *access) checkIdentity(slot Slot, offered liaison.Identity) error {
	fixed, ok := a.Identities[slot]
	changed := func(part, was string) error {
		return fmt.Errorf("the %s cannot change from %s: start a new session", part, was)
	}
	switch {
	case !ok || offered == fixed:
		return nil
	case offered.Provider != fixed.Provider:
		return changed("provider", fixed.Provider)
	case offered.Account != fixed.Account:
		return changed("account", fixed.Account)
	default:
		return changed("organization", fixed.Org)
	}
}

func (a *access) checkModelWarrant(w liaison.Warrant) error {
	if w.Action() != liaison.Generate {
		return fmt.Errorf("the warrant's action must be %s", liaison.Generate)
	}
	if !a.Model.isSet() {
		return errors.New("this session uses the host's own model: name one in the model field of a new session")
	}
	return a.checkRoute(w.Provider())
}

func (a *access) checkRoute(vendor string) error {
	route, err := catalog.Lookup(vendor, a.Model.Name)
	if err == nil && route.API != a.Model.API {
		return fmt.Errorf("%s serves %s in the API %q, and model.api is %q", vendor, a.Model.Name, route.API, a.Model.API)
	}
	return err
}

// checkOrganization holds all of a session's authority to one organization.
func (a *access) checkOrganization() error {
	orgs := map[string]bool{}
	for _, identity := range a.Identities {
		orgs[identity.Org] = true
	}
	if a.Limits != nil {
		orgs[a.Limits.Launch.Binding.Org] = true
	}
	if len(orgs) > 1 {
		return errors.New("all of a session's credentials, and its execution, must belong to one organization")
	}
	return nil
}

func (s *Settings) accessStatus(state lode.State) lode.Fields {
	a, _ := accessOf(state) // if it is damaged, the next run says so
	model := Endpoint{Provider: a.Model.Provider, API: a.Model.API, Name: a.Model.Name, BaseURL: a.Model.BaseURL}
	if !model.isSet() && s.Model != nil {
		model.API, model.Name = s.Model.Info().API, s.Model.Info().Name
	}
	held, expire := map[Slot]bool{"execution": a.live.execution != nil}, map[Slot]*int64{}
	for _, slot := range slots() {
		creds := a.live.credentials[slot]
		held[slot], expire[slot] = !creds.IsZero(), nil
		if end := creds.Expires(); !end.IsZero() {
			expire[slot] = new(end.UnixMilli())
		}
	}
	fields := lode.Fields{}
	fields["model"], _ = json.Marshal(model)
	fields["credentials"], _ = json.Marshal(held)
	fields["credentialsExpire"], _ = json.Marshal(expire)
	fields["execution"], _ = json.Marshal(a.bounds())
	fields["buildContracts"], _ = json.Marshal(a.Contracts)
	fields["lastBuild"], _ = json.Marshal(wire.OrNull(a.Builds.Last.ID))
	fields["verification"], _ = json.Marshal(a.Verification)
	if len(a.Verify.Prove) > 0 {
		fields[goalsField], _ = json.Marshal(a.Verify.Prove)
	}
	if a.ProposedFrom != "" {
		fields[proposedField], _ = json.Marshal(a.ProposedFrom)
	}
	a.Gate.show(fields)
	return fields
}
