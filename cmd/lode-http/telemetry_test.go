package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestMetricsNeedTheTokenAndSpansReachACollector(t *testing.T) {
	t.Parallel()
	var (
		mu    sync.Mutex
		spans strings.Builder
	)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&spans, r.Body)
	}))
	defer collector.Close()
	s := start(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	s.create(spec(shop(t), use(bash("echo private")), say("Done."))).run("private")

	contains(t, s.do("GET", "/metrics", nil).want(200).body,
		`gen_ai_client_operation_duration_seconds_count{gen_ai_operation_name="execute_tool",gen_ai_tool_name="bash"} 1`, "lode_runs_active 0")
	stranger := s.request("GET", "/metrics", nil)
	stranger.Header.Del("Authorization")
	s.send(stranger).want(401)

	s.stop(syscall.SIGTERM)
	mu.Lock()
	defer mu.Unlock()
	contains(t, spans.String(), "invoke_agent lode", "chat scripted", "execute_tool bash")
	lacks(t, spans.String(), "private")
}
