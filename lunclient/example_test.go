package lunclient_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/lunclient/luntest"
)

func ExampleClient() {
	// This stand-in for lun has no Lean, so it is told what to answer.
	lun, err := luntest.Start(luntest.Options{WithoutLean: true})
	if err != nil {
		panic(err)
	}
	defer lun.Close()
	lun.Inject(luntest.Fault{Route: luntest.Function, Body: `{"output": 42}`})

	ctx := context.Background()
	client, err := lunclient.New(lun.URL, lunclient.Options{})
	if err != nil {
		panic(err)
	}
	source := lunclient.Source{URL: "https://github.com/acme/shop", Branch: "main", Commit: "9fceb02d0ae598e95dc970b74767f19372d61af8"}
	build, err := client.Build(ctx, source, &lunclient.Manifest{Functions: []lunclient.Function{
		{Name: "double", Module: "Shop", Declaration: "Shop.double", Signature: "Nat → Eff [] Nat"},
	}})
	if err != nil {
		panic(err)
	}
	fmt.Println(build.State, "with", len(build.Diagnostics), "diagnostics")

	result, err := client.Call(ctx, lunclient.Target{Build: build.ID, Name: "double"}, json.RawMessage("21"))
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s\n", result.Output)
	// Output:
	// ready with 0 diagnostics
	// 42
}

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
