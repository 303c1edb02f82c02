package policytest

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/egress"
)

// The types of this file have the JSON that Lean derives for the model's.

type scenario struct {
	Config limits   `json:"config"`
	Owners []int    `json:"projects"` // each starts with one session
	Limits limits   `json:"limits"`
	Tools  []string `json:"tools"`
	Events []event  `json:"events"`
}

// An event has one member, the name of its kind, whose value has the kind's arguments.
type event map[string]arguments

type arguments struct {
	Session int              `json:"session"`
	Change  limits           `json:"change,omitzero"`
	Agent   policy.Allowlist `json:"agent"`
	Target  target           `json:"target,omitzero"`
	Answer  string           `json:"answer,omitzero"`
	Host    []string         `json:"host,omitzero"`
	Tool    string           `json:"tool,omitzero"`
	Witness int              `json:"witness"`
}

func (e event) MarshalJSON() ([]byte, error) {
	if _, ok := e["restart"]; ok { // a kind with no arguments is only its name
		return json.Marshal("restart")
	}
	return json.Marshal(map[string]arguments(e))
}

type limits struct {
	Tools  policy.Allowlist `json:"tools"`
	Hosts  []target         `json:"hosts"`
	Bounds *bounds          `json:"bounds"`
}

func (limits) IsZero() bool { return false } // an empty change is still an argument

type target struct {
	Host []string `json:"host"`
	Port uint16   `json:"port"`
}

func targetOf(t egress.Target) target { return target{strings.Split(t.Host, "."), t.Port} }

func (t target) real() egress.Target {
	return egress.Target{Host: strings.Join(t.Host, "."), Port: t.Port}
}

func hostsOf(patterns []target) egress.Hosts {
	if patterns == nil {
		return egress.Hosts{}
	}
	var targets []egress.Target
	for _, p := range patterns {
		targets = append(targets, p.real())
	}
	return egress.Of(targets...)
}

type bounds struct {
	Binding   binding  `json:"binding"`
	Effects   []string `json:"effects"`
	Domains   []string `json:"domains"`
	Functions []string `json:"functions"`
	Graphs    []string `json:"graphs"`
	Grants    []grant  `json:"grants"`
}

type binding struct {
	Org    string `json:"org"`
	User   string `json:"user"`
	Graph  string `json:"graph"`
	Schema string `json:"schema"`
}

type grant struct {
	Connector             connector             `json:"connector"`
	Organization          lunclient.Capability  `json:"organization"`
	ConnectionPermissions lunclient.Capability  `json:"connectionPermissions"`
	Cell                  lunclient.Capability  `json:"cell"`
	WarrantPermissions    *lunclient.Capability `json:"warrantPermissions"`
}

type connector struct {
	Function   string `json:"function"`
	Provider   string `json:"provider"`
	Connection string `json:"connection"`
	Account    string `json:"account"`
	Bucket     string `json:"bucket"`
}

// An execution is how a request gives bounds.
type execution struct {
	Policy     lunclient.Policy             `json:"policy"`
	Binding    lunclient.Binding            `json:"binding"`
	Functions  []string                     `json:"functions"`
	Graphs     []string                     `json:"graphs"`
	Connectors map[string][]lunclient.Grant `json:"connectors"`
}

func (b *bounds) real() execution {
	e := execution{lunclient.Policy{Effects: b.Effects, Domains: b.Domains}, lunclient.Binding(b.Binding), b.Functions, b.Graphs, map[string][]lunclient.Grant{}}
	for _, g := range b.Grants {
		c := g.Connector
		e.Connectors[c.Function] = append(e.Connectors[c.Function], lunclient.Grant{
			Provider: c.Provider, Connection: c.Connection, Account: c.Account, Bucket: c.Bucket,
			Organization: g.Organization, ConnectionPermissions: g.ConnectionPermissions, Cell: g.Cell, WarrantPermissions: g.WarrantPermissions,
		})
	}
	return e
}

// A view is how things stand after an event.
type view struct {
	Outcome  outcome
	Sessions []sessionView
}

type sessionView struct {
	Tools []string
	Hosts []target
}

type outcome string

const (
	accepted outcome = "accepted"
	refused  outcome = "refused"
	asked    outcome = "asked"
)

// A model is a Lean process that plays scenarios.
type model struct {
	in  *json.Encoder
	out *json.Decoder
}

func startModel(t *testing.T) *model {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../../policy/model")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "lake --quiet build Policy.Engine >&2 && exec lake env lean --run Oracle.lean")
	cmd.Dir, cmd.Stderr = dir, t.Output()
	in, _ := cmd.StdinPipe() // these fail only after a start
	out, _ := cmd.StdoutPipe()
	cmd.Cancel = in.Close
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return &model{json.NewEncoder(in), json.NewDecoder(out)}
}

func (m *model) play(s scenario) (views []view, err error) {
	if err := m.in.Encode(s); err != nil {
		return nil, err
	}
	return views, m.out.Decode(&views)
}
