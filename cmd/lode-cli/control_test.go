package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/provider/scripted"
)

func TestACheckCommandVerifiesAndOutlivesItsFlag(t *testing.T) {
	u := newUser(t)
	u.setenv("LODE_CHECK_COMMAND=true")
	config := u.config(scripted.Say("Done."), bash("touch fixed"), scripted.Use("publish", `{"message": "Fix"}`), scripted.Say("Fixed."))
	id := u.lode("run", "--config", config, "--check", "ls fixed", "--verify", "--approve", "publish", "Go.").exits(1).
		says(`Run publish with these arguments?`+"\n"+`{"message":`, "--answer yes").after("session")
	u.lode("run", "--resume", id, "--answer", "yes").exits(0).prints("Fixed.").says("[lode] verified: commit")
	u.lode("session", "log", id).exits(0).prints("`ls fixed` fails")
	u.lode("session", "show", id).exits(0).prints("ls fixed", "approve")
}

func TestCodeIsShownAsItWasWritten(t *testing.T) {
	u := newUser(t)
	const code = "true && cat <README.md"
	config := u.write(`{"source": {"url": "` + u.origin.Dir + `"},
		"model": {"api": "scripted", "script": [{"calls": [{"name": "bash", "arguments": {"command": "` + code + `"}}]}]}}`)
	id := u.lode("run", "--config", config, "--check", code+" >a", "--approve", "bash", "--json", "Go.").exits(1).
		prints(code).says("question: Run bash", code).after("session")
	u.lode("session", "show", "--json", id).exits(0).prints(code + " >a")
}

func TestBadControlFlagsAreRefused(t *testing.T) {
	u := newUser(t)
	for _, budget := range []string{"5", "tokens", "tokens=0", "tokens=1.5", "tokens=1k", "token=5", "seconds=-1", "seconds=1,"} {
		u.lode("run", "--repo", ".", "--budget", budget, "Go.").exits(2).says("tokens=N")
	}
	u.lode("run", "--repo", ".", "--approve", "--verify", "Go.").exits(2).says("names of tools")
	u.lode("run", "--resume", "abcd", "--approve", "bash", "Go.").exits(2).says("new session")
	u.lode("run", "--config", u.config(), "--approve", "bash,pubish", "Go.").exits(1).says("pubish")
}

func TestASpentBudgetHoldsUntilItIsRaised(t *testing.T) {
	u := newUser(t)
	p := u.lode("run", "--config", u.config(scripted.Say("Done.")), "--budget", "seconds=0.000001,tokens=9000", "Go.").exits(1).says("out_of_budget", "--budget seconds=")
	id := p.after("session")
	u.lode("run", "--resume", id, "Go on.").exits(1).says("out_of_budget")
	u.lode("run", "--resume", id, "--budget", "seconds=5000", "Go on.").exits(0).says("run_finished")
	u.lode("session", "show", id).exits(0).prints("of 9000 tokens", "of 5000 seconds")
}

func TestForkAndCompletion(t *testing.T) {
	u := newUser(t)
	id := u.lode("run", "--config", u.config(bash("echo one >a"), bash("echo two >a"), scripted.Say("Done.")), "Go.").exits(0).after("session")
	fork := func(args ...string) string {
		return strings.TrimSpace(u.lode(append([]string{"session", "fork", id}, args...)...).exits(0).stdout.String())
	}
	u.lode("session", "diff", fork()).exits(0).prints("+two")
	early := fork("--at", "3")
	u.lode("session", "diff", early).exits(0).prints("+one")
	u.lode("session", "fork", id, "--at", "99").exits(1).says("no entry 99")

	u.lode("__complete", "session", "log", "").exits(0).prints(id+"\tidle, main of", early)
	if p := u.lode("__complete", "chat", "--resume", id[:20]).exits(0).prints(id); strings.Contains(p.stdout.String(), early) {
		t.Errorf("an id with another prefix was offered:\n%s", &p.stdout)
	}
	u.lode("__complete", "run", "--agent", "").exits(0).prints("build\t", "plan\t")
	u.lode("__complete", "run", "--approve", "bash,p").exits(0).prints("bash,publish")
}

func TestASubagentShowsAsProgress(t *testing.T) {
	u := newUser(t)
	config := u.config(scripted.Use("task", `{"prompt": "Look."}`), scripted.Use("ls", nil), scripted.Say("One file."), scripted.Say("Done."))
	p := u.lode("run", "--config", config, "Go.").exits(0).says("[tool result] ls\nREADME.md\n[sub-agent]\nOne file.\n")
	if got := p.stdout.String(); got != "Done.\n" {
		t.Errorf("stdout is %q", got)
	}
}

func TestTheToolsOfMCPServersAreOffered(t *testing.T) {
	u := newUser(t)
	weather := sdk.NewServer(&sdk.Implementation{Name: "weather", Version: "1"}, nil)
	sdk.AddTool(weather, &sdk.Tool{Name: "forecast"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "sleet"}}}, nil, nil
	})
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return weather }, nil))
	defer server.Close()
	config := u.config(scripted.Use("sky__forecast", nil))

	u.setenv("LODE_MCP_CONFIG=" + u.write(fmt.Sprintf(`{"mcpServers": {"sky": {"url": %q}}}`, server.URL)))
	id := u.lode("run", "--config", config, "--approve", "sky__forecast", "Go.").exits(1).after("session")
	u.lode("run", "--resume", id, "--answer", "yes").exits(0).says("sleet")

	waiting := u.lode("run", "--config", config, "--approve", "sky__forecast", "Go.").exits(1).after("session")
	u.setenv("LODE_MCP_CONFIG=" + u.write(`{"mcpServers": {"sky": {"command": "no-such-program"}}}`))
	u.lode("run", "--resume", waiting, "--answer", "yes").exits(0).says(`warning: MCP server "sky": left out`, "no-such-program", "not available")
	u.lode("run", "--config", config, "--approve", "sky__forecast", "Go.").exits(1).says(`"sky": left out`, `there is no tool "sky__forecast"`)

	u.setenv("LODE_MCP_CONFIG=" + u.write("{}"))
	u.lode("run", "--config", config, "Go.").exits(1).says("LODE_MCP_CONFIG", "mcpServers")
	u.lode("session", "show", id).exits(0)
}
