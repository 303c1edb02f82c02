// Package models is the table of providers and their models, and what a
// model's name says of it when the table does not have it.
package models

//go:generate go run ./generate

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// A Provider serves models.
type Provider struct {
	Name        string
	BaseURL     string // empty if it differs from one customer to the next
	KeyVariable string
	Default     string // a current model for coding, if one is known
	Models      []Model
}

// A Model is a row of the table.
type Model struct {
	Name string
	provider.Profile
	Ends string // the day that its maker has announced as its last, if any
}

// The table's rows point at these.
var yes, no = true, false

// Providers returns the table, in the order of preference for a default.
// The caller must not change it.
func Providers() []Provider { return table }

// ProviderNamed returns the provider with this name, or zero.
func ProviderNamed(name string) Provider {
	if i := slices.IndexFunc(table, func(p Provider) bool { return p.Name == name }); i >= 0 {
		return table[i]
	}
	return Provider{}
}

// ProviderAt returns the name of the provider whose server is at base, or "".
// Where one host serves several, the path decides.
func ProviderAt(base *url.URL) (name string) {
	root := "https://" + strings.ToLower(base.Hostname())
	for _, p := range table {
		if p.BaseURL == root+strings.TrimSuffix(base.Path, "/") {
			return p.Name
		}
		if name == "" && strings.HasPrefix(p.BaseURL+"/", root+"/") {
			name = p.Name
		}
	}
	return name
}

// Find returns a model as the provider lists it, or else as its maker does.
// Only the maker's levels of reasoning are given, since those in other lists
// are often wrong, and would refuse a setting that works.
func Find(providerName, name string) (Model, bool) {
	original, made := findOriginal(name)
	served := ProviderNamed(providerName).Models
	i := slices.IndexFunc(served, func(m Model) bool { return m.Name == name })
	if i < 0 {
		original.Name = name
		return original, made
	}
	m := served[i]
	m.Reasoning = original.Reasoning
	return m, true
}

// findOriginal looks among the models that nobody but their makers and the
// clouds can run, so that the name alone says what a gateway serves.
func findOriginal(name string) (Model, bool) {
	family := FamilyOf(name)
	name = Plain(name)
	for _, m := range ProviderNamed(family.Maker).Models {
		if Plain(m.Name) == name {
			return m, true
		}
	}
	return Model{}, false
}

// decoration matches what gateways, clouds and snapshots add to a name, as in
// anthropic/claude-x, us.anthropic.claude-x-v1:0 and gpt-x-2026-04-23.
var decoration = regexp.MustCompile(`^.*(/|anthropic\.)|(-latest|[-@]\d{8}|-\d{4}-\d\d-\d\d)?(-v\d(:\d)?)?$`)

// Plain returns what all the names of one model have in common.
func Plain(name string) string {
	return strings.ReplaceAll(decoration.ReplaceAllString(name, ""), ".", "-")
}

// CheckProfile refuses a user's profile that cannot describe a model.
func CheckProfile(p provider.Profile) error {
	if p.ContextWindow < 0 || p.OutputLimit < 0 {
		return errors.New("a model's limit is negative")
	}
	if c := p.Price; c != nil {
		if sum := c.Input + c.Output + c.CacheRead + c.CacheWrite; !(min(c.Input, c.Output, c.CacheRead, c.CacheWrite) >= 0) || math.IsInf(sum, 0) {
			return errors.New("a model's price must be 0 or more")
		}
	}
	for _, level := range p.Reasoning {
		if !slices.Contains(provider.ReasoningLevels(), level) {
			return fmt.Errorf("%.32q is not a level of reasoning: use %s", level, strings.Join(provider.ReasoningLevels(), ", "))
		}
	}
	return nil
}
