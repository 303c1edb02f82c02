package lode

import (
	"context"
	"encoding/json"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A Question is what the model asked with the ask_user tool, a call that awaits
// approval, or a host that a command wants to reach. Nothing more happens until
// [Session.Answer] or [Session.Abort].
type Question struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Options []string `json:"options"`
	// FreeText says whether the answer may be other than one of Options.
	FreeText bool `json:"freeText"`

	// Call is the call to approve, if that is the question. The answer "yes" runs
	// it once. "no" gives the model a denial, and "no: REASON" the reason too.
	Call *provider.Call `json:"call,omitzero"`
	// Review is what [Hooks.Review] said of Call. Text ends with it.
	Review string `json:"review,omitzero"`
	// Always, unless empty, holds command prefixes. The answer "always" is then a
	// yes that makes a [Grant] of each, and "always: PREFIX" one of your own.
	Always []string `json:"always,omitzero"`
	// Change is what Call would do to a file, if its tool can tell: see [tool.Call.Preview].
	Change *tool.FileChange `json:"change,omitzero"`
	// AlwaysEdits says that the answer "always" is a yes that makes a [Grant] of all
	// edits of files, for this session.
	AlwaysEdits bool `json:"alwaysEdits,omitzero"`

	// Host is the host to allow, if that is the question. A command waits for the
	// answer, so the question does not outlast the engine.
	Host string `json:"host,omitzero"`

	// Tree is set if Call is a publish. It is git's id of the files that a yes would
	// publish, and holds for no others. See [Session.Proposal].
	Tree string `json:"tree,omitzero"`
	// Fields are the [Review.Fields] of a publish. Over HTTP only the proposal has them.
	Fields map[string]json.RawMessage `json:"fields,omitzero"`
}

const askUserName = "ask_user"

func askUserTool() Tool {
	const description = "Ask the user one question and pause until they answer. Use it only for a decision " +
		"that is theirs to make. Later calls in the same reply do not run."
	return tool.New(askUserName, description, func(_ context.Context, a approval.AskArgs) (string, error) {
		return "", &outcomeError{outcome{
			result: ToolResult{Content: "Question sent. Work is paused, and the answer will come as the user's next message."},
			ask:    &state.Pause{Question: a.Question()},
		}}
	}).Strict()
}
