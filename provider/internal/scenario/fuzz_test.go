package scenario

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

func FuzzAnthropic(f *testing.F) { fuzzDecoder(f, formatOf("anthropic")) }
func FuzzOpenAI(f *testing.F)    { fuzzDecoder(f, formatOf("openai")) }
func FuzzResponses(f *testing.F) { fuzzDecoder(f, formatOf("responses")) }
func FuzzGemini(f *testing.F)    { fuzzDecoder(f, formatOf("gemini")) }
func FuzzPi(f *testing.F)        { fuzzDecoder(f, formatOf("pi")) }

// fuzzDecoder checks that any response gives a classified error, or a reply
// that can go back in the next request. It uses no network.
func fuzzDecoder(f *testing.F, format format) {
	f.Helper()
	f.Add(wiretest.Fixture(format.api + ".sse"))
	f.Add(format.stream("half", format.cutOff))
	if format.whole != "" {
		f.Add(wiretest.Fixture(format.api + ".json"))
	}
	f.Fuzz(func(t *testing.T, response string) {
		server := wiretest.RoundTripper(func(r *http.Request) (*http.Response, error) {
			if body, err := io.ReadAll(r.Body); err != nil || !json.Valid(body) {
				t.Errorf("sent %q, %v", body, err)
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(response))}, nil
		})
		m, err := catalog.New(format.api, format.model, provider.Options{
			BaseURL: "http://127.0.0.1", HTTPClient: &http.Client{Transport: server}, Retry: retry.Policy{Attempts: 1},
		})
		if err != nil {
			t.Fatal(err)
		}
		reply, err := provider.Complete(t.Context(), m, ask(), nil)
		if _, classified := errors.AsType[*provider.Error](err); classified {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		wiretest.Complete(t, m, ask((&stage{T: t}).answered(format.model, reply)...))
	})
}
