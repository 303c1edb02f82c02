// Package cloudtest keeps the tests of the cloud packages on the loopback interface.
package cloudtest

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

var cloudVariable = regexp.MustCompile(`^(AWS|AZURE|MSAL|GOOGLE|GCE|CLOUD|CLOUDSDK|ANTHROPIC)_`)

// nothing answers 404. It lasts as long as the process, which reads the proxy's variables once.
var nothing = sync.OnceValue(func() *httptest.Server { return httptest.NewServer(http.NotFoundHandler()) })

// Isolate hides the machine's cloud settings, and turns off each library's
// search for a metadata server, or points it at a double that has nothing. That
// is also the proxy, in case a library's own client asks for a real host.
func Isolate(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); cloudVariable.MatchString(name) {
			t.Setenv(name, "") // which restores it later
			_ = os.Unsetenv(name)
		}
	}
	Setenv(t, "HOME="+t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "AZURE_TOKEN_CREDENTIALS=EnvironmentCredential",
		"GCE_METADATA_HOST="+nothing().Listener.Addr().String(),
		"HTTP_PROXY="+nothing().URL, "HTTPS_PROXY="+nothing().URL, "NO_PROXY=", "no_proxy=")
}

// Setenv sets each NAME=value for the test.
func Setenv(t *testing.T, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// File returns the path of a new file.
func File(t *testing.T, content string) string {
	t.Helper()
	path := t.TempDir() + "/file"
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Serve starts a double, and returns options whose client reaches only that, whatever the URL.
func Serve(t *testing.T, double http.Handler) provider.Options {
	server := &wiretest.Server{Server: httptest.NewServer(double)}
	t.Cleanup(server.Close)
	standIn := server.StandIn().Transport
	return provider.Options{
		Retry: retry.Policy{Wait: time.Nanosecond},
		HTTPClient: &http.Client{Transport: wiretest.RoundTripper(func(r *http.Request) (*http.Response, error) {
			resp, err := standIn.RoundTrip(r)
			if err == nil {
				resp.Request = r
			}
			return resp, err
		})},
	}
}

// Fails calls m, and returns all that shows of its failure, which must be of this kind and have these words.
func Fails(t *testing.T, m provider.Model, kind provider.ErrorKind, words ...string) string {
	t.Helper()
	_, err := provider.Complete(t.Context(), m, wiretest.Ask(), nil)
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("got %v, want a failure of the kind %q", err, kind)
	}
	Says(t, err, words...)
	return fmt.Sprint(err, failure.Err)
}

// Says fails the test unless err is one line with these words.
func Says(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, want := range words {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
}
