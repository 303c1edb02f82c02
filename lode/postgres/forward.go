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

// forwardedHeader marks a request from another node, which is never passed on again.
const forwardedHeader = "Lode-Forwarded"

// Forward wraps the handler of package httpapi, at the root of its paths. A
// request that changes a session, or needs its checkout, goes to the living node
// that last held it, where its warrants and build outputs are. That node checks
// the caller's token itself. Logs, events and lists are read where they arrive.
func (s *Store) Forward(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, route := r.Context(), routeOf(r)
		serve := func() {
			api.ServeHTTP(&localAnswer{ResponseWriter: w, moved: func() bool {
				now, err := s.holder(ctx, route)
				return err == nil && now.id != s.node && now.url != nil
			}}, r)
		}
		if given := r.Header.Get(forwardedHeader); hmac.Equal([]byte(given), []byte(proof(s.secret.Reveal(), r))) {
			serve()
			return
		} else if given != "" { // meant for a node that had this address; passed on, it would come back for ever
			w.WriteHeader(http.StatusMisdirectedRequest)
			return
		}
		to, err := s.holder(ctx, route)
		if err != nil || to.id == s.node || to.url == nil {
			serve()
			return
		}

		away, cancel := context.WithCancel(ctx)
		defer cancel()
		go s.cancelIfGone(away, cancel, to.id)
		if route.optional {
			defer time.AfterFunc(s.opts.Silence/5, cancel).Stop()
		}
		(&httputil.ReverseProxy{
			Transport: s.peers,
			Rewrite: func(p *httputil.ProxyRequest) {
				p.SetURL(to.url)
				p.Out.Host = r.Host
				p.Out.Header.Set(forwardedHeader, proof(to.secret, r))
			},
			ModifyResponse: func(answer *http.Response) error {
				if answer.StatusCode == http.StatusMisdirectedRequest {
					return errors.New("another node answers at its URL")
				}
				return nil
			},
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
				if route.optional {
					api.ServeHTTP(w, r)
					return
				}
				s.opts.Logger.Warn("a request could not be forwarded", "node", to.url.Redacted(), "error", err)
				askToRetry(w, "the session's node does not answer, and another is about to take over")
			},
		}).ServeHTTP(w, r.WithContext(away))
	})
}

func askToRetry(w http.ResponseWriter, why string) {
	body, _ := wire.Marshal(wire.Error{Error: why, Code: "closed"})
	w.Header().Del("Content-Length")
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "2")
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = w.Write(body)
}

// A localAnswer is to a request whose session another node may take meanwhile.
// The API calls that a conflict, which clients do not retry.
type localAnswer struct {
	http.ResponseWriter
	moved    func() bool
	replaced bool
}

func (a *localAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *localAnswer) WriteHeader(status int) {
	if a.replaced = status == http.StatusConflict && a.moved(); a.replaced {
		askToRetry(a.ResponseWriter, "the session has just moved to another node")
	} else {
		a.ResponseWriter.WriteHeader(status)
	}
}

func (a *localAnswer) Write(p []byte) (int, error) {
	if a.replaced {
		return len(p), nil
	}
	return a.ResponseWriter.Write(p)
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
	err = s.row(ctx, `SELECT n.id, n.secret, n.url FROM lode_sessions s JOIN lode_nodes n ON n.id = s.node AND `+alive+`
		WHERE s.id = $2 OR s.key = $3 AND s.key <> '' LIMIT 1`, []any{s.node, r.id, []byte(r.key)}, &p.id, &p.secret, &address)
	if err == nil && address != "" {
		p.url, err = url.Parse(address)
	}
	return p, err
}

// cancelIfGone gives up on a node that is paused, or cut off, once it has expired.
func (s *Store) cancelIfGone(ctx context.Context, cancel func(), node string) {
	for s.rest(ctx) {
		if err := s.row(ctx, `SELECT 1 FROM lode_nodes n WHERE id = $2 AND `+alive, []any{s.node, node}, nil); errors.Is(err, pgx.ErrNoRows) {
			cancel()
		}
	}
}
