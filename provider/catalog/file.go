package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/models"
)

type providerEntry struct {
	API         string `json:"api"`
	BaseURL     string `json:"baseUrl"`
	KeyVariable string `json:"keyVariable"`
	Default     string `json:"default"`
}

type modelEntry struct {
	ContextWindow int         `json:"contextWindow"`
	OutputLimit   int         `json:"outputLimit"`
	Reasoning     []string    `json:"reasoning"`
	Images        *bool       `json:"images"`
	Price         *priceEntry `json:"price"`
}

type priceEntry struct {
	Input      *float64 `json:"input"`
	Output     *float64 `json:"output"`
	CacheRead  *float64 `json:"cacheRead"`
	CacheWrite *float64 `json:"cacheWrite"`
}

// Load returns the built-in table with the changes in a JSON file:
//
//	{
//	  "providers": {"ours": {"api": "openai", "baseUrl": "https://llm.example.com/v1", "keyVariable": "OUR_KEY", "default": "qwen3"}},
//	  "models": {"ours/qwen3": {"contextWindow": 65536, "outputLimit": 16384, "reasoning": [], "price": {"input": 0.2, "output": 0.8}}}
//	}
//
// A member that is left out keeps its built-in value. A model's name without a
// provider stands for that model at any; if it has a slash of its own, write
// "*/" before it. A price needs input and output; if it leaves out those of
// the cache, they are that of input.
func Load(path string) (Catalog, error) {
	f, err := os.Open(path)
	if err != nil {
		return Catalog{}, err
	}
	defer f.Close()
	c, err := read(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return Catalog{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func read(r io.Reader) (Catalog, error) {
	var file struct {
		Providers map[string]providerEntry `json:"providers"`
		Models    map[string]modelEntry    `json:"models"`
	}
	data, err := io.ReadAll(r)
	if err != nil {
		return Catalog{}, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return Catalog{}, fmt.Errorf("it is not a JSON object of providers and models: %w", withLine(err, data))
	} else if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return Catalog{}, errors.New("there is more after its JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(file.Providers)) {
		entry := file.Providers[name]
		if err := entry.check(name); err != nil {
			return Catalog{}, fmt.Errorf("the provider %.64q: %w", name, err)
		}
		entry.BaseURL = strings.TrimSuffix(entry.BaseURL, "/")
		file.Providers[name] = entry
	}
	c := Catalog{file.Providers, map[string]modelEntry{}}
	for _, key := range slices.Sorted(maps.Keys(file.Models)) {
		if err := cmp.Or(c.checkModelKey(key), file.Models[key].check()); err != nil {
			return Catalog{}, fmt.Errorf("the model %.64q: %w", key, err)
		}
		c.models[strings.TrimPrefix(key, anyProvider+"/")] = file.Models[key]
	}
	return c, nil
}

const anyProvider = "*"

// checkModelKey refuses a mistyped provider, which would pass for a part of a name.
func (c Catalog) checkModelKey(key string) error {
	prefix, _, slashed := strings.Cut(key, "/")
	if known, _ := c.Split(key); slashed && known == "" && prefix != anyProvider {
		return fmt.Errorf(`there is no provider %.64q: if that is a part of the model's name, write its provider or "*/" before it`, prefix)
	}
	return nil
}

// withLine adds to an error of decoding data where it is, if that is known.
func withLine(err error, data []byte) error {
	offset := int64(len(data))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
	} else if !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	before := data[:max(0, min(offset, int64(len(data)))-1)]
	return fmt.Errorf("line %d: %w", 1+bytes.Count(before, []byte("\n")), err)
}

func (e providerEntry) check(name string) error {
	switch isNew := models.ProviderNamed(name).Name == ""; {
	case name == "" || strings.Contains(name, "/"):
		return errors.New("its name must be a word without a slash")
	case isNew && (e.API == "" || e.BaseURL == ""):
		return errors.New("it is not built in, so it needs an api and a baseUrl")
	case e.API != "" && !slices.Contains(APIs(), e.API):
		return fmt.Errorf("its api must be one of %s", strings.Join(APIs(), ", "))
	default:
		return nil
	}
}

func (e modelEntry) check() error {
	if e.Price != nil && (e.Price.Input == nil || e.Price.Output == nil) {
		return errors.New("its price needs an input and an output, in dollars for a million tokens")
	}
	var p provider.Profile
	e.apply(&p)
	return models.CheckProfile(p)
}

func (e modelEntry) apply(p *provider.Profile) {
	p.ContextWindow, p.OutputLimit = cmp.Or(e.ContextWindow, p.ContextWindow), cmp.Or(e.OutputLimit, p.OutputLimit)
	if e.Images != nil {
		p.Images = new(*e.Images)
	}
	if e.Reasoning != nil {
		p.Reasoning = slices.Clone(e.Reasoning)
	}
	if c := e.Price; c != nil {
		p.Price = &provider.Price{Input: *c.Input, Output: *c.Output, CacheRead: *cmp.Or(c.CacheRead, c.Input), CacheWrite: *cmp.Or(c.CacheWrite, c.Input)}
	}
}
