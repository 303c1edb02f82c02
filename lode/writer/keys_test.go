package writer_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
)

const vendorKeys = "OPENAI_API_KEY=for-openai ANTHROPIC_API_KEY=for-anthropic LODE_MODEL_API_KEY=for-own"

func TestAKeyGoesOnlyToItsOwnServerAndIsFoundAgain(t *testing.T) {
	var sent []string
	variables := vendorKeys + " LODE_MODEL_NAME=m LODE_MODEL_API=openai LODE_MODEL_BASE_URL=https://own.example/v1 LODE_ALLOW_LOCAL=1"
	load := func(h *host) {
		s, err := fromEnv(t, variables+" LODE_WORKDIR="+h.settings.Dir)
		must(t, err)
		s.HTTPClient = &http.Client{Transport: transport(func(req *http.Request) (int, string) {
			if req.Method == http.MethodGet { // a question about its limits
				return http.StatusNotFound, "{}"
			}
			sent = append(sent, req.URL.Host+req.URL.Path+" "+req.Header.Get("Authorization")+req.Header.Get("X-Api-Key"))
			return http.StatusUnauthorized, "{}"
		})}
		h.settings = s
	}
	h := newHost(t, load)
	for _, request := range []string{
		`{"model":{"baseUrl":"https://other.example/v1"}}`,
		`{"model":{"api":"openai","baseUrl":"https://own.example/v1"}}`,
		`{"model":{"api":"anthropic","baseUrl":"https://api.anthropic.com/v1"}}`,
		`{"model":{"api":"responses","baseUrl":"https://api.openai.com/v1"}}`,
	} {
		var err error
		h.session, err = h.create(request)
		must(t, err)
		h.run("hello")
	}
	load(h)
	h.restart()
	must(t, h.settings.CheckModel(h.status().Fields))
	h.run("hello")
	h.settings.Local = false
	h.restart()
	contains(t, h.run("hello"), "no model credentials")

	want := []string{
		"own.example/v1/chat/completions Bearer for-own", "api.anthropic.com/v1/messages for-anthropic",
		"api.openai.com/v1/responses Bearer for-openai", "api.openai.com/v1/responses Bearer for-openai",
	}
	if diff := cmp.Diff(want, sent); diff != "" {
		t.Error(diff)
	}
}

func TestUseModelNamesWhatIsMissing(t *testing.T) {
	for name, want := range map[string]string{
		"gpt-6.1-sol": "provider/name", "nobody/m": "nobody", "gemini/g": "GEMINI_API_KEY", "groq/m": "GROQ_API_KEY", "ant-ling/m": "LODE_MODEL_BASE_URL",
	} {
		s, err := fromEnv(t, vendorKeys)
		must(t, err)
		contains(t, s.UseModel(name, strings.Fields(vendorKeys)), want)
	}
}

// The toolkits are asked directly, so that no source is ever contacted.
func TestAServerAdmitsOnlyPublicOrListedHosts(t *testing.T) {
	for _, tt := range []struct {
		allow, hosts string
		admitted     bool
	}{
		{"", "github.com git.example:8443 9lives.example", true},
		{"", "localhost localhost. a.localhost git git.local git.internal. 192.0.2.1 192.0.2.1:443 192.513 0xc0.0.2.0x1 3221225985", false},
		{"Git.Internal,git.example:8443", "git.internal git.internal:8443 git.example:8443", true},
		{"Git.Internal,git.example:8443", "github.com git.example sub.git.internal", false},
	} {
		s, err := fromEnv(t, "LODE_MODEL_NAME=m LODE_ALLOW_HOSTS="+tt.allow)
		must(t, err)
		cfg, err := writer.Config(s)
		must(t, err)
		for host := range strings.FieldsSeq(tt.hosts) {
			source, err := lode.Source{URL: "https://" + host + "/acme/books"}.Clean()
			must(t, err)
			var refusals strings.Builder
			for _, toolkit := range cfg.Toolkits {
				if toolkit.Apply != nil {
					_, err := toolkit.Apply(lode.State{}, lode.Request{Occasion: lode.OnCreate, Source: source})
					fmt.Fprint(&refusals, err)
				}
			}
			if strings.Contains(refusals.String(), "LODE_ALLOW_HOSTS") == tt.admitted {
				t.Errorf("%s with the list %q: %s", host, tt.allow, &refusals)
			}
		}
	}
}
