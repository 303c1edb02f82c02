package acp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// stopAsking is the one option whose id is not an answer that the session takes.
const stopAsking = "stop-asking"

// isModels reports whether the model asked q, and not lode.
func isModels(q *lode.Question) bool { return q.Call == nil && q.Host == "" }

// ask returns the user's answer, or "" if their next prompt is to be that.
func (s *session) ask(ctx context.Context, q *lode.Question) (string, error) {
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case q.Call != nil:
		return s.askAboutCall(ctx, q)
	case q.Host != "":
		return s.askAboutHost(ctx, q)
	case len(q.Options) > 0 && s.agent.hasForms.Load():
		return s.offerChoice(ctx, q), ctx.Err()
	}
	return "", nil
}

func (s *session) askAboutCall(ctx context.Context, q *lode.Question) (string, error) {
	status, err := s.Status(ctx)
	if err != nil {
		return "", err
	}
	options := []sdk.PermissionOption{{OptionId: "yes", Name: "Allow", Kind: sdk.PermissionOptionKindAllowOnce}}
	always := func(id sdk.PermissionOptionId, name string) {
		options = append(options, sdk.PermissionOption{OptionId: id, Name: name, Kind: sdk.PermissionOptionKindAllowAlways})
	}
	switch {
	case len(q.Always) > 0:
		always("always", "Always allow in this project: "+strings.Join(q.Always, ", "))
	case q.AlwaysEdits:
		always("always", "Allow all edits in this session")
	case s.modes.current(status) == askMode && !s.modes.changing():
		always(stopAsking, "Allow, and switch to "+status.Agent)
	}
	options = append(options, sdk.PermissionOption{OptionId: "no", Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce})

	c, inLog := s.view.awaiting(*q.Call)
	content := s.view.preview(c, q, status.Dir)
	answer, err := s.permission(ctx, c, content, options)
	if !inLog {
		s.view.decided(ctx, c, answer)
	}
	if answer != stopAsking {
		return answer, err
	}
	if err := s.setMode(ctx, sdk.SessionModeId(status.Agent)); err != nil {
		return "", err
	}
	s.view.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(status.Agent)}})
	return "yes", nil
}

// askAboutHost shows the connection as a call of its own, since a command can ask about many.
func (s *session) askAboutHost(ctx context.Context, q *lode.Question) (string, error) {
	c := s.view.announce(callKey{id: q.ID}, provider.Call{ID: q.ID, Name: connectTool, Arguments: fmt.Sprintf(`{"host":%q}`, q.Host)})
	answer, err := s.permission(ctx, c, []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(q.Text))}, []sdk.PermissionOption{
		{OptionId: "once", Name: "Allow once", Kind: sdk.PermissionOptionKindAllowOnce},
		{OptionId: "session", Name: "Allow in this session", Kind: sdk.PermissionOptionKindAllowAlways},
		{OptionId: "always", Name: "Always allow in this project", Kind: sdk.PermissionOptionKindAllowAlways},
		{OptionId: "no", Name: "Reject", Kind: sdk.PermissionOptionKindRejectOnce},
	})
	s.view.decided(ctx, c, answer)
	return answer, err
}

// permission returns the id of the option that the user chose.
func (s *session) permission(ctx context.Context, c *call, content []sdk.ToolCallContent, options []sdk.PermissionOption) (string, error) {
	s.view.show(c)
	about := sdk.ToolCallUpdate{ToolCallId: c.id, Title: sdk.PatchSet(c.title()), Kind: sdk.PatchSet(c.kind()), RawInput: sdk.PatchSet(c.input())}
	if at := s.view.locations(c); at != nil {
		about.Locations = sdk.PatchSet(at)
	}
	about.Content = sdk.PatchSet(content)
	resp, err := s.agent.editor.RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: about, Options: options})
	chosen := resp.Outcome.Selected
	switch {
	case ctx.Err() != nil, err == nil && chosen == nil:
		return "", context.Canceled
	case err != nil:
		return "", fmt.Errorf("the editor did not ask for permission: %w", err)
	case !slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == chosen.OptionId }):
		return "", fmt.Errorf("the editor chose %.64q, which was not an option", chosen.OptionId)
	}
	return string(chosen.OptionId), nil
}

// offerChoice shows the model's options in a form. A request for permission
// would not do: an editor may be set to answer those by itself.
func (s *session) offerChoice(ctx context.Context, q *lode.Question) string {
	const field = "answer"
	resp, err := s.agent.editor.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Message: q.Text, Session: &sdk.ElicitationSessionScope{SessionId: s.id},
		RequestedSchema: sdk.ElicitationSchema{
			Type: sdk.ElicitationSchemaTypeObject, Required: []string{field},
			Properties: map[string]sdk.ElicitationPropertySchema{field: {String: &sdk.ElicitationPropertySchemaString{Title: new("Answer"), Enum: q.Options}}},
		},
	}})
	if err != nil || resp.Accept == nil || resp.Accept.Content[field].String == nil {
		return "" // the question is on the screen, and can be answered in words
	}
	return string(*resp.Accept.Content[field].String)
}

// awaiting returns the call that a question is about. It is the model's, a
// sub-agent's, or one that stands for a check before the end and is in no entry.
func (v *view) awaiting(asked provider.Call) (_ *call, inLog bool) {
	if c := v.calls[callKey{id: asked.ID}]; c != nil && !c.ended && c.Name == asked.Name && c.Arguments == asked.Arguments {
		return c, true
	}
	inTask := len(v.calls) > 0
	return v.announce(callKey{id: asked.ID, nested: inTask}, asked), inTask
}

// decided ends a call that only stood for a question.
func (v *view) decided(ctx context.Context, c *call, answer string) {
	key, result := callKey{id: c.ID}, provider.Result{Content: "Allowed."}
	if answer == "" || answer == "no" {
		result = provider.Result{Content: "Not allowed.", IsError: true}
	}
	v.finish(ctx, key, result)
	delete(v.calls, key)
}

// preview shows what a yes would do: the change to a file, or else the whole of the arguments.
// The file is the one that would be written, after any links, and is named from top.
func (v *view) preview(c *call, q *lode.Question, top string) (content []sdk.ToolCallContent) {
	if change := q.Change; change != nil {
		path := v.paths.absolute(filepath.Join(top, change.Path))
		if change.Large {
			content, _ = diffsOf(path, change.Diff)
		} else {
			content = append(content, diffOf(path, change.Created, change.Old, change.New))
		}
	}
	if content == nil && c.Arguments != "{}" {
		content = append(content, verbatim(cmp.Or(c.commandLine(), spelledOut(c.Arguments))))
	}
	if q.Review != "" {
		content = append(content, verbatim(q.Review))
	}
	return content
}
