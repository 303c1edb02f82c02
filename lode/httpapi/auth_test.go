package httpapi_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestLostRightsEndStreamsAndPolls(t *testing.T) {
	const revokedAt = 10100 * time.Millisecond
	was := httpapi.Caller{Owner: "ada", Admin: true}
	for name, tt := range map[string]struct {
		now  httpapi.Caller
		err  error
		code string
	}{
		"revoked":      {err: errors.New("no"), code: "unauthorized"},
		"not an admin": {now: httpapi.Caller{Owner: "ada"}, code: "forbidden"},
		"fewer tools":  {now: httpapi.Caller{Owner: "ada", Admin: true, Allow: lode.Allow()}, code: "forbidden"},
	} {
		for _, route := range []string{"/events", "/messages?after=3&wait=60"} {
			synctest.Test(t, func(t *testing.T) {
				engine, err := lode.Open(t.Context(), lode.Config{Model: scripted.New(scripted.Use("hold", "{}")), Tools: []lode.Tool{hold}})
				ok(t, err)
				defer engine.Close()
				session, err := engine.Create(t.Context(), lode.Spec{Message: "go"})
				ok(t, err)
				start, w := time.Now(), httptest.NewRecorder()
				api := httpapi.New(engine, httpapi.Options{Authorize: func(*http.Request) (httpapi.Caller, error) {
					if time.Since(start) < revokedAt {
						return was, nil
					}
					return tt.now, tt.err
				}})
				defer time.AfterFunc(time.Minute, api.Drain).Stop()
				api.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v0/sessions/"+session.ID()+route, nil))
				if late := time.Since(start) - revokedAt; late < 0 || late > time.Second || !strings.Contains(w.Body.String(), `"code":"`+tt.code+`"`) {
					t.Errorf("%s: %s ended %v later, with %s", name, route, late, w.Body)
				}
			})
		}
	}
}

func TestGuardRefusesOtherOriginsAndHostsOnlyWithoutAToken(t *testing.T) {
	page := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	open := httpapi.New(nil, httpapi.Options{}).Guard(page)
	closed := httpapi.New(nil, httpapi.Options{Authorize: httpapi.Token(lode.NewSecret("root"))}).Guard(page)
	for request, want := range map[string]int{ // a host, and then headers
		"localhost:1": 200,
		"[::1]:1":     200,
		"localhost:1 Origin http://localhost:1 Referer http://localhost:1/console/ Sec-Fetch-Site same-origin": 200,
		"localhost:1 Sec-Fetch-Site none":          200,
		"site.example":                             403,
		"localhost.site.example":                   403,
		"0.0.0.0:1":                                403,
		"localhost:1 Origin null":                  403,
		"localhost:1 Origin http://localhost:2":    403,
		"localhost:1 Referer http://site.example/": 403,
		"localhost:1 Sec-Fetch-Site cross-site":    403,
		"localhost:1 Sec-Fetch-Site same-origin Origin http://site.example": 403,
	} {
		words := strings.Fields(request)
		r := httptest.NewRequest(http.MethodGet, "http://"+words[0]+"/", nil)
		for i := 1; i < len(words); i += 2 {
			r.Header.Set(words[i], words[i+1])
		}
		without, with := httptest.NewRecorder(), httptest.NewRecorder()
		open.ServeHTTP(without, r)
		closed.ServeHTTP(with, r)
		if without.Code != want || with.Code != 200 {
			t.Errorf("%s: %d without a token and %d with one, want %d and 200", request, without.Code, with.Code, want)
		}
	}
}
