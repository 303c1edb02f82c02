package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/policy"
)

// An endpoint is the transport to a server that has a URL.
type endpoint struct {
	sdk.Connection
	next    http.RoundTripper
	headers map[string]policy.Secret
	version atomic.Pointer[string] // of the protocol, if "initialize" agreed on one
}

func dial(ctx context.Context, server Server, base *http.Client) (_ *endpoint, err error) {
	client := *cmp.Or(base, http.DefaultClient)
	e := &endpoint{next: cmp.Or(client.Transport, http.DefaultTransport), headers: server.Headers}
	client.Transport = e
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	e.Connection, err = (&sdk.StreamableClientTransport{Endpoint: server.URL, HTTPClient: &client, DisableStandaloneSSE: true}).Connect(ctx)
	return e, err
}

// Read implements [sdk.Connection]. It notes the protocol's version, which the
// SDK passes on only to a transport that is not wrapped.
func (e *endpoint) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := e.Connection.Read(ctx)
	if resp, ok := msg.(*jsonrpc.Response); ok && e.version.Load() == nil {
		var result struct{ ProtocolVersion string }
		if json.Unmarshal(resp.Result, &result) == nil && result.ProtocolVersion != "" {
			e.version.Store(&result.ProtocolVersion)
		}
	}
	return msg, err
}

// RoundTrip implements [http.RoundTripper].
func (e *endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if version := e.version.Load(); version != nil {
		req.Header.Set("Mcp-Protocol-Version", *version)
	}
	for name, value := range e.headers {
		req.Header.Set(name, value.Reveal())
	}
	resp, err := e.next.RoundTrip(req)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return nil, fmt.Errorf("%w: %w", errNotTaken, err)
	}
	// A server that has restarted no longer knows the session. It should say 404, and many say 400.
	if err == nil && req.Header.Get("Mcp-Session-Id") != "" && (resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest) {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("%w: the server answered HTTP %d", errNotTaken, resp.StatusCode)
	}
	return resp, err
}
