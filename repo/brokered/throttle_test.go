package brokered

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

// A limitedHost relays a refusal until a time, in memory so that the clock can
// be a fake one. Each answer takes a second.
type limitedHost struct {
	refusal string
	lasts   time.Duration
	start   time.Time

	mu       sync.Mutex
	arrivals map[int]int // requests, by the second in which they came
}

func (h *limitedHost) RoundTrip(*http.Request) (*http.Response, error) {
	at := time.Since(h.start)
	h.mu.Lock()
	h.arrivals[int(at/time.Second)]++
	h.mu.Unlock()
	time.Sleep(time.Second)
	reply := h.refusal
	if at >= h.lasts {
		reply = relayed(200, "", "{}")
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader([]byte(reply)))}, nil
}

func relayed(status int, headers, body string) string {
	return fmt.Sprintf(`{"status":%d,"headers":{%s},"body":"%x"}`, status, headers, body)
}

func TestReadsShareEachPause(t *testing.T) {
	var creds liaison.Credentials
	if err := json.Unmarshal(liaisontest.New(t, liaisontest.Options{}).Credentials(liaisontest.Grant{}), &creds); err != nil {
		t.Fatal(err)
	}
	const never = 24 * time.Hour
	for name, tt := range map[string]struct {
		refusal  string
		lasts    time.Duration
		abort    time.Duration
		arrivals map[int]int
		err      string
	}{
		"retry-after": {relayed(403, `"retry-after":"90"`, ""), time.Minute, never, map[int]int{0: 4, 91: 2, 92: 2}, ""},
		"reset, by the host's clock": {
			relayed(403, `"x-ratelimit-remaining":"0","x-ratelimit-reset":"300","date":"Thu, 01 Jan 1970 00:00:00 GMT"`, ""),
			time.Minute, never, map[int]int{0: 4, 301: 2, 302: 2}, "",
		},
		"message only": {
			relayed(403, "", "You have exceeded a secondary rate limit"), 100 * time.Second, never,
			map[int]int{0: 4, 61: 2, 182: 1, 183: 1, 184: 1, 185: 1}, "",
		},
		"too long in all": {relayed(429, `"retry-after":"400"`, ""), never, never, map[int]int{0: 4, 401: 2, 802: 1}, "try again in 6m40s"},
		"no progress": {
			relayed(429, `"retry-after":"1"`, ""), never, never,
			map[int]int{0: 4, 2: 2, 4: 1, 6: 1, 8: 1, 10: 1, 12: 1, 14: 1, 16: 1}, "through 8 pauses",
		},
		"aborted": {relayed(429, `"retry-after":"90"`, ""), never, 10 * time.Second, map[int]int{0: 4}, "deadline exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				host := &limitedHost{refusal: tt.refusal, lasts: tt.lasts, start: time.Now(), arrivals: map[int]int{}}
				client, err := liaison.NewClient("http://127.0.0.1", liaison.Options{HTTPClient: &http.Client{Transport: host}})
				if err != nil {
					t.Fatal(err)
				}
				r := New(client.Route(func(context.Context) (liaison.Credentials, error) { return creds, nil }), Options{Parallel: 4}).(*remote)
				h := &hosted{r, liaison.Identity{Provider: "github"}, []string{"acme", "books"}, "main", newThrottle(r.opts)}

				ctx, cancel := context.WithTimeout(t.Context(), tt.abort)
				defer cancel()
				errs := make([]error, 4)
				var (
					reads    sync.WaitGroup
					failure  sync.Once
					failedAt int
				)
				for i := range errs {
					reads.Go(func() {
						if errs[i] = h.read(ctx, "file", view{Ref: "main"}, new(struct{})); errs[i] != nil {
							failure.Do(func() { failedAt = int(time.Since(host.start).Seconds()) })
							cancel()
						}
					})
				}
				reads.Wait()
				if err := errors.Join(errs...); (err == nil) != (tt.err == "") || !strings.Contains(fmt.Sprint(err), tt.err) {
					t.Errorf("got %v, want %q", err, tt.err)
				}
				if tt.err != "" { // a read may start between another's failure and the cancellation
					delete(host.arrivals, failedAt)
				}
				if diff := cmp.Diff(tt.arrivals, host.arrivals); diff != "" {
					t.Errorf("requests by second (-want +got):\n%s", diff)
				}
				if took := time.Since(host.start); took > tt.abort {
					t.Errorf("the reads went on for %v", took)
				}
			})
		})
	}
}
