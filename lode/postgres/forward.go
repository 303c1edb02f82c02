package postgres

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
)

// forwardedHeader marks a request from another node, which is served where it arrives.
const forwardedHeader = "Lode-Forwarded"

// Forward wraps the handler of package httpapi, at the root of its paths. A
// request that changes a session, or needs its checkout, goes to the living node
// that last held it, where its warrants and build outputs are. That node checks
// the caller's token itself. Logs, events and lists are read where they arrive.
func (s *Store) Forward(api http.Handler) http.Handler {
	transport := &http.Transport{IdleConnTimeout: time.Minute} // no proxy: requests carry warrants
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if hmac.Equal([]byte(r.Header.Get(forwardedHeader)), []byte(proof(s.secret.Reveal(), r))) {
			api.ServeHTTP(w, r)
			return
		}
		route := routeOf(r)
		to, err := s.holder(ctx, route)
		if err != nil || to.id == s.node || to.url == nil {
			api.ServeHTTP(w, r)
			return
		}

		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go s.cancelIfGone(ctx, cancel, to.id)
		if route.optional {
			defer time.AfterFunc(s.opts.Silence/5, cancel).Stop()
		}
		(&httputil.ReverseProxy{
			Transport: transport,
			Rewrite: func(p *httputil.ProxyRequest) {
				p.SetURL(to.url)
				p.Out.Host = r.Host
				p.Out.Header.Set(forwardedHeader, proof(to.secret, r))
			},
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
				if route.optional {
					api.ServeHTTP(w, r)
					return
				}
				s.opts.Logger.Warn("a request could not be forwarded", "node", to.url, "error", err)
				body, _ := wire.Marshal(wire.Error{Error: "the session's node does not answer, and another is about to take over", Code: "closed"})
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Retry-After", "2")
				w.WriteHeader(http.StatusServiceUnavailable)
				_, _ = w.Write(body)
			},
		}).ServeHTTP(w, r.WithContext(ctx))
	})
}

// proof can be made only by one who has read the node's secret in the database.
func proof(secret string, r *http.Request) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(r.Method + " " + r.URL.Path))
	return hex.EncodeToString(mac.Sum(nil))
}

// A route names the session that a request is best served beside, if there is one.
type route struct {
	id, key string
	// optional marks a status, which any node can give but for what is in the holder's memory.
	optional bool
}

func routeOf(r *http.Request) route {
	rest, ok := strings.CutPrefix(r.URL.Path, "/v0/sessions")
	id, action, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
	switch reads := r.Method == http.MethodGet; {
	case ok && rest == "" && r.Method == http.MethodPost:
		return route{key: requestKey(r)}
	case !ok || !validID.MatchString(id) || reads && action != "" && action != "diff":
		return route{}
	default:
		return route{id: id, optional: reads && action == ""}
	}
}

// requestKey looks into a creation, since one that is retried brings fresh warrants.
func requestKey(r *http.Request) (key string) {
	var seen bytes.Buffer
	_, _ = io.CopyN(&seen, r.Body, 4<<20) // the handler meets any error again
	fields, _ := lode.ParseFields(seen.Bytes())
	_ = fields.Decode("requestKey", &key)
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&seen, r.Body), r.Body}
	return key
}

type peer struct {
	id, secret string
	url        *url.URL // nil if it cannot be reached
}

// holder finds the living node that last held the session.
func (s *Store) holder(ctx context.Context, r route) (p peer, err error) {
	if r.id == "" && r.key == "" {
		return p, pgx.ErrNoRows
	}
	var address string
	err = s.row(ctx, `SELECT n.id, n.secret, n.url FROM lode_sessions s JOIN lode_nodes n ON n.id = s.node AND n.expires > now()
		WHERE s.id = $1 OR s.key = $2 AND s.key <> '' LIMIT 1`, []any{r.id, []byte(r.key)}, &p.id, &p.secret, &address)
	if err == nil && address != "" {
		p.url, err = url.Parse(address)
	}
	return p, err
}

// cancelIfGone gives up on a node that is paused, or cut off, once it has expired.
func (s *Store) cancelIfGone(ctx context.Context, cancel func(), node string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(s.opts.Silence / 5):
		}
		if err := s.row(ctx, `SELECT 1 FROM lode_nodes WHERE id = $1 AND expires > now()`, []any{node}, nil); errors.Is(err, pgx.ErrNoRows) {
			cancel()
		}
	}
}
