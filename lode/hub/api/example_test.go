package api_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/lode-agent/lode/lode/hub/api"
)

// A command that timed out is a failure, which still has the output so far.
func ExampleFailure() {
	const body = `{"error": {"code": 103, "message": "the command was stopped after 1000 ms"},
		"result": {"stdout": "building"}}`

	var failure api.Failure
	if err := json.Unmarshal([]byte(body), &failure); err != nil {
		log.Fatal(err)
	}
	if failure.Error.Code == api.TimedOut {
		fmt.Printf("%v, having printed %q\n", failure.Error, failure.Result.Stdout)
	}
	// Output: the command was stopped after 1000 ms, having printed "building"
}
