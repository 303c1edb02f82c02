package retry_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/policy/retry"
)

func ExamplePolicy_Next() {
	var policy retry.Policy
	asked := retry.After(http.Header{"Retry-After": {"3"}})
	fmt.Println(policy.Next(1, asked))
	fmt.Println(policy.Next(4, asked))
	fmt.Println(policy.Next(1, time.Hour))
	// Output:
	// 3s true
	// 0s false
	// 0s false
}

func TestWaitsDoubleWithJitterUpToTheCap(t *testing.T) {
	policy := retry.Policy{Attempts: 1000}
	for failed, longest := range map[int]time.Duration{1: 2 * time.Second, 2: 4 * time.Second, 3: 8 * time.Second, 6: time.Minute, 999: time.Minute} {
		seen := map[time.Duration]bool{}
		for range 100 {
			wait, ok := policy.Next(failed, 0)
			if !ok || wait < longest/2 || wait > longest {
				t.Fatalf("Next(%d) = %v, %v; want %v or up to half less", failed, wait, ok, longest)
			}
			seen[wait] = true
		}
		if len(seen) == 1 {
			t.Errorf("Next(%d) has no jitter", failed)
		}
	}
}

func TestStatus(t *testing.T) {
	for code, want := range map[int]bool{200: false, 400: false, 401: false, 408: true, 429: true, 500: true, 529: true} {
		if got := retry.Status(code, nil); got != want {
			t.Errorf("Status(%d) = %v", code, got)
		}
		if got := retry.Status(code, http.Header{"X-Should-Retry": {fmt.Sprint(!want)}}); got == want {
			t.Errorf("Status(%d) ignores the server's verdict", code)
		}
	}
}

func TestAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for value, want := range map[string]time.Duration{
			"3": 3 * time.Second, "0.25": 250 * time.Millisecond, "1e30": 365 * 24 * time.Hour,
			date(7 * time.Second): 7 * time.Second, date(-time.Hour): 0,
			"": 0, "-1": 0, "NaN": 0, "soon": 0,
		} {
			if got := retry.After(http.Header{"Retry-After": {value}}); got != want {
				t.Errorf("After(%q) = %v, want %v", value, got, want)
			}
		}
		if got := retry.After(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"20"}}); got != 20*time.Millisecond {
			t.Errorf("with milliseconds, got %v", got)
		}
	})
}
