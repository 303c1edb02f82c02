package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/tool"
)

// maxTools bounds the tools of one server, and the pages that list them.
const maxTools = 500

var errNoTools = errors.New("it offers no tools")

// A definition is one tool of a server, with its schema as models will get it.
type definition struct {
	name, description string
	schema            json.RawMessage
	err               error // why it cannot be used
}

// list returns the server's tools in an order that does not depend on the
// server's, because models cache and sign the definitions.
func (c *connection) list(ctx context.Context) ([]definition, error) {
	capabilities := c.session.InitializeResult().Capabilities
	declared := capabilities != nil && capabilities.Tools != nil
	if !declared { // some have tools all the same
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, briefWait)
		defer cancel()
	}
	tools, err := c.pages(ctx)
	switch {
	case err != nil && declared:
		return nil, fmt.Errorf("its tools could not be listed: %w", err)
	case len(tools) == 0:
		return nil, errNoTools
	}
	slices.SortFunc(tools, func(a, b definition) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.description, b.description), bytes.Compare(a.schema, b.schema))
	})
	return tools, nil
}

func (c *connection) pages(ctx context.Context) (tools []definition, _ error) {
	var cursor string
	for range maxTools {
		var accepted *sdk.ListToolsResult
		got, err := c.request(ctx, func(ctx context.Context) (err error) {
			accepted, err = c.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
			return err
		})
		var page struct {
			Tools      []json.RawMessage
			NextCursor string
		}
		if json.Unmarshal(got.result, &page) != nil {
			return nil, cmp.Or(err, errUnreadable)
		} else if len(tools)+len(page.Tools) > maxTools {
			return nil, fmt.Errorf("it has more than %d", maxTools)
		}
		for _, raw := range page.Tools {
			d := readDefinition(raw)
			if d.err == nil && accepted != nil && !slices.ContainsFunc(accepted.Tools, func(t *sdk.Tool) bool { return t.Name == d.name }) {
				d.err = errors.New("its schema has an x-mcp-header that is not valid")
			}
			tools = append(tools, d)
		}
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("the list has more than %d pages", maxTools)
}

func readDefinition(raw json.RawMessage) definition {
	var listed struct {
		Name, Description string
		InputSchema       json.RawMessage
	}
	err := json.Unmarshal(raw, &listed)
	d := definition{name: listed.Name, description: cmp.Or(listed.Description, listed.Name)}
	switch {
	case d.name == "":
		d.err = errors.New("it has no name")
	case err != nil:
		d.err = errors.New("its description is not text")
	default:
		d.schema, d.err = portableSchema(listed.InputSchema)
	}
	return d
}

func (l *link) tool(d definition) (tool.Tool, error) {
	t := tool.Raw(localName(l.name, d.name), d.description, d.schema, func(ctx context.Context, arguments json.RawMessage) (tool.Result, error) {
		return l.call(ctx, d.name, arguments), nil
	}).With(tool.UsesNetwork)
	return t, cmp.Or(d.err, t.Err())
}

var unusable = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// localName is a name that every model API takes. One that had to be altered
// ends in a checksum, so that it stays distinct.
func localName(server, name string) string {
	const limit, suffix = 64, 9
	full := server + "__" + name
	if len(full) <= limit && !unusable.MatchString(full) {
		return full
	}
	plain := unusable.ReplaceAllString(full, "_")
	return fmt.Sprintf("%.*s_%08x", limit-suffix, plain, crc32.ChecksumIEEE([]byte(full)))
}
