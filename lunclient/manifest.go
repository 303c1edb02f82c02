package lunclient

import (
	"encoding/json"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/lunclient/internal/decode"
)

// ManifestFile is the name of a [Manifest] in a project directory.
const ManifestFile = "lun.json"

const (
	maxRequestBytes = 16 << 20
	maxFunctions    = 256
	maxGraphs       = 64
)

// A Manifest declares what lun serves from a project.
type Manifest struct {
	// Open lists the namespaces that signatures and programs see.
	Open      []string   `json:"open,omitempty"`
	Functions []Function `json:"functions"`
	Graphs    []Graph    `json:"graphs,omitempty"`
}

// A Function exposes a Lean declaration under a public name.
type Function struct {
	Name   string `json:"name"`
	Module string `json:"module"`
	// Declaration is fully qualified.
	Declaration string `json:"function"`
	// Signature is a Lean type that ends in Eff row β.
	Signature string `json:"signature"`
	// OutputType, if set, must equal β, or the type that a producer emits.
	OutputType string `json:"outputType,omitempty"`
	// Producer marks a function that emits any number of values and may ask to
	// be resumed. It is called through a graph.
	Producer bool `json:"producer,omitempty"`
}

// A Graph wires named inputs into declared functions.
type Graph struct {
	Name string `json:"name"`
	// Program is one Lean term, usually a do block.
	Program string `json:"program"`
	// InputTypes pins inputs to Lean types.
	InputTypes map[string]string `json:"inputTypes,omitzero"`
	// Dependencies pins functions to their arguments, each named by its input or function.
	Dependencies map[string][]string `json:"dependencies,omitzero"`
}

// ReadManifest reads a lun.json of at most 16 MiB. Like lun it ignores unknown
// keys. Broken rules are reported together, in an [*InvalidError].
func ReadManifest(r io.Reader) (*Manifest, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxRequestBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ManifestFile, err)
	}
	if len(data) > maxRequestBytes {
		return nil, &InvalidError{ManifestFile, []Problem{{Reason: "is larger than 16 MiB"}}}
	}
	var file struct {
		Manifest
		Cells json.RawMessage `json:"cells,omitempty"`
		DAGs  json.RawMessage `json:"dags,omitempty"`
	}
	faults := decode.Into(data, &file, decode.Ignore)
	if file.Cells != nil {
		faults.Add("cells", "is now called functions")
	}
	if file.DAGs != nil {
		faults.Add("dags", "is now called graphs")
	}
	file.check(faults)
	if err := invalid(ManifestFile, faults); err != nil {
		return nil, err
	}
	return &file.Manifest, nil
}

// Validate applies the rules that lun checks before it compiles anything.
// The error is an [*InvalidError].
func (m *Manifest) Validate() error {
	var faults decode.Faults
	m.check(&faults)
	return invalid(ManifestFile, &faults)
}

func (m *Manifest) check(f *decode.Faults) {
	for i, namespace := range m.Open {
		declName.check(f, decode.Item("open", i), namespace)
	}
	if len(m.Functions) == 0 {
		f.Add("functions", "must declare at least one function")
	}
	atMost(f, "functions", len(m.Functions), maxFunctions)
	functions := seen{}
	for i, fn := range m.Functions {
		key := decode.Item("functions", i)
		serviceName.check(f, key+".name", fn.Name)
		functions.once(f, key+".name", fn.Name)
		moduleName.check(f, key+".module", fn.Module)
		declName.check(f, key+".function", fn.Declaration)
		signature.check(f, key+".signature", fn.Signature)
		if fn.OutputType != "" {
			typeText.check(f, key+".outputType", fn.OutputType)
		}
	}
	atMost(f, "graphs", len(m.Graphs), maxGraphs)
	graphs := seen{}
	for i, g := range m.Graphs {
		key := decode.Item("graphs", i)
		serviceName.check(f, key+".name", g.Name)
		graphs.once(f, key+".name", g.Name)
		programText.check(f, key+".program", g.Program)
		checkTypes(f, key+".inputTypes", g.InputTypes)
		checkWiring(f, key+".dependencies", g.Dependencies)
	}
}
