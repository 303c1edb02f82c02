package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
)

// parameters spell a tool's arguments on a command line: the required ones in
// order, and the others as flags.
type parameters struct {
	Properties map[string]property
	Required   []string
	positional []string
}

type property struct {
	Type, Description string
	Enum              []string
	Items             *property
}

func bindParameters(cmd *cobra.Command, t lode.Tool) *parameters {
	p := new(parameters)
	_ = json.Unmarshal(t.Schema(), p) // the tool's own tests cover its schema
	p.positional = p.Required
	if t.Name() == "lean_search" { // optional only because a goal can take its place
		p.positional = []string{"query"}
	} else if _, named := p.Properties["declaration"]; named && len(p.Required) == 0 { // these are optional only because flags can take their place
		p.positional = slices.DeleteFunc([]string{"path", "line", "character", "text"}, func(name string) bool {
			_, ok := p.Properties[name]
			return !ok
		})
	}
	for _, name := range slices.Sorted(maps.Keys(p.Properties)) {
		switch property := p.Properties[name]; {
		case slices.Contains(p.positional, name):
		case property.Type == "boolean":
			cmd.Flags().Bool(dashed(name), false, property.Description)
		case property.Type == "array" && property.Items.Enum != nil:
			cmd.Flags().StringSlice(dashed(name), nil, property.Description)
		case property.Type == "array":
			cmd.Flags().StringArray(dashed(name), nil, property.Description+" Repeat the flag for each.")
		default:
			kind := map[string]string{"integer": "N", "object": "JSON", "string": freeText}[property.Type]
			cmd.Flags().Var(once{new(string), kind}, dashed(name), property.Description)
		}
	}
	return p
}

func (p *parameters) usage() string {
	var words []string
	for _, name := range p.positional {
		word := strings.ToUpper(strings.Replace(name, "path", "file", 1))
		if !slices.Contains(p.Required, name) {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// parse returns the arguments that a command line gives. The tool checks the rest.
func (p *parameters) parse(cmd *cobra.Command, args []string) (map[string]json.RawMessage, error) {
	names := slices.Clone(p.positional)
	if cmd.Flags().Changed("handle") || cmd.Flags().Changed("declaration") {
		noFile := len(args) == 0 || !strings.HasSuffix(args[0], ".lean")
		names = slices.DeleteFunc(names, func(name string) bool { return name == "line" || name == "character" || name == "path" && noFile })
	}
	if slices.Contains(names, "text") && len(p.Required) == 0 && len(args) == 1 && !strings.HasSuffix(args[0], ".lean") {
		names = []string{"text"} // a snippet
	}
	if len(args) < len(p.Required) || len(args) > len(names) {
		return nil, usagef("got %d arguments for `%s`; quote a text that has spaces", len(args), cmd.Use)
	}
	values := map[string]json.RawMessage{}
	for name, property := range p.Properties {
		var err error
		if i := slices.Index(names, name); i >= 0 && i < len(args) {
			values[name], err = property.encode(name, args[i])
		} else if flag := cmd.Flags().Lookup(dashed(name)); flag == nil || !flag.Changed {
			continue
		} else if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
			values[name], err = json.Marshal(list.GetSlice())
		} else {
			values[name], err = property.encode(name, flag.Value.String())
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (p property) encode(name, word string) (_ json.RawMessage, err error) {
	if word == "-" && (name == "text" || name == "goal" || p.Type == "object") {
		if word, err = readText(os.Stdin); err != nil {
			return nil, inputError{fmt.Errorf("%s, on stdin: %w", name, err)}
		}
	}
	switch {
	case !utf8.ValidString(word):
		return nil, usagef("%s is not UTF-8 text", name)
	case p.Type == "string":
		return quote(word), nil
	case p.Type == "integer":
		n, err := strconv.Atoi(word)
		if err != nil {
			return nil, usagef("%s must be a whole number, not %.40q", name, word)
		}
		return json.Marshal(n)
	case !json.Valid([]byte(word)):
		return nil, usagef("%s must be JSON, not %.40q", name, word)
	}
	return json.RawMessage(word), nil
}

func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
