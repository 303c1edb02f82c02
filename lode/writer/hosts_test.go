package writer_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/egress"
)

func TestASourceIsJudgedByItsAddress(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		allow     string
		publicFor int32 // look-ups, after which the name leads to the loopback
		want      error
		says      string
	}{
		"private":        {"", 0, lode.ErrInvalid, "LODE_ALLOW_HOSTS"},
		"private, any":   {"*", 0, lode.ErrInvalid, "LODE_ALLOW_HOSTS"},
		"rebound":        {"", 1, egress.ErrPrivate, "LODE_ALLOW_HOSTS"},
		"public":         {"", 9, lode.ErrCheckout, "dialed 203.0.113.7:443"},
		"private, named": {"git.example", 0, lode.ErrCheckout, "dialed 127.0.0.1:443"},
	} {
		s, err := fromEnv(t, "LODE_MODEL_NAME=m LODE_ALLOW_HOSTS="+tt.allow+" LODE_WORKDIR="+t.TempDir())
		must(t, err)
		var lookups atomic.Int32
		s.Dialer.Lookup = func(context.Context, string) ([]netip.Addr, error) {
			if lookups.Add(1) > tt.publicFor {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
			}
			return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
		}
		s.Dialer.Connect = func(_ context.Context, to netip.AddrPort) (net.Conn, error) {
			return nil, errors.New("dialed " + to.String())
		}
		engine := openEngine(t, s)
		_, err = engine.Create(t.Context(), lode.Spec{Source: lode.Source{URL: "https://git.example/acme/books"}})
		if !errors.Is(err, tt.want) {
			t.Fatalf("%s: got %v, want %v", name, err, tt.want)
		}
		contains(t, err.Error(), tt.says)
		for status := range engine.List(t.Context()) {
			t.Errorf("%s: session %s is left", name, status.ID)
		}
	}
}

type refusingTransport struct{ t *testing.T }

func (r refusingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	r.t.Errorf("%s was asked for", req.URL)
	return nil, errors.ErrUnsupported
}

// So there is no address to judge.
func TestAServerNeverContactsAModelURLThatOnlyARequestNames(t *testing.T) {
	t.Parallel()
	s, err := fromEnv(t, "LODE_MODEL_NAME=m LODE_MODEL_API=openai LODE_MODEL_BASE_URL=https://own.example/v1 LODE_WORKDIR="+t.TempDir())
	must(t, err)
	s.HTTPClient = &http.Client{Transport: refusingTransport{t}}
	engine := openEngine(t, s)
	for _, model := range []string{`{"baseUrl": "https://other.example/v1"}`, `{"provider": "ollama", "name": "m", "baseUrl": "https://127.0.0.1/v1"}`} {
		session, err := engine.Create(t.Context(), lode.Spec{Fields: lode.Fields{"model": []byte(model)}})
		must(t, err)
		if _, err = session.Run(t.Context(), "hello"); err == nil {
			t.Fatalf("%s answered", model)
		}
		contains(t, err.Error(), "no model credentials")
	}
}

func openEngine(t *testing.T, s writer.Settings) *lode.Engine {
	t.Helper()
	cfg, err := writer.Config(s)
	must(t, err)
	engine, err := lode.Open(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	return engine
}
