package acp

import (
	"context"
	"errors"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
)

// askMode is the first agent, with [lode.Change.AskFirst].
const askMode sdk.SessionModeId = "ask"

// A mode is an agent, and whether it asks before it acts.
type mode struct {
	sdk.SessionMode
	agent    string
	askFirst bool
}

type modes struct {
	all []mode

	mu   sync.Mutex
	next *mode // chosen during a run, which keeps its agent to the end
}

func modesOf(agents []lode.Agent) (all []mode) {
	if len(agents) == 0 {
		agents = []lode.Agent{{Name: "build"}} // as the engine has it
	}
	for _, a := range agents {
		all = append(all, mode{SessionMode: sdk.SessionMode{Id: sdk.SessionModeId(a.Name), Name: a.Name}, agent: a.Name})
	}
	if slices.ContainsFunc(all, func(m mode) bool { return m.Id == askMode }) {
		return all
	}
	return slices.Insert(all, 1, mode{
		SessionMode: sdk.SessionMode{Id: askMode, Name: string(askMode), Description: new("As " + all[0].Name + ", but asks before each edit and command")},
		agent:       all[0].agent, askFirst: true,
	})
}

func (m *modes) current(status lode.Status) sdk.SessionModeId {
	if i := slices.IndexFunc(m.all, func(m mode) bool { return m.agent == status.Agent && m.askFirst == status.AskFirst }); i >= 0 {
		return m.all[i].Id
	}
	return sdk.SessionModeId(status.Agent)
}

// changing reports whether another mode is to follow the run.
func (m *modes) changing() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.next != nil
}

func (s *session) modeState(ctx context.Context) (*sdk.SessionModeState, error) {
	status, err := s.Status(ctx)
	state := &sdk.SessionModeState{CurrentModeId: s.modes.current(status)}
	for _, m := range s.modes.all {
		state.AvailableModes = append(state.AvailableModes, m.SessionMode)
	}
	return state, err
}

// setMode takes effect at once, unless it would change the agent of a run. That
// run then asks first, so that it does nothing unseen which the new agent could not.
func (s *session) setMode(ctx context.Context, id sdk.SessionModeId) error {
	i := slices.IndexFunc(s.modes.all, func(m mode) bool { return m.Id == id })
	if i < 0 {
		return invalidf("there is no mode %.64q", id)
	}
	s.modes.mu.Lock()
	defer s.modes.mu.Unlock()
	s.modes.next = &s.modes.all[i]
	return s.enterNextMode(ctx)
}

// settleMode enters the mode that was chosen during a run, if there is one.
func (s *session) settleMode(ctx context.Context) error {
	s.modes.mu.Lock()
	defer s.modes.mu.Unlock()
	return s.enterNextMode(ctx)
}

func (s *session) enterNextMode(ctx context.Context) error {
	next := s.modes.next
	if next == nil {
		return nil
	}
	status, err := s.Status(ctx)
	if err == nil {
		change := lode.Change{AskFirst: &next.askFirst}
		if status.Agent != next.agent {
			change.Agent = next.agent
		}
		err = s.Update(ctx, change)
	}
	if errors.Is(err, lode.ErrConflict) {
		return s.Update(ctx, lode.Change{AskFirst: new(true)})
	}
	s.modes.next = nil
	return err
}
