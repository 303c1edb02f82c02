package hub

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode/hub/api"
)

type (
	createArgs struct {
		Purpose string `json:"purpose,omitempty" jsonschema:"What the session is for, in at most 500 characters."`
	}
	created struct {
		SessionID  string  `json:"session_id"`
		Branch     string  `json:"branch"`
		BaseCommit *string `json:"base_commit"`
	}
	listArgs struct {
		All bool `json:"all,omitempty" jsonschema:"Also list the sessions that have ended."`
	}
	listed struct {
		Sessions []api.Session `json:"sessions"`
	}
	closeArgs struct {
		SessionID string `json:"session_id"`
	}
	shellArgs struct {
		SessionID string `json:"session_id"`
		Command   string `json:"command" jsonschema:"Text for sh -c."`
		Dir       string `json:"cwd,omitempty" jsonschema:"Where to run it, from the root of the clone."`
		TimeoutMS int64  `json:"timeout_ms,omitempty" jsonschema:"From 1000 to 600000; 60000 by default."`
	}
	guideArgs struct {
		Topic string `json:"topic,omitempty" jsonschema:"lore, the default, for how to work here; or okf for the format of a knowledge base."`
	}
)

// addOwnTools adds the tools that lore has, under its names.
func (h *Hub) addOwnTools(server *mcp.Server) {
	addTool(h, server, h.mcpCreate, "lore_session_create", false,
		"Open a session: a private clone of the repository, on its own branch. The other tools need its id.")
	addTool(h, server, h.mcpList, "lore_session_list", true, "List everyone's live sessions.")
	addTool(h, server, h.mcpClose, "lore_session_close", false, "Close a session. What it has not pushed is lost.")
	addTool(h, server, h.mcpShell, shellName, false,
		"Run a shell command in a session's clone. Each call is a new shell. Commit and git push to land work on main.")
	addTool(h, server, mcpGuide, "lore_guide", true, "Read how to work here, or a summary of the Open Knowledge Format.")
}

// addTool adds a tool whose function returns text, and data that may be nil.
func addTool[In any](h *Hub, server *mcp.Server, fn func(context.Context, caller, In) (string, any, error), name string, readOnly bool, description string) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		text, data, err := fn(ctx, exchangeOf(ctx).caller, in)
		if err != nil {
			return nil, nil, h.wordForMCP(err)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, data, nil
	})
}

func (h *Hub) mcpCreate(ctx context.Context, c caller, in createArgs) (string, any, error) {
	s, err := h.create(ctx, c, api.NewSession(in))
	if err != nil {
		return "", nil, err
	}
	where := h.clone(s.ID)
	if h.opts.Sandbox.Info().Alias {
		where = workspace
	}
	text := fmt.Sprintf("Session %s is open, on the branch %s from commit %s. Its clone is at %s.", s.ID, s.Branch, *s.BaseCommit, where)
	return text, created{s.ID, s.Branch, s.BaseCommit}, nil
}

func (h *Hub) mcpList(ctx context.Context, _ caller, in listArgs) (string, any, error) {
	sessions, err := h.list(ctx, api.SessionQuery{All: in.All})
	var text strings.Builder
	for _, s := range sessions {
		fmt.Fprintf(&text, "%s %s %s", s.ID, s.State, s.User)
		if s.Purpose != nil {
			fmt.Fprintf(&text, " %q", *s.Purpose)
		}
		text.WriteByte('\n')
	}
	return cmp.Or(text.String(), "There are no sessions."), listed{sessions}, err
}

func (h *Hub) mcpClose(ctx context.Context, c caller, in closeArgs) (string, any, error) {
	s, err := h.reach(ctx, c, in.SessionID)
	if err == nil {
		_, err = s.close(ctx)
	}
	return "Session " + in.SessionID + " is closed.", nil, err
}

func (h *Hub) mcpShell(ctx context.Context, c caller, in shellArgs) (string, any, error) {
	s, err := h.reach(ctx, c, in.SessionID)
	if err != nil {
		return "", nil, err
	}
	result, err := s.exec(ctx, api.Exec{Command: in.Command, Dir: in.Dir, TimeoutMS: in.TimeoutMS}, streams{})
	return transcript(result), result, err
}

func mcpGuide(_ context.Context, _ caller, in guideArgs) (string, any, error) {
	switch in.Topic {
	case "", "lore":
		return hubGuide, nil, nil
	case "okf":
		return okfGuide, nil, nil
	}
	return "", nil, invalidf("topic must be lore or okf")
}

// transcript words a command's result for a model.
func transcript(r api.ExecResult) string {
	var parts []string
	if r.Stdout != "" {
		parts = append(parts, strings.TrimSuffix(r.Stdout, "\n"))
	}
	if r.Stderr != "" {
		parts = append(parts, "[stderr]", strings.TrimSuffix(r.Stderr, "\n"))
	}
	if r.ExitCode != 0 {
		parts = append(parts, fmt.Sprintf("[exit code %d]", r.ExitCode))
	}
	if r.Truncated {
		parts = append(parts, "[truncated: only the first MiB of each stream is shown]")
	}
	return cmp.Or(strings.Join(parts, "\n"), "(no output)")
}
