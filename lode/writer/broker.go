package writer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/brokered"
	"github.com/lode-agent/lode/tool"
)

// EventCredentialsWait records that work is waiting for fresh credentials.
// See [Settings.CredentialsWait].
const EventCredentialsWait lode.EventKind = "credentials_wait"

// A bearer presents the credentials in one slot of one session.
type bearer struct {
	settings *Settings
	env      *lode.Env
	slot     Slot

	mu        sync.Mutex
	supplied  liaison.Credentials // what the host's source last gave
	waitEnds  time.Time           // of the wait last logged
	waitStale time.Time           // the expiry of the credentials that it found
}

// brokered reports whether the slot has, or ever had, credentials. If so,
// nothing else may stand in for them.
func (b *bearer) brokered(ctx context.Context) (bool, error) {
	a, err := accessOf(b.env.State())
	if _, fixed := a.Identities[b.slot]; fixed || err != nil {
		return fixed, err
	}
	creds, err := b.ask(ctx)
	if errors.Is(err, liaison.ErrNoCredentials) { // the source expects some
		return true, nil
	}
	return !creds.IsZero(), err
}

// current is the slot's [liaison.Source].
func (b *bearer) current(ctx context.Context) (liaison.Credentials, error) {
	if creds, err := b.ask(ctx); err != nil || !creds.IsZero() {
		return creds, err
	}
	if creds := b.held(); !creds.IsZero() {
		return creds, nil
	}
	return liaison.Credentials{}, fmt.Errorf("no %s credentials are held, as they do not outlast a restart: %w", b.slot, liaison.ErrNoCredentials)
}

func (b *bearer) held() liaison.Credentials {
	live, _ := b.env.State().Live.(secrets)
	return live.credentials[b.slot]
}

// ask returns what the host's source has, once the session has admitted it.
func (b *bearer) ask(ctx context.Context) (creds liaison.Credentials, err error) {
	if b.settings.Credentials == nil {
		return creds, nil
	}
	if creds, err = b.settings.Credentials.call(ctx, b.env, b.slot); err != nil {
		return liaison.Credentials{}, fmt.Errorf("get %s credentials: %w", b.slot, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if creds.IsZero() || alike(creds, b.supplied) { // spares a write to disk
		return creds, nil
	}
	err = b.env.Update(func(state lode.State) (lode.State, error) {
		return changeAccess(state, func(a *access) error { return a.admit(b.slot, creds, b.env.Source) })
	})
	if err != nil {
		return liaison.Credentials{}, err
	}
	b.supplied = creds
	return creds, nil
}

// alike reports whether two credentials agree in all that is checked or shown.
func alike(a, b liaison.Credentials) bool {
	return a.Identity() == b.Identity() && a.Primary().Action() == b.Primary().Action() && a.Expires().Equal(b.Expires())
}

func (s *Settings) checkBroker() (err error) {
	if s.LiaisonURL != "" {
		_, err = liaison.NewClient(s.LiaisonURL, liaison.Options{})
	}
	return err
}

func (b *bearer) route(timeout, wait time.Duration) (*liaison.Route, error) {
	s := b.settings
	if s.LiaisonURL == "" {
		return nil, fmt.Errorf("the session's %s credentials are for a broker, and there is none: set LODE_LIAISON_URL", b.slot)
	}
	client, err := liaison.NewClient(s.LiaisonURL, liaison.Options{
		HTTPClient: s.HTTPClient, Timeout: timeout, Wait: wait, Waiting: b.logWait,
	})
	if err != nil {
		return nil, err
	}
	return client.Route(b.current), nil
}

// logWait logs one event for all the calls that wait together.
func (b *bearer) logWait(_ context.Context, cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	wait, stale := b.settings.CredentialsWait, b.held().Expires()
	if time.Now().Before(b.waitEnds) && stale.Equal(b.waitStale) {
		return
	}
	b.waitEnds, b.waitStale = time.Now().Add(wait), stale
	if err := b.env.Emit(EventCredentialsWait, fmt.Sprintf("Waiting up to %v for %s credentials: %v", wait, b.slot, cause)); err != nil {
		b.env.Logger.Warn("a wait for credentials could not be logged", "error", err)
	}
}

// remote returns plain git for a source that the broker cannot reach.
func (s *Settings) remote(env *lode.Env) (repo.Remote, error) {
	if brokered.Provider(env.Source) == "" {
		return repo.Git(s.Git), nil
	}
	return hostedRemote{&bearer{settings: s, env: env, slot: RepoSlot}}, nil
}

// A hostedRemote chooses between git and the broker at each use, because a
// session may get its first credentials after its checkout.
type hostedRemote struct{ *bearer }

func (h hostedRemote) choose(ctx context.Context) (repo.Remote, error) {
	if viaBroker, err := h.brokered(ctx); err != nil || !viaBroker {
		return repo.Git(h.settings.Git), err
	}
	wait := h.settings.CredentialsWait
	if origin := tool.OriginOf(ctx); origin.Session != "" && origin.Call == "" {
		wait = 0 // a run is starting, and can do so with the files that it has
	}
	route, err := h.route(h.settings.Limits.Git, wait)
	return brokered.New(route, brokered.Options{Cache: h.env.CacheDir}), err
}

func (h hostedRemote) Fetch(ctx context.Context, m *repo.Mirror, known repo.Head) (repo.Head, error) {
	remote, err := h.choose(ctx)
	if err != nil {
		return repo.Head{}, err
	}
	return remote.Fetch(ctx, m, known)
}

func (h hostedRemote) Push(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string) (repo.Head, error) {
	remote, err := h.choose(ctx)
	if err != nil {
		return repo.Head{}, err
	}
	return remote.Push(ctx, m, onto, commit)
}

func (h hostedRemote) Find(ctx context.Context, m *repo.Mirror, onto, commit string) (string, error) {
	remote, err := h.choose(ctx)
	if finder, ok := remote.(repo.Finder); ok && err == nil {
		return finder.Find(ctx, m, onto, commit)
	}
	return "", err
}
