// Package forward passes a request of the HTTP API on to the node that has its session.
package forward

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
)

// forwardedHeader marks a request from another node, which is never passed on again.
const forwardedHeader = "Lode-Forwarded"

// A Node is one server of several.
type Node struct {
	ID     string
	Secret lode.Secret // known to the other nodes only
	URL    *url.URL    // nil if it cannot be reached
}

// A Cluster is what one node knows of the others.
type Cluster struct {
	Self Node
	// Holder finds the living node that last held the session with this id, or this request key.
	Holder func(ctx context.Context, id, key string) (Node, error)
	// AwaitDeath returns when the node has expired, or ctx has ended.
	AwaitDeath func(ctx context.Context, node string)

	Transport http.RoundTripper
	// OptionalWait bounds a request that this node could answer nearly as well.
	OptionalWait time.Duration
	Logger       *slog.Logger
}

// elsewhere returns the other node that should serve a request, if there is one.
func (c *Cluster) elsewhere(ctx context.Context, r route) (Node, bool) {
	if r.id == "" && r.key == "" {
		return Node{}, false
	}
	node, err := c.Holder(ctx, r.id, r.key)
	return node, err == nil && node.ID != c.Self.ID && node.URL != nil
}

// Wrap serves with api the requests that no other node is better placed for.
func (c *Cluster) Wrap(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, route := r.Context(), routeOf(r)
		serve := func() {
			api.ServeHTTP(&localAnswer{ResponseWriter: w, moved: func() bool {
				_, moved := c.elsewhere(ctx, route)
				return moved
			}}, r)
		}
		if given := r.Header.Get(forwardedHeader); hmac.Equal([]byte(given), []byte(proof(c.Self.Secret, r))) {
			serve()
			return
		} else if given != "" { // meant for a node that had this address; passed on, it would come back for ever
			w.WriteHeader(http.StatusMisdirectedRequest)
			return
		}
		to, ok := c.elsewhere(ctx, route)
		if !ok {
			serve()
			return
		}

		away, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() { c.AwaitDeath(away, to.ID); cancel() }() // it may be paused, or cut off
		if route.optional {
			defer time.AfterFunc(c.OptionalWait, cancel).Stop()
		}
		(&httputil.ReverseProxy{
			Transport: c.Transport,
			Rewrite: func(p *httputil.ProxyRequest) {
				p.SetURL(to.URL)
				p.Out.Host = r.Host
				p.Out.Header.Set(forwardedHeader, proof(to.Secret, r))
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
				c.Logger.Warn("a request could not be forwarded", "node", to.URL.Redacted(), "error", err)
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
func proof(secret lode.Secret, r *http.Request) string {
	mac := hmac.New(sha256.New, []byte(secret.Reveal()))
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
	case !ok || id == "" || reads && !slices.Contains([]string{"", "diff", "changes", "review"}, action):
		return route{}
	default:
		return route{id: id, optional: reads && action == ""}
	}
}

// requestKey looks into a creation, since one that is retried brings fresh warrants.
// No token has been checked yet, so one that is large with images is served where it arrives.
func requestKey(r *http.Request) (key string) {
	var seen bytes.Buffer
	_, _ = io.CopyN(&seen, r.Body, wire.MaxBodyBytes) // the handler meets any error again
	fields, _ := lode.ParseFields(seen.Bytes())
	_ = fields.Decode("requestKey", &key)
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&seen, r.Body), r.Body}
	return key
}
