package lunclient

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lunclient/internal/decode"
)

const maxPins = 1000

// Contracts are types and wiring that the caller fixes and no [Manifest] can
// loosen. The zero value pins nothing.
type Contracts struct {
	// Outputs maps a function to the Lean type of its output.
	Outputs map[string]string `json:"outputs,omitempty"`
	// Inputs maps an input of Graph to its Lean type.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Dependencies maps a function in Graph to its arguments, in order.
	Dependencies map[string][]string `json:"dependencies,omitempty"`
	// Graph is required if there are Inputs or Dependencies.
	Graph string `json:"graph,omitempty"`
}

// UnmarshalJSON decodes and validates contracts. It refuses unknown keys.
func (c *Contracts) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	type plain Contracts
	var in plain
	faults := decode.Into(data, &in, decode.Refuse)
	Contracts(in).check(faults)
	if err := invalid("buildContracts", faults); err != nil {
		return err
	}
	*c = Contracts(in)
	return nil
}

// MarshalJSON writes all four keys, with {} and null for what is not pinned.
func (c Contracts) MarshalJSON() ([]byte, error) {
	var graph *string
	if c.Graph != "" {
		graph = &c.Graph
	}
	return json.Marshal(struct {
		Outputs      map[string]string   `json:"outputs"`
		Inputs       map[string]string   `json:"inputs"`
		Dependencies map[string][]string `json:"dependencies"`
		Graph        *string             `json:"graph"`
	}{copyEach(c.Outputs, strings.Clone), copyEach(c.Inputs, strings.Clone), copyEach(c.Dependencies, copyOf), graph})
}

// Validate refuses, with an [*InvalidError], contracts that no build could meet
// because of their form. A type is one line of at most 512 characters.
func (c Contracts) Validate() error {
	var faults decode.Faults
	c.check(&faults)
	return invalid("buildContracts", &faults)
}

func (c Contracts) check(f *decode.Faults) {
	atMost(f, "outputs", len(c.Outputs), maxPins)
	checkTypes(f, "outputs", c.Outputs)
	atMost(f, "inputs", len(c.Inputs), maxPins)
	checkTypes(f, "inputs", c.Inputs)
	atMost(f, "dependencies", len(c.Dependencies), maxPins)
	checkWiring(f, "dependencies", c.Dependencies)
	for _, name := range sortedKeys(c.Dependencies) {
		atMost(f, decode.Member("dependencies", name), len(c.Dependencies[name]), maxPins)
	}
	if c.Graph != "" {
		serviceName.check(f, "graph", c.Graph)
	} else if len(c.Inputs)+len(c.Dependencies) > 0 {
		f.Add("graph", "is required when there are inputs or dependencies")
	}
}

// IsZero reports whether c pins nothing.
func (c Contracts) IsZero() bool { return c.Equal(Contracts{}) }

// Equal reports whether c and d pin the same things.
func (c Contracts) Equal(d Contracts) bool {
	return c.Graph == d.Graph && maps.Equal(c.Outputs, d.Outputs) && maps.Equal(c.Inputs, d.Inputs) &&
		maps.EqualFunc(c.Dependencies, d.Dependencies, slices.Equal)
}

// Apply returns a copy of m with the pins merged in: each pinned function's
// output type is overwritten, and the pinned graph's input types and
// dependencies are replaced whole.
//
// If m lacks something that is pinned, the error is an [*InvalidError], and the
// copy has the other pins.
func (c Contracts) Apply(m *Manifest) (*Manifest, error) {
	merged := &Manifest{Open: m.Open, Functions: slices.Clone(m.Functions), Graphs: slices.Clone(m.Graphs)}
	var missing []Problem
	for _, name := range sortedKeys(c.Outputs) {
		if i := slices.IndexFunc(m.Functions, func(f Function) bool { return f.Name == name }); i >= 0 {
			merged.Functions[i].OutputType = c.Outputs[name]
		} else {
			missing = append(missing, Problem{"functions", "must declare " + name + ", whose output type the caller pinned"})
		}
	}
	if i := slices.IndexFunc(m.Graphs, func(g Graph) bool { return g.Name == c.Graph }); i >= 0 {
		merged.Graphs[i].InputTypes = copyEach(c.Inputs, strings.Clone)
		merged.Graphs[i].Dependencies = copyEach(c.Dependencies, copyOf)
	} else if c.Graph != "" {
		missing = append(missing, Problem{"graphs", "must declare " + c.Graph + ", which the caller pinned"})
	}
	if missing != nil {
		return merged, &InvalidError{ManifestFile, missing}
	}
	return merged, nil
}
