package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/markdown"
	"github.com/lode-agent/lode/provider"
)

const (
	// maxOutputBytes bounds what is shown of a call that is running, since each update repeats all of it.
	maxOutputBytes = 16 << 10
	maxTitleRunes  = 200
)

// The engine's tools that are shown as a plan and as a question, unless they fail.
const (
	todoTool = "todo"
	askTool  = "ask_user"
)

// connectTool names the call that stands for a question about a host.
const connectTool = "connect"

// A callKey finds a call that has no result in the log yet. A sub-agent's ids can repeat its parent's.
type callKey struct {
	id     string
	nested bool
}

// A call is one of the model's, as the editor knows it.
type call struct {
	provider.Call
	arguments
	id           sdk.ToolCallId
	shown, ended bool
	output       string
}

// commandLine is empty unless the call runs one.
func (c *call) commandLine() string {
	if c.Name != "bash" {
		return ""
	}
	return spelledOut(c.command)
}

// spelledOut escapes the characters that are not seen, or that change how others are, so that a user reads what would run.
func spelledOut(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) || r == '\n' || r == '\t' {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

func (c *call) title() string {
	if line := c.commandLine(); line != "" {
		return line // whole, since it is what a user approves
	}
	title := strings.Join(strings.Fields(strings.Join([]string{c.Name, c.op, c.subject, c.path}, " ")), " ")
	if short := fmt.Sprintf("%.*s", maxTitleRunes, title); short != title {
		return short + "…"
	}
	return title
}

func (c *call) kind() sdk.ToolKind {
	switch c.Name {
	case "read", "lsp":
		return sdk.ToolKindRead
	case "ls", "grep", "glob", "lean_search":
		return sdk.ToolKindSearch
	case "write", "edit":
		return sdk.ToolKindEdit
	case "bash", "check", "lean_probe", "lean_auto", "rocq_goals":
		return sdk.ToolKindExecute
	case connectTool:
		return sdk.ToolKindFetch
	case "task", todoTool:
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

// input is nil if the model's arguments are malformed.
func (c *call) input() json.RawMessage {
	if !json.Valid([]byte(c.Arguments)) {
		return nil
	}
	return json.RawMessage(c.Arguments)
}

// locations are none for the tool of an MCP server, whose paths could be anywhere.
func (v *view) locations(c *call) []sdk.ToolCallLocation {
	if c.path == "" || c.kind() == sdk.ToolKindOther {
		return nil
	}
	at := sdk.ToolCallLocation{Path: v.paths.absolute(c.path)}
	if c.offset > 0 {
		at.Line = &c.offset
	}
	return []sdk.ToolCallLocation{at}
}

// announce returns the call with this key, which it first makes known if need be.
func (v *view) announce(key callKey, asked provider.Call) *call {
	if c := v.calls[key]; c != nil {
		return c
	}
	id := fmt.Sprintf("%d-%s", v.next, asked.ID) // a model's ids may come round again
	c := &call{Call: asked, arguments: argumentsIn(asked.Arguments), id: sdk.ToolCallId(id)}
	if v.calls == nil {
		v.calls = map[callKey]*call{}
	}
	if v.calls[key] = c; c.Name != todoTool && c.Name != askTool {
		v.show(c)
	}
	return c
}

func (v *view) show(c *call) {
	if !c.shown {
		c.shown = true
		v.send(sdk.SessionUpdate{ToolCall: &sdk.SessionUpdateToolCall{
			ToolCallId: c.id, Name: &c.Name, Title: c.title(), Kind: c.kind(), Status: sdk.ToolCallStatusPending, Locations: v.locations(c), RawInput: c.input(),
		}})
	}
}

func (v *view) progress(ctx context.Context, p *lode.Progress) {
	key := callKey{id: p.Call.ID, nested: p.Task != ""}
	if p.Stage == lode.CallStarted && key.nested {
		v.announce(key, p.Call)
	}
	switch c := v.calls[key]; {
	case c == nil || c.ended:
	case p.Stage == lode.CallEnded:
		v.finish(ctx, key, *p.Result)
	case !c.shown:
	case p.Stage == lode.CallStarted:
		v.send(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	case p.Stage == lode.CallOutput:
		c.output += p.Output
		c.output = strings.ToValidUTF8(c.output[max(0, len(c.output)-maxOutputBytes):], "")
		v.send(sdk.UpdateToolCall(c.id, sdk.WithUpdateContent([]sdk.ToolCallContent{verbatim(c.output)})))
	}
}

// finish shows a call's result, once.
func (v *view) finish(ctx context.Context, key callKey, result provider.Result) {
	c := v.calls[key]
	if c == nil || c.ended {
		return
	}
	if c.ended = true; !result.IsError {
		switch c.Name {
		case todoTool:
			v.send(planOf(c.todos))
		case askTool:
			v.note(strings.Join(slices.Concat([]string{c.text + "\n"}, c.options), "\n- "))
		}
		if !c.shown {
			return
		}
	}
	v.show(c)

	update := &sdk.SessionToolCallUpdate{ToolCallId: c.id, Status: sdk.PatchSet(sdk.ToolCallStatusCompleted)}
	if result.IsError {
		update.Status = sdk.PatchSet(sdk.ToolCallStatusFailed)
	}
	var content []sdk.ToolCallContent
	if at := v.locations(c); at != nil {
		var line int64
		if content, line = diffsOf(at[0].Path, result.Diff); content != nil {
			at[0].Line = &line
			update.Locations = sdk.PatchSet(at)
		}
	}
	if content == nil && result.Diff != "" {
		content = append(content, verbatim(result.Diff))
	}
	content = append(content, verbatim(result.Content))
	for _, image := range v.images(ctx, result.Images) {
		content = append(content, sdk.ToolContent(image))
	}
	update.Content = sdk.PatchSet(content)
	v.send(sdk.SessionUpdate{ToolCallUpdate: update})
}

// abandonCalls ends the calls for which no result will come, such as a sub-agent's that was never approved.
func (v *view) abandonCalls(ctx context.Context) {
	for key := range v.calls {
		v.finish(ctx, key, provider.Result{IsError: true, Content: "(not run)"})
	}
	clear(v.calls)
}

// verbatim keeps an editor from reading text as Markdown.
func verbatim(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(markdown.Fence(text)))
}

func planOf(todos []lode.Todo) sdk.SessionUpdate {
	entries := []sdk.PlanEntry{}
	for _, todo := range todos {
		if todo.Status != lode.TodoCancelled { // the protocol has the other statuses, by the same names
			entries = append(entries, sdk.PlanEntry{Content: todo.Content, Status: sdk.PlanEntryStatus(todo.Status), Priority: sdk.PlanEntryPriorityMedium})
		}
	}
	return sdk.UpdatePlan(entries...)
}
