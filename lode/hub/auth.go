package hub

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/internal/db"
)

// operator is the name and id of the bearer of [Options.Token]. No user can have it.
const operator = "(operator)"

// A caller is who made a request, and from where.
type caller struct {
	db.Login
	ip string
}

// admin is false for a token that is limited to some tools, which could
// otherwise make itself a wider one.
func (c caller) admin() bool { return c.User.Admin && c.Token.Tools == nil }

func (c caller) tools() lode.Allowlist {
	if c.Token.Tools == nil {
		return lode.Allowlist{}
	}
	return lode.Allow(c.Token.Tools...)
}

// within fits a token that c asks for to c's own.
func (c caller) within(want api.NewToken) api.NewToken {
	if end := c.Token.ExpiresAt; end != nil && (want.ExpiresAt.IsZero() || want.ExpiresAt.After(*end)) {
		want.ExpiresAt = *end
	}
	if want.Tools == nil {
		want.Tools = c.Token.Tools
	}
	want.Tools = slices.DeleteFunc(slices.Clone(want.Tools), func(name string) bool { return !c.tools().Allows(name) })
	return want
}

func (c caller) event(op api.Op, session string) api.Event {
	return api.Event{Op: op, Session: session, UserID: c.User.ID, TokenID: c.Token.ID, IP: c.ip}
}

// Authorize is an [httpapi.Options.Authorize] that admits the hub's users, each
// as the owner of their own agent sessions. Their engine needs [Hub.Toolkit].
func (h *Hub) Authorize(r *http.Request) (httpapi.Caller, error) {
	c, err := h.authenticate(r)
	if c.User.ID == operator { // who owns what was made before there was a hub
		c.User.ID = ""
	}
	return httpapi.Caller{Owner: c.User.ID, Admin: c.admin(), Allow: c.tools(), TokenID: c.Token.ID, Address: c.ip}, err
}

// OwnerNames is the [httpapi.Options.OwnerNames] that goes with [Hub.Authorize], whose owners are ids.
func (h *Hub) OwnerNames(ctx context.Context) (map[string]string, error) {
	users, err := h.db.Users(ctx)
	names := map[string]string{}
	for _, user := range users {
		names[user.ID] = user.Name
	}
	return names, err
}

func (h *Hub) authenticate(r *http.Request) (caller, error) {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	login, err := h.identify(r, peer.Addr())
	switch t := login.Token; {
	case errors.Is(err, db.ErrNotFound):
		return caller{}, unauthenticated("the token is wrong")
	case err != nil:
		return caller{}, err
	case t.RevokedAt != nil:
		return caller{}, unauthenticated("the token has been revoked")
	case t.ExpiresAt != nil && time.Now().After(*t.ExpiresAt):
		return caller{}, unauthenticated("the token has expired")
	case t.ID != "":
		if err := h.db.Use(r.Context(), t); err != nil { // a full disk must not lock out those who would free it
			h.opts.Logger.Warn("a token's use could not be noted", "error", err)
		}
	}
	return caller{login, h.origin(r, peer.Addr())}, nil
}

func (h *Hub) identify(r *http.Request, peer netip.Addr) (db.Login, error) {
	secret := secretOf(r)
	proxied := h.opts.UserHeader != "" && r.Header.Get(h.opts.UserHeader) != ""
	switch {
	case proxied && !h.trusts(peer):
		return db.Login{}, unauthenticated(h.opts.UserHeader + " is believed only from a trusted proxy")
	case !h.opts.Token.IsZero() && sameSecret(secret, h.opts.Token.Reveal()):
		return db.Login{User: api.User{ID: operator, Name: operator, Admin: true}, Token: api.Token{Label: "operator"}}, nil
	case proxied && !db.Secrets.MatchString(secret): // a proxy may pass on a bearer token of its own
		// A browser sends its login to the proxy whichever page asks it to.
		if http.NewCrossOriginProtection().Check(r) != nil {
			return db.Login{}, forbidden("a request from another origin needs a token")
		}
		return h.proxyLogin(r.Context(), strings.ToLower(r.Header.Get(h.opts.UserHeader)))
	case secret == "":
		return db.Login{}, unauthenticated("send a token, as Authorization: Bearer")
	}
	return h.db.BySecret(r.Context(), secret)
}

func secretOf(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

// sameSecret compares hashes, so that timing hides the length too.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func (h *Hub) proxyLogin(ctx context.Context, name string) (db.Login, error) {
	if login, err := h.db.ByProxy(ctx, name); !errors.Is(err, db.ErrNotFound) {
		return login, err
	}
	_, _ = h.accounts.CreateUser(ctx, api.NewUser{Name: name}) // who may exist already
	user, err := h.accounts.user(ctx, name)
	if err != nil || user.Name != name {
		return db.Login{}, unauthenticated("the proxy named a user who cannot log in")
	}
	if err := h.db.AddProxyToken(ctx, user.ID); err != nil {
		return db.Login{}, err
	}
	return h.db.ByProxy(ctx, name)
}

func (h *Hub) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(h.opts.Proxies, func(p netip.Prefix) bool { return p.Contains(addr.Unmap()) })
}

// origin returns the nearest address on a request's way that is not a trusted proxy.
func (h *Hub) origin(r *http.Request, addr netip.Addr) string {
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		before, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !h.trusts(addr) {
			break
		}
		addr = before
	}
	if !addr.IsValid() {
		return ""
	}
	return addr.Unmap().WithZone("").String()
}
