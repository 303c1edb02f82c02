package acptest_test

import (
	"os/exec"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode/acp/acptest"
)

func Example() {
	_ = func(t *testing.T) {
		editor, in, out := acptest.Start(t)
		defer in.Close()
		defer out.Close()
		agent := exec.CommandContext(t.Context(), "lode-cli", "acp")
		agent.Stdin, agent.Stdout = in, out
		if err := agent.Start(); err != nil {
			t.Fatal(err)
		}
		hello, err := acptest.Call[sdk.InitializeResponse](editor, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: 1})
		t.Log(hello.AgentInfo, err)
	}
}
