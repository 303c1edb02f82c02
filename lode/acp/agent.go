package acp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
)

// An agent is lode's end of one connection.
type agent struct {
	opts     Options
	editor   *sdk.AgentSideConnection
	hasForms atomic.Bool // the editor can show one

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
	closed   bool
	requests sync.WaitGroup // those that hold an engine
}

var _ sdk.AgentLoader = (*agent)(nil)

func (a *agent) Initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	forms := req.ClientCapabilities.Elicitation
	a.hasForms.Store(forms != nil && forms.Form != nil)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "lode", Version: a.opts.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (a *agent) NewSession(ctx context.Context, req sdk.NewSessionRequest) (resp sdk.NewSessionResponse, _ error) {
	err := a.handle(func() (err error) {
		s, err := a.open(ctx, req.Cwd, req.McpServers, nil)
		if err != nil {
			return err
		}
		resp.SessionId = s.id
		resp.Modes, err = s.modeState(ctx)
		// An editor drops updates of a session that it has yet to hear of. The SDK
		// ends a request's context once the answer is written.
		context.AfterFunc(ctx, s.view.commands)
		return err
	})
	return resp, err
}

func (a *agent) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (resp sdk.LoadSessionResponse, _ error) {
	err := a.handle(func() error {
		s, err := a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
		if err != nil {
			return err
		} else if err := s.replay(ctx); err != nil {
			return err
		}
		resp.Modes, err = s.modeState(ctx)
		return err
	})
	return resp, err
}

func (a *agent) ResumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (resp sdk.ResumeSessionResponse, _ error) {
	err := a.handle(func() error {
		s, err := a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
		if err == nil {
			resp.Modes, err = s.modeState(ctx)
		}
		return err
	})
	return resp, err
}

func (a *agent) ListSessions(ctx context.Context, req sdk.ListSessionsRequest) (resp sdk.ListSessionsResponse, _ error) {
	err := a.handle(func() (err error) {
		resp, err = a.list(ctx, req)
		return err
	})
	return resp, err
}

func (a *agent) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, a.withSession(req.SessionId, a.release)
}

func (a *agent) SetSessionMode(ctx context.Context, req sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	return sdk.SetSessionModeResponse{}, a.withSession(req.SessionId, func(s *session) error { return s.setMode(ctx, req.ModeId) })
}

func (a *agent) Prompt(ctx context.Context, req sdk.PromptRequest) (resp sdk.PromptResponse, _ error) {
	err := a.withSession(req.SessionId, func(s *session) (err error) {
		resp, err = s.prompt(ctx, req.Prompt)
		return err
	})
	return resp, err
}

// Cancel has nothing left to do: the SDK has ended the context of the session's prompt.
func (*agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// The SDK requires these four, which Initialize does not offer.

func (*agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, forEditor(invalidf("lode has no login: it takes a model's key from its environment"))
}

func (*agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*agent) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (*agent) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}

// handle does the work of a request, which close waits for.
func (a *agent) handle(work func() error) error {
	a.mu.Lock()
	if a.closed {
		a.mu.Unlock()
		return forEditor(errors.New("the connection has ended"))
	}
	a.requests.Add(1)
	a.mu.Unlock()
	defer a.requests.Done()
	return forEditor(work())
}

func (a *agent) withSession(id sdk.SessionId, work func(*session) error) error {
	return a.handle(func() error {
		if s := a.find(id); s != nil {
			return work(s)
		}
		return fmt.Errorf("%w: %.64q is not open: load it first", lode.ErrNotFound, id)
	})
}

// find returns nil unless the session is open.
func (a *agent) find(id sdk.SessionId) *session {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.sessions[id]
}

// release closes a session, and so lets other processes have it.
func (a *agent) release(s *session) error {
	err := s.close()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sessions[s.id] == s {
		delete(a.sessions, s.id)
	}
	return err
}

// close is for when the SDK has cancelled every request.
func (a *agent) close() (err error) {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.requests.Wait()
	for _, s := range a.sessions {
		err = errors.Join(err, s.close())
	}
	return err
}
