package term

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Precedences, as Lean numbers them.
const (
	maxPrec      = 1024
	argumentPrec = 1023
	leadPrec     = 1022
	arrowPrec    = 25
)

// A Notation is what one notation, infix, prefix or postfix command declares.
type Notation struct {
	Items     []Item
	Prec      int
	Expansion string // over the variables of Items
	Namespace string
	Scoped    bool
}

// An Item is a token, with the spaces that are printed round it, or else a variable.
type Item struct {
	Token    string `json:",omitempty"`
	Variable string `json:",omitempty"`
	Prec     int    `json:",omitempty"`
}

var (
	notationHead = regexp.MustCompile(`^(infix[lr]?|prefix|postfix|notation)(?::(\w+))?(?:\s*\(\w+ := [^)]*\))*`)
	notationItem = regexp.MustCompile(`^\s*(?:(?:unicode\()?("(?:[^"\\]|\\.)*")(?:, *("(?:[^"\\]|\\.)*")[^)]*\))?|([\pL_][\pL\pN_']*)(?::(\w+))?)`)
)

// ParseNotation reads a command, from its keyword on. A token that has a second
// spelling makes a second notation. What it does not understand gives none.
func ParseNotation(command string) []Notation {
	head := notationHead.FindStringSubmatch(command)
	if head == nil {
		return nil
	}
	var items, ascii []Item
	rest := command[len(head[0]):]
	for m := notationItem.FindStringSubmatch(rest); m != nil && len(items) < 16; m = notationItem.FindStringSubmatch(rest) {
		token, _ := strconv.Unquote(m[1]) // of a variable there is none
		second, _ := strconv.Unquote(m[2])
		if strings.TrimSpace(token) == "" && m[3] == "" {
			return nil
		}
		item := Item{Token: token, Variable: m[3], Prec: precedence(m[4])}
		items, rest = append(items, item), rest[len(m[0]):]
		item.Token = cmp.Or(second, token)
		ascii = append(ascii, item)
	}
	expansion, ok := strings.CutPrefix(strings.TrimSpace(rest), "=>")
	if !ok || !slices.ContainsFunc(items, func(i Item) bool { return i.Token != "" }) {
		return nil
	}
	var notations []Notation
	for _, items := range slices.CompactFunc([][]Item{items, ascii}, slices.Equal) {
		n := Notation{Items: items, Prec: precedence(head[2]), Expansion: strings.TrimSpace(expansion)}
		if n.complete(head[1], head[2] != ""); n.Items[0].Token != "" || n.Items[1].Token != "" {
			notations = append(notations, n)
		}
	}
	return notations
}

// complete adds what the keyword implies.
func (n *Notation) complete(keyword string, hasPrec bool) {
	left, right := []Item{{Variable: "lhs", Prec: n.Prec + 1}}, []Item{{Variable: "rhs", Prec: n.Prec + 1}}
	switch keyword {
	case "notation":
		left, right = nil, nil
	case "prefix":
		left, right[0].Prec = nil, n.Prec
	case "postfix":
		left[0].Prec, right = n.Prec, nil
	case "infixl":
		left[0].Prec = n.Prec
	case "infixr":
		right[0].Prec = n.Prec
	}
	for _, operand := range slices.Concat(left, right) {
		n.Expansion += " " + operand.Variable
	}
	n.Items = slices.Concat(left, n.Items, right)
	if !hasPrec {
		if n.Prec = leadPrec; n.Items[0].Token != "" && n.Items[len(n.Items)-1].Token != "" {
			n.Prec = maxPrec
		}
	}
}

func precedence(text string) int {
	n, _ := strconv.Atoi(text) // none is zero
	return cmp.Or(n, map[string]int{"max": maxPrec, "arg": argumentPrec, "lead": leadPrec, "min": 10}[text])
}

func (n *Notation) trailing() bool { return n.Items[0].Token == "" }

// firstToken is that by which the parser finds the notation.
func (n *Notation) firstToken() string {
	if n.trailing() {
		return strings.TrimSpace(n.Items[1].Token)
	}
	return strings.TrimSpace(n.Items[0].Token)
}

// A Grammar is the notations and aliases of a set of modules. It is not changed by use.
type Grammar struct {
	leading, trailing tokenTable
	byHead            map[string][]*Notation // by the last component of what they expand to
	aliases           map[string]string
}

// A tokenTable has notations by their first token.
type tokenTable struct {
	notations map[string][]*Notation
	longest   int
}

// NewGrammar returns a grammar. Of notations that print the same constant, the first is used.
func NewGrammar(notations []Notation, aliases map[string]string) *Grammar {
	g := &Grammar{byHead: map[string][]*Notation{}, aliases: aliases}
	g.leading.notations, g.trailing.notations = map[string][]*Notation{}, map[string][]*Notation{}
	for _, scoped := range []bool{false, true} {
		for i := range notations {
			if n := &notations[i]; n.Scoped == scoped {
				g.add(n)
			}
		}
	}
	return g
}

func (g *Grammar) add(n *Notation) {
	table, token := &g.leading, n.firstToken()
	if n.trailing() {
		table = &g.trailing
	}
	// Which namespaces are open is not known. So a scoped notation is read only
	// where it can mean nothing else, and is never printed.
	if others := table.notations[token]; n.Scoped && len(others) > 0 && !others[0].Scoped {
		return
	}
	table.notations[token], table.longest = append(table.notations[token], n), max(table.longest, len(token))
	secondSpelling := slices.Contains([]string{"<->", "<=", ">=", `/\`, `\/`, "{"}, token)
	if head, _, _ := strings.Cut(n.Expansion, " "); !n.Scoped && !secondSpelling && head != "" {
		g.byHead[Last(head)] = append(g.byHead[Last(head)], n)
	}
}

// at returns the longest token that text starts with, and its notations.
func (t tokenTable) at(text string) (string, []*Notation) {
	for n := min(t.longest, len(text)); n > 0; n-- {
		if notations := t.notations[text[:n]]; notations != nil && !splitsName(text, n) {
			return text[:n], notations
		}
	}
	return "", nil
}

// resolve returns the constant that a name means in the given namespaces, the innermost first.
func (g *Grammar) resolve(name string, namespaces []string, constants Constants) (string, bool) {
	if rooted, ok := strings.CutPrefix(name, "_root_."); ok {
		name, namespaces = rooted, nil
	}
	for i := range len(namespaces) + 1 {
		full := name
		if i < len(namespaces) {
			full = namespaces[i] + "." + name
		}
		if _, ok := constants.Lookup(full); ok {
			return full, true
		}
		if target, ok := g.aliases[full]; ok {
			return target, true
		}
	}
	return "", false
}

// Enclosing lists a namespace and those around it.
func Enclosing(namespace string) (namespaces []string) {
	for ; namespace != ""; namespace = Namespace(namespace) {
		namespaces = append(namespaces, namespace)
	}
	return namespaces
}
