package lunclient_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/lode-agent/lode/lunclient"
)

func ExampleReadManifest() {
	_, err := lunclient.ReadManifest(strings.NewReader(`{"dags": [], "functions": [
		{"name": "f", "module": "M", "function": "M.f", "Signature": "Eff [] Nat", "producer": 1},
		{"name": "f", "module": "M", "module": "N", "function": "M.g", "signature": " "}]}`))
	if invalid, ok := errors.AsType[*lunclient.InvalidError](err); ok {
		for _, problem := range invalid.Problems {
			fmt.Println(problem)
		}
	}
	// Output:
	// functions[0].signature is required
	// functions[0].producer must be true or false
	// functions[1].module appears twice
	// dags is now called graphs
	// functions[1].name repeats "f"
	// functions[1].signature must not be blank
}

func ExampleContracts_Apply() {
	declared := &lunclient.Manifest{Functions: []lunclient.Function{{Name: "cost", OutputType: "String"}}}
	merged, err := lunclient.Contracts{Outputs: map[string]string{"cost": "Nat"}}.Apply(declared)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(declared.Functions[0].OutputType, merged.Functions[0].OutputType)
	// Output: String Nat
}
