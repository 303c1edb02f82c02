package policy_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy"
)

const key = "sk-test-value"

// renderings returns value as every fmt verb, slog handler and JSON shows it.
func renderings(t *testing.T, value any) string {
	t.Helper()
	var out strings.Builder
	for verb := 'A'; verb <= 'z'; verb++ {
		for _, flag := range []string{"", "+", "#"} {
			fmt.Fprintf(&out, "%"+flag+string(verb)+"\n", value)
		}
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("text", "value", value)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("json", "value", value)
	if err := json.NewEncoder(&out).Encode(value); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func leaks(text string) bool {
	return strings.Contains(text, key) || strings.Contains(text, hex.EncodeToString([]byte(key)))
}

func TestSecretIsNeverShown(t *testing.T) {
	if !leaks(renderings(t, struct{ key string }{key})) {
		t.Fatal("the test cannot see a leak")
	}
	secret := policy.NewSecret(key)
	for name, value := range map[string]any{
		"value":              secret,
		"pointer":            &secret,
		"exported field":     struct{ Key policy.Secret }{secret},
		"unexported field":   struct{ key policy.Secret }{secret},
		"unexported pointer": &struct{ key *policy.Secret }{&secret},
		"unexported any":     struct{ key any }{secret},
		"collections":        map[string][]policy.Secret{"keys": {secret}},
		"error":              fmt.Errorf("bad key %s", secret),
	} {
		if text := renderings(t, value); leaks(text) {
			t.Errorf("%s leaks:\n%s", name, text)
		}
	}
}

func TestEmptySecret(t *testing.T) {
	for _, secret := range []policy.Secret{{}, policy.NewSecret("")} {
		if !secret.IsZero() || secret.Reveal() != "" || secret.Redact("text") != "text" {
			t.Errorf("IsZero %t, Reveal %q, Redact %q", secret.IsZero(), secret.Reveal(), secret.Redact("text"))
		}
	}
}
