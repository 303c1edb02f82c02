package incident_test

import (
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/tool/lean/incident"
)

func Example() {
	state, err := os.MkdirTemp("", "state")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(state)
	incidents := incident.In(state)
	if err := incidents.Record(incident.Incident{Kind: incident.Worker, Root: "/work", File: "Main.lean", Output: "stack overflow"}); err != nil {
		fmt.Println(err)
		return
	}
	list, err := incidents.List()
	fmt.Println(list[0].Kind, list[0].File, list[0].Output, err)
	// Output: worker Main.lean stack overflow <nil>
}
