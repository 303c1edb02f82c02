package lunclient

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/lode-agent/lode/lunclient/internal/decode"
)

const (
	maxNames      = 256
	maxScopes     = 128
	maxRootLength = 32
	maxByteLimit  = 64 << 20
)

// Effects returns the names of the effects that lun can run.
func Effects() []string {
	return []string{"Trace", "Error", "HTTP", "FileSystem", "Connector", "PostgreSQL", "SecretStore", "ObjectStore"}
}

// Bounds are an [Execution] without its warrants. They hold no secret, and may
// be stored and shown. Their JSON is
//
//	{"execution": {"policy": …, "binding": …, "connectors": …}, "functions": […], "graphs": […]}
type Bounds struct {
	Policy  Policy
	Binding Binding
	// Connectors maps a function to its grants.
	Connectors map[string][]Grant
	// Functions and Graphs name what may be declared and called.
	Functions, Graphs []string
}

// A Policy says what a function may do.
type Policy struct {
	// Effects are among [Effects].
	Effects []string `json:"effects"`
	// Domains are the hosts that the HTTP effect may reach.
	Domains []string `json:"domains"`
}

// A Binding says on whose behalf a function runs.
type Binding struct {
	Org    string `json:"org_id"`
	User   string `json:"user_id"`
	Graph  string `json:"graph_id"`
	Schema string `json:"schema,omitempty"`
}

// A Grant lets a function use one connection, as far as all four of its
// capabilities allow.
type Grant struct {
	Provider   string `json:"provider"`
	Connection string `json:"connection"`
	// Account is "{owner}/{connection}".
	Account               string     `json:"account"`
	Bucket                string     `json:"bucket,omitempty"`
	Organization          Capability `json:"organization"`
	ConnectionPermissions Capability `json:"connectionPermissions"`
	Cell                  Capability `json:"cell"`
	// WarrantPermissions, if nil, is Cell.
	WarrantPermissions *Capability `json:"warrantPermissions,omitempty"`
}

// A Capability is a ceiling on what may be done with a connection.
type Capability struct {
	Provider         string  `json:"provider"`
	Connection       string  `json:"connection"`
	MaxRequestBytes  uint64  `json:"maxRequestBytes"`
	MaxResponseBytes uint64  `json:"maxResponseBytes"`
	Scopes           []Scope `json:"scopes"`
}

// A Scope allows one operation on a resource, and perhaps on those below it.
type Scope struct {
	Operation   string   `json:"operation"`
	Root        []string `json:"root"`
	Descendants bool     `json:"descendants"`
}

type storedBounds struct {
	Execution struct {
		Policy     Policy             `json:"policy"`
		Binding    Binding            `json:"binding"`
		Connectors map[string][]Grant `json:"connectors"`
	} `json:"execution"`
	Functions []string `json:"functions"`
	Graphs    []string `json:"graphs"`
}

// MarshalJSON implements [json.Marshaler].
func (b Bounds) MarshalJSON() ([]byte, error) {
	b = b.clone()
	out := storedBounds{Functions: b.Functions, Graphs: b.Graphs}
	out.Execution.Policy, out.Execution.Binding, out.Execution.Connectors = b.Policy, b.Binding, b.Connectors
	return json.Marshal(out)
}

// UnmarshalJSON decodes and validates what MarshalJSON wrote.
func (b *Bounds) UnmarshalJSON(data []byte) error {
	var in storedBounds
	faults := decode.Into(data, &in, decode.Refuse)
	decoded := Bounds{in.Execution.Policy, in.Execution.Binding, in.Execution.Connectors, in.Functions, in.Graphs}
	decoded.check(faults)
	if err := invalid("execution", faults); err != nil {
		return err
	}
	*b = decoded
	return nil
}

// Equal reports whether b and c have the same JSON, the order of lists included.
func (b Bounds) Equal(c Bounds) bool { return reflect.DeepEqual(b.clone(), c.clone()) }

// Permit returns an [*InvalidError] if m declares a name that b does not list.
func (b Bounds) Permit(m *Manifest) error {
	var f decode.Faults
	permit := func(list string, i int, name string, permitted []string) {
		if !slices.Contains(permitted, name) {
			f.Add(decode.Item(list, i)+".name", "is %s, which is not among the %s that the caller permits: %v", name, list, permitted)
		}
	}
	for i, fn := range m.Functions {
		permit("functions", i, fn.Name, b.Functions)
	}
	for i, g := range m.Graphs {
		permit("graphs", i, g.Name, b.Graphs)
	}
	return invalid(ManifestFile, &f)
}

