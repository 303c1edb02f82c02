// Package mcpserver serves a session's tools over the Model Context Protocol.
//
// It adds tools to a server of the official Go SDK, which the caller owns and
// connects to any transport. Every call goes through [lode.Session.Call], so the
// session's policy, hooks and log apply as they do to a model's calls. Calls run
// concurrently, and a client's cancellation ends the call's context.
//
// [AddSession] serves one session. [Add] chooses a session for each call.
package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool"
)

// A Session runs calls. It is a [*lode.Session], or something that wraps one.
type Session interface {
	Call(ctx context.Context, name string, arguments []byte) (lode.ToolResult, error)
}

// A Chooser returns the session for one call. The key is the value of the
// call's [Selector], or empty. The client reads an error as the call's result.
type Chooser func(ctx context.Context, req *mcp.CallToolRequest, key string) (Session, error)

// A Selector is a string argument, added to every tool, by which a call names
// its session. The tool itself never sees it. The zero Selector adds nothing.
type Selector struct {
	Name        string
	Description string
	Required    bool
}

// AddSession adds the tools that session allows now. If it is narrowed later,
// the removed tools stay listed, and their calls are refused.
func AddSession(ctx context.Context, server *mcp.Server, session *lode.Session) error {
	tools, err := session.Tools(ctx)
	if err != nil {
		return fmt.Errorf("list the session's tools: %w", err)
	}
	return Add(server, tools, Selector{}, func(context.Context, *mcp.CallToolRequest, string) (Session, error) {
		return session, nil
	})
}

// Add lists tools on server. They only give names, schemas and annotations:
// what runs is the tool of that name in the session that choose returns.
// If there is an error, nothing has been added.
func Add(server *mcp.Server, tools []lode.Tool, selector Selector, choose Chooser) error {
	if _, err := tool.NewSet(tools...); err != nil {
		return err
	}
	listed := make([]*mcp.Tool, len(tools))
	for i, t := range tools {
		schema, err := selector.addTo(t.Schema())
		if err != nil {
			return fmt.Errorf("tool %s: %w", t.Name(), err)
		}
		listed[i] = &mcp.Tool{
			Name:        t.Name(),
			Description: t.Description(),
			InputSchema: schema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.IsReadOnly()},
		}
	}
	for _, t := range listed {
		server.AddTool(t, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			ctx, done := withNotifier(ctx, req)
			defer done()
			result, err := call(ctx, req, selector, choose)
			if err != nil {
				result = tool.Errorf("%v", err).Bounded()
			}
			return encode(result), nil
		})
	}
	return nil
}

func call(ctx context.Context, req *mcp.CallToolRequest, selector Selector, choose Chooser) (lode.ToolResult, error) {
	key, arguments, err := selector.takeFrom(req.Params.Arguments)
	if err != nil {
		return lode.ToolResult{}, fmt.Errorf("%w: %w", tool.ErrArguments, err)
	}
	session, err := choose(ctx, req, key)
	if err != nil {
		return lode.ToolResult{}, err
	}
	return session.Call(ctx, req.Params.Name, arguments)
}

func encode(result lode.ToolResult) *mcp.CallToolResult {
	encoded := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Content}}, IsError: result.IsError}
	for _, image := range result.Images {
		encoded.Content = append(encoded.Content, &mcp.ImageContent{MIMEType: image.MediaType, Data: image.Data})
	}
	// Clients of revision 2025-11-25 refuse structured content that is not an object.
	if bytes.HasPrefix(bytes.TrimSpace(result.Structured), []byte("{")) {
		encoded.StructuredContent = result.Structured
	}
	return encoded
}

// An object is a JSON object whose members pass through untouched.
type object map[string]json.RawMessage

func (s Selector) addTo(schema json.RawMessage) (json.RawMessage, error) {
	if s.Name == "" {
		return schema, nil
	}
	var whole object
	known := struct {
		Properties object   `json:"properties"`
		Required   []string `json:"required"`
	}{}
	if err := errors.Join(json.Unmarshal(schema, &whole), json.Unmarshal(schema, &known)); err != nil {
		return nil, err
	}
	if _, taken := known.Properties[s.Name]; taken {
		return nil, fmt.Errorf("it has an argument %q of its own", s.Name)
	}
	if known.Properties == nil {
		known.Properties = object{}
	}
	// Strings, and JSON that has just been decoded, always encode.
	known.Properties[s.Name], _ = json.Marshal(map[string]string{"type": "string", "description": s.Description})
	whole["properties"], _ = json.Marshal(known.Properties)
	if s.Required {
		whole["required"], _ = json.Marshal(append(known.Required, s.Name))
	}
	return json.Marshal(whole)
}

func (s Selector) takeFrom(arguments json.RawMessage) (key string, rest json.RawMessage, err error) {
	if s.Name == "" {
		return "", arguments, nil
	}
	var members object
	if len(arguments) > 0 && json.Unmarshal(arguments, &members) != nil {
		return "", nil, errors.New("they must be a JSON object")
	}
	value, present := members[s.Name]
	if present && json.Unmarshal(value, &key) != nil {
		return "", nil, fmt.Errorf("%s must be a string", s.Name)
	}
	if key == "" && s.Required {
		return "", nil, fmt.Errorf("%s is required", s.Name)
	}
	if !present {
		return "", arguments, nil
	}
	delete(members, s.Name)
	rest, err = json.Marshal(members)
	return key, rest, err
}
