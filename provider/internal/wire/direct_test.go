package wire_test

import (
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

const planted = "sk-planted/0123456789"

var key = policy.NewSecret(planted)

func keyOf(r wiretest.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("X-Api-Key")
}

func TestBadSettingsAreRefused(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		for _, tc := range []struct {
			name string
			opts provider.Options
			says string
		}{
			{"m", provider.Options{}, "no API key"},
			{"m", provider.Options{Key: policy.NewSecret(" \n")}, "no API key"},
			{"m", provider.Options{BaseURL: "https://API." + f.name + ".com/v1/"}, "no API key"},
			{"m", provider.Options{Key: policy.NewSecret(planted + "\nx")}, "line break"},
			{"m", provider.Options{BaseURL: "localhost:8080"}, "base URL"},
			{"m", provider.Options{BaseURL: "http://me:" + planted + "@localhost"}, "base URL"},
			{"m", provider.Options{BaseURL: "http://localhost?key=" + planted}, "base URL"},
			{"m", provider.Options{Key: key, MaxTokens: -1}, "negative"},
			{" ", provider.Options{Key: key}, "no name"},
		} {
			_, err := f.new(tc.name, tc.opts)
			wantLine(t, err, f.name+": ", tc.says)
			if strings.Contains(err.Error(), planted) {
				t.Errorf("%q holds the key", err)
			}
		}
	})
}

func TestModelsKeepTheirOwnKeysAndClients(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		var wg sync.WaitGroup
		for want, given := range map[string]string{"": "", "one": "one", "two": " two\r\n"} {
			server := wiretest.Serve(t, f.says(want))
			m := f.model(t, provider.Options{Key: policy.NewSecret(given), BaseURL: "http://127.0.0.1/v1/", HTTPClient: server.StandIn()})
			for range 4 {
				wg.Go(func() {
					if o := ask(t.Context(), m); o.err != nil || o.shown != want || keyOf(server.Last()) != want {
						t.Errorf("the model with key %q got %+v", want, o)
					}
				})
			}
		}
		wg.Wait()
	})
}

func TestWrongKeyNamesTheFix(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		server := wiretest.Serve(t, wiretest.Answer(401, `{"error":{"message":"Incorrect key: `+planted+`."}}`))
		m := f.model(t, provider.Options{Key: key, HTTPClient: server.StandIn()})
		_ = ask(t.Context(), m).wantError(t, provider.Unauthorized, 0,
			"unauthorized (HTTP 401): Incorrect key: [redacted]; check that the API key is a current one for api."+f.name+".com")
	})
}

func TestEchoedKeyReachesNoErrorOrLog(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		for name, answer := range map[string]http.HandlerFunc{
			"body":         wiretest.Answer(500, planted),
			"at the cut":   wiretest.Answer(500, strings.Repeat("x", 988)+planted),
			"escaped":      wiretest.Answer(500, `{"error":{"message":"`+strings.ReplaceAll(planted, "/", `\/`)+`"}}`),
			"event":        wiretest.Events(`{"type":"error","error":{"message":"` + planted + `"}}`),
			"content type": wiretest.Answer(200, "x", "Content-Type", planted),
			"location":     wiretest.Answer(302, "", "Location", "/"+planted),
			"not HTTP": func(w http.ResponseWriter, _ *http.Request) {
				if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
					fmt.Fprintf(conn, "%s\r\n\r\n", planted)
					conn.Close()
				}
			},
		} {
			t.Run(name, func(t *testing.T) {
				var seen strings.Builder
				logger := slog.New(slog.NewTextHandler(&seen, &slog.HandlerOptions{Level: slog.LevelDebug}))
				m := f.model(t, provider.Options{Key: key, BaseURL: wiretest.Serve(t, answer).URL, Logger: logger})
				o := ask(t.Context(), m)
				if got := strings.Count(seen.String(), "retrying"); got != len(o.retries) {
					t.Errorf("%d of %d retries were logged", got, len(o.retries))
				}
				fmt.Fprintf(&seen, "%+v %#v", o.retries, m)
				for err := o.err; err != nil; err = errors.Unwrap(err) {
					fmt.Fprintf(&seen, "%v %#v", err, err)
				}
				if got := seen.String(); strings.Contains(got, "sk-plant") || !strings.Contains(got, "[redacted]") {
					t.Errorf("want the key redacted in %s", got)
				}
			})
		}
	})
}

func TestKeyFollowsNoRedirectToAnotherServer(t *testing.T) {
	eachFormat(t, func(t *testing.T, f format) {
		other := wiretest.Serve(t, f.says("stolen"))
		for _, status := range []int{301, 302, 303, 307, 308} {
			server := wiretest.Serve(t, wiretest.Answer(status, "", "Location", other.URL))
			m := f.model(t, provider.Options{Key: key, BaseURL: server.URL})
			_ = ask(t.Context(), m).wantError(t, provider.BadRequest, 0, "redirect to "+other.URL, "base URL")
		}
		if n := len(other.Requests()); n != 0 {
			t.Errorf("the other server got %d requests", n)
		}
	})
}

func TestRedirectWithinTheServerIsFollowed(t *testing.T) {
	f := formats[0]
	server := wiretest.Serve(t, wiretest.Answer(307, "", "Location", "/moved"), f.says("hello"))
	ask(t.Context(), f.model(t, provider.Options{Key: key, BaseURL: server.URL})).wantText(t, "hello", 0)
	if last := server.Last(); last.URL.Path != "/moved" || keyOf(last) != planted {
		t.Errorf("got %s with key %q", last.URL, keyOf(last))
	}
}

func TestServerThatIsDown(t *testing.T) {
	m, server := formats[0].serve(t)
	server.Close()
	_ = ask(t.Context(), m).wantError(t, provider.Unavailable, 3, "refused", "that the server is running")
}

func TestUntrustedCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(formats[0].says("hello"))
	server.Config.ErrorLog = log.New(t.Output(), "", 0)
	server.StartTLS()
	defer server.Close()
	m := formats[0].model(t, provider.Options{BaseURL: server.URL})
	_ = ask(t.Context(), m).wantError(t, provider.Unavailable, 0, "certificate")
}
