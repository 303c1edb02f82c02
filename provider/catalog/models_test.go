package catalog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
)

func ExampleCatalog_Model() {
	m := catalog.Catalog{}.Model("anthropic", "claude-sonnet-5-5")
	fmt.Println(m.ContextWindow, m.OutputLimit, m.Reasoning, m.Price.Cost(provider.Usage{Input: 1e6, Output: 1e5}))
	// Output: 1000000 128000 [low medium high xhigh max] 3
}

func TestAModelIsKnownByAnyOfItsNames(t *testing.T) {
	var c catalog.Catalog
	for original, aliases := range map[string]string{
		"claude-opus-5-5":           "anthropic/claude-opus-5.5 eu.anthropic.claude-opus-5-5-v1:0 claude-opus-5-5@20260901 claude-opus-5-5-latest",
		"claude-haiku-4-5-20251001": "claude-haiku-4-5",
		"gpt-5.5":                   "openai/gpt-5.5 gpt-5.5-2026-04-23",
		"gemini-4-argon":            "models/gemini-4-argon",
	} {
		want := c.Model(catalog.Maker(original), original).Profile
		for alias := range strings.FieldsSeq(aliases) {
			if diff := cmp.Diff(want, c.Model("", alias).Profile); diff != "" || want.Price == nil {
				t.Errorf("%s: %s", alias, diff)
			}
		}
	}
	// Anyone may run an open model, with any window and at any price.
	for _, name := range []string{"deepseek-v4-pro", "gpt-oss-120b", "claude-opus-9"} {
		if diff := cmp.Diff(provider.Profile{}, c.Model("", name).Profile); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTheTableIsSound(t *testing.T) {
	var c catalog.Catalog
	for _, m := range c.Models() {
		if p := m.Price; p != nil && !(0 < p.CacheRead && p.CacheRead <= p.Input && p.Input <= p.CacheWrite && p.Output > 0) {
			t.Errorf("%s/%s costs %+v", m.Provider, m.Name, *p)
		}
	}
	for _, p := range c.Providers() {
		_, err := c.Lookup(p.Name, p.Default)
		if err != nil || p.Default != "" && (p.KeyVariable == "" || p.BaseURL == "" || c.Model(p.Name, p.Default).Ends != "") {
			t.Errorf("%+v: %v", p, err)
		}
	}
}

func load(t *testing.T, text string) (catalog.Catalog, error) {
	path := filepath.Join(t.TempDir(), "models.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return catalog.Load(path)
}

func TestAUsersFileChangesAnEntry(t *testing.T) {
	c, err := load(t, "\ufeff{\r\n"+`"models": {"anthropic/claude-opus-5-5": {"contextWindow": 200000, "images": false},
		"*/Qwen/qwen3": {"reasoning": [], "price": {"input": 1, "output": 2}}}}`+"\r\n")
	if err != nil {
		t.Fatal(err)
	}
	opus := catalog.Catalog{}.Model("anthropic", "claude-opus-5-5").Profile
	opus.ContextWindow, opus.Images = 200_000, new(false)
	want := []*provider.Profile{&opus, &opus, {Reasoning: []string{}, Price: &provider.Price{Input: 1, Output: 2, CacheRead: 1, CacheWrite: 1}}, nil}
	got := []*provider.Profile{c.Profile("anthropic", "claude-opus-5-5"), c.Profile("", "claude-opus-5-5"), c.Profile("ollama", "Qwen/qwen3"), c.Profile("", "other")}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFaultyFileIsRefused(t *testing.T) {
	for text, says := range map[string]string{
		``:                      "not a JSON object",
		"{\n\"models\": {\n,}}": "line 3",
		"{\n\"models\": 5\n}":   "line 2",
		`{"models": {"antropic/claude-opus-5-5": {}}}`: `no provider "antropic"`,
		`{} {}`:                            "more after",
		`{"models": {"m": {"window": 1}}}`: `"window"`,
		`{"models": {"m": {"contextWindow": -1}}}`:                 "negative",
		`{"models": {"m": {"price": {"input": 1}}}}`:               "needs an input and an output",
		`{"models": {"m": {"price": {"input": -1, "output": 1}}}}`: "0 or more",
		`{"models": {"m": {"reasoning": ["hard"]}}}`:               "not a level",
		`{"providers": {"ours": {"api": "openai"}}}`:               "baseUrl",
		`{"providers": {"groq": {"api": "fax"}}}`:                  "must be one of",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), "models.json") {
			t.Errorf("%s: got %v, want %q", text, err, says)
		}
	}
}