// clone returns a deep copy in which no list or map is nil.
func (b Bounds) clone() Bounds {
	b.Policy = Policy{copyOf(b.Policy.Effects), copyOf(b.Policy.Domains)}
	b.Functions, b.Graphs = copyOf(b.Functions), copyOf(b.Graphs)
	b.Connectors = copyEach(b.Connectors, func(grants []Grant) []Grant {
		grants = copyOf(grants)
		for i := range grants {
			g := &grants[i]
			g.Organization, g.ConnectionPermissions, g.Cell = g.Organization.clone(), g.ConnectionPermissions.clone(), g.Cell.clone()
			if g.WarrantPermissions != nil {
				g.WarrantPermissions = new(g.WarrantPermissions.clone())
			}
		}
		return grants
	})
	return b
}

func (c Capability) clone() Capability {
	c.Scopes = copyOf(c.Scopes)
	for i := range c.Scopes {
		c.Scopes[i].Root = copyOf(c.Scopes[i].Root)
	}
	return c
}

// A ceiling is one of a grant's capabilities, with its key.
type ceiling struct {
	key string
	Capability
}

func (g Grant) ceilings() [4]ceiling {
	warrant := g.Cell
	if g.WarrantPermissions != nil {
		warrant = *g.WarrantPermissions
	}
	return [4]ceiling{
		{"organization", g.Organization}, {"connectionPermissions", g.ConnectionPermissions},
		{"cell", g.Cell}, {"warrantPermissions", warrant},
	}
}

func (b Bounds) check(f *decode.Faults) {
	effects := seen{}
	for i, effect := range b.Policy.Effects {
		key := decode.Item("policy.effects", i)
		if !slices.Contains(Effects(), effect) {
			f.Add(key, "must be one of %s", strings.Join(Effects(), ", "))
		}
		effects.once(f, key, effect)
	}
	identifier.check(f, "binding.org_id", b.Binding.Org)
	identifier.check(f, "binding.user_id", b.Binding.User)
	identifier.check(f, "binding.graph_id", b.Binding.Graph)
	checkNames(f, "functions", b.Functions)
	checkNames(f, "graphs", b.Graphs)
	for _, function := range sortedKeys(b.Connectors) {
		key := decode.Member("connectors", function)
		if len(b.Connectors[function]) > 0 && !slices.Contains(b.Functions, function) {
			f.Add(key, "is not listed in functions")
		}
		connections := seen{}
		for i, g := range b.Connectors[function] {
			connections.once(f, decode.Item(key, i)+".connection", g.Connection)
			g.check(f, decode.Item(key, i), b.Binding)
		}
	}
}

func checkNames(f *decode.Faults, key string, names []string) {
	atMost(f, key, len(names), maxNames)
	listed := seen{}
	for i, name := range names {
		serviceName.check(f, decode.Item(key, i), name)
		listed.once(f, decode.Item(key, i), name)
	}
}

func (g Grant) check(f *decode.Faults, key string, binding Binding) {
	identifier.check(f, key+".provider", g.Provider)
	identifier.check(f, key+".connection", g.Connection)
	owner, connection, _ := strings.Cut(g.Account, "/")
	if !identifier.matches(owner) || connection != g.Connection {
		f.Add(key+".account", "must be {owner}/{connection}, with the grant's connection")
	}
	if (g.Provider == "postgres" || g.Provider == "vault") && owner != binding.User {
		f.Add(key+".account", "must belong to binding.user_id")
	}
	if g.Provider == "vault" && g.Connection != binding.Graph {
		f.Add(key+".connection", "must equal binding.graph_id")
	}
	if g.Bucket != "" {
		checkComponent(f, key+".bucket", g.Bucket)
	}
	for _, c := range g.ceilings() {
		if c.key == "warrantPermissions" && g.WarrantPermissions == nil {
			continue
		}
		if c.Provider != g.Provider || c.Connection != g.Connection {
			f.Add(key+"."+c.key, "must have the grant's provider and connection")
		}
		c.check(f, key+"."+c.key)
	}
}

func (c Capability) check(f *decode.Faults, key string) {
	checkByteLimit(f, key+".maxRequestBytes", c.MaxRequestBytes)
	checkByteLimit(f, key+".maxResponseBytes", c.MaxResponseBytes)
	atMost(f, key+".scopes", len(c.Scopes), maxScopes)
	for i, s := range c.Scopes {
		key := decode.Item(key+".scopes", i)
		operation.check(f, key+".operation", s.Operation)
		atMost(f, key+".root", len(s.Root), maxRootLength)
		for j, component := range s.Root {
			checkComponent(f, decode.Item(key+".root", j), component)
		}
	}
}

func checkByteLimit(f *decode.Faults, key string, limit uint64) {
	if limit < 1 || limit > maxByteLimit {
		f.Add(key, "must be from 1 to %d", maxByteLimit)
	}
}

func checkComponent(f *decode.Faults, key, c string) {
	if c == "" || len(c) > 255 || c == "." || c == ".." || strings.ContainsAny(c, `/\%`) || strings.ContainsFunc(c, unicode.IsControl) {
		f.Add(key, `must be 1 to 255 bytes without /, \, %% or control characters, and not . or ..`)
	}
}
