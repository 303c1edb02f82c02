package acp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/acp"
	"github.com/lode-agent/lode/provider/scripted"
)

func ExampleServe() {
	// A real program passes os.Stdin and os.Stdout.
	in := strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}`)
	var out bytes.Buffer
	err := acp.Serve(context.Background(), in, &out, acp.Options{
		Version: "1.0",
		Config: func(context.Context) (lode.Config, error) {
			return lode.Config{Dir: "/var/lib/my-agent", Model: scripted.New(scripted.Say("Hello."))}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	var answer struct {
		Result struct{ AgentInfo json.RawMessage }
	}
	if err := json.Unmarshal(out.Bytes(), &answer); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", answer.Result.AgentInfo)
	// Output: {"name":"lode","version":"1.0"}
}
