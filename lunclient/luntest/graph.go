package luntest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A node is an input, or a function applied to earlier nodes.
type node struct {
	ID       int    `json:"id"`
	Input    string `json:"input,omitempty"`
	Function string `json:"function,omitempty"`
	Args     []int  `json:"args,omitzero"`
}

type graph struct {
	Name    string   `json:"name"`
	Inputs  []string `json:"inputs"`
	Nodes   []node   `json:"nodes"`
	Sources []int    `json:"sources"`
	Sinks   []int    `json:"sinks"`
}

func newGraph(name string, nodes []node) graph {
	g := graph{name, []string{}, []node{}, []int{}, []int{}}
	for id, n := range nodes {
		n.ID = id
		g.Nodes = append(g.Nodes, n)
		if n.Function == "" {
			g.Inputs = append(g.Inputs, n.Input)
		}
		if len(n.Args) == 0 {
			g.Sources = append(g.Sources, id)
		}
		if !slices.ContainsFunc(nodes, func(reader node) bool { return slices.Contains(reader.Args, id) }) {
			g.Sinks = append(g.Sinks, id)
		}
	}
	return g
}

// checkShape applies the rules that types cannot express.
func checkShape(g graphSpec, nodes []node, arities map[string]int) []diagnostic {
	inputs := map[string]bool{}
	for id, n := range nodes {
		arity, declared := arities[n.Function]
		switch {
		case n.Args == nil && inputs[n.Input]:
			return []diagnostic{problem("graph", g.Name, "the input %q occurs more than once", n.Input)}
		case n.Args == nil:
			inputs[n.Input] = true
		case !declared || arity != len(n.Args) || slices.ContainsFunc(n.Args, func(arg int) bool { return arg >= id }):
			return []diagnostic{problem("graph", g.Name, "node %d is not a declared function applied to earlier nodes", id)}
		}
	}
	var problems []diagnostic
	for _, name := range slices.Sorted(maps.Keys(g.InputTypes)) {
		if !inputs[name] {
			problems = append(problems, problem("graph", g.Name, "inputTypes lists %s, which is not an input of the graph", name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.Dependencies)) {
		want, uses := g.Dependencies[name], applications(nodes, name)
		if len(uses) != 1 || !slices.Equal(uses[0], want) {
			d := problem("graph", g.Name, "dependencies has %s applied once, to %v, but its applications are %v", name, want, uses)
			d.Line = strings.Count(g.Program, "\n") + 2 // lun checks this just after the program.
			problems = append(problems, d)
		}
	}
	return problems
}

// applications returns the names of the arguments of each use of a function.
func applications(nodes []node, function string) [][]string {
	var uses [][]string
	for _, n := range nodes {
		if n.Function != function {
			continue
		}
		var names []string
		for _, arg := range n.Args {
			names = append(names, cmp.Or(nodes[arg].Input, nodes[arg].Function))
		}
		uses = append(uses, names)
	}
	return uses
}
