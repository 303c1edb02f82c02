package term

import (
	"slices"
	"strconv"
	"strings"
)

type printer struct {
	Scope
	names map[*Term]string // of the binders in scope
}

// Signature writes a statement as it would follow its name: (a b : Nat) : a + b = b + a.
func (s Scope) Signature(statement *Term) string {
	p := &printer{Scope: s, names: map[*Term]string{}}
	binders, rest := p.binders(statement, func(b *Term) bool { return !strings.HasSuffix(b.Name, Hidden) || !isArrow(b) })
	return strings.TrimSpace(binders + " : " + p.at(0, rest))
}

func isArrow(t *Term) bool { return t.Brackets == Explicit && !t.Args[1].Uses(t) }

// declare gives a binder a name that hides no other that is used under it.
func (p *printer) declare(binder *Term) string {
	base := strings.TrimSuffix(binder.Name, Hidden)
	hides := func(name string) bool {
		for other, taken := range p.names {
			if taken == name && other != binder && binder.Args[1].Uses(other) {
				return true
			}
		}
		return false
	}
	name := base
	for i := 1; hides(name); i++ {
		name = base + "_" + strconv.Itoa(i)
	}
	p.names[binder] = name
	return name
}

// binders writes the leading parameters of t that are wanted, those of one type together.
func (p *printer) binders(t *Term, wanted func(*Term) bool) (text string, rest *Term) {
	var groups []string
	for t.Kind == Pi && wanted(t) {
		first, typ := t, p.at(0, t.Args[0])
		names := []string{p.declare(t)}
		for t = t.Args[1]; t.Kind == Pi && t.Brackets == first.Brackets && t.Brackets != Instance && wanted(t) && p.at(0, t.Args[0]) == typ; t = t.Args[1] {
			names = append(names, p.declare(t))
		}
		if first.Brackets != Instance || !strings.HasSuffix(first.Name, Hidden) {
			typ = strings.Join(names, " ") + " : " + typ
		}
		groups = append(groups, [...]string{"(", "{", "⦃", "[", "("}[first.Brackets]+typ+[...]string{")", "}", "⦄", "]", " := ⋯)"}[first.Brackets])
	}
	return strings.Join(groups, " "), t
}

// at writes t where a term of that precedence is expected.
func (p *printer) at(prec int, t *Term) string {
	text, own := p.write(t)
	if own < prec {
		return "(" + text + ")"
	}
	return text
}

func (p *printer) write(t *Term) (text string, prec int) {
	switch t.Kind {
	case Const:
		return p.constant(t)
	case Var:
		return p.application(p.names[t.Binder], t.Args)
	case Field:
		return p.application(p.at(maxPrec, t.Args[0])+"."+t.Name, t.Args[1:])
	case Apply:
		return p.application(p.at(maxPrec, t.Args[0]), t.Args[1:])
	case Literal:
		return t.Name, maxPrec
	case Sort:
		if strings.Contains(t.Name, " ") {
			return t.Name, leadPrec
		}
		return t.Name, maxPrec
	case Pi:
		if isArrow(t) {
			if t.Args[1].Kind != Pi {
				prec = arrowPrec
			}
			return p.at(arrowPrec+1, t.Args[0]) + " → " + p.at(prec, t.Args[1]), 0
		}
		binders, body := p.binders(t, func(b *Term) bool { return !isArrow(b) })
		return "∀ " + binders + ", " + p.at(0, body), 0
	case Lambda:
		text = "fun"
		for ; t.Kind == Lambda; t = t.Args[1] {
			text += " " + p.declare(t)
		}
		return text + " => " + p.at(0, t), 0
	case Let:
		return "let " + p.declare(t) + " := " + p.at(0, t.Args[0]) + "; " + p.at(0, t.Args[1]), 0
	}
	return "⋯", maxPrec
}

func (p *printer) application(head string, args []*Term) (text string, prec int) {
	if len(args) == 0 {
		return head, maxPrec
	}
	return head + " " + p.joined(argumentPrec, " ", args), leadPrec
}

func (p *printer) joined(prec int, separator string, terms []*Term) string {
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = p.at(prec, t)
	}
	return strings.Join(texts, separator)
}

func (p *printer) constant(t *Term) (text string, prec int) {
	if text, prec = p.builtin(t); text != "" {
		return text, prec
	}
	for _, n := range p.Grammar.byHead[Last(t.Name)] {
		if text = p.notation(n, t); text != "" {
			if last := n.Items[len(n.Items)-1]; last.Token == "" { // its operand would take in what follows
				return text, min(n.Prec, last.Prec)
			}
			return text, n.Prec
		}
	}
	if p.Grammar.aliases[Last(t.Name)] == t.Name {
		return p.application(Last(t.Name), t.Args)
	}
	if s, _ := p.Constants.Lookup(t.Name); s.Receiver == 1 && len(t.Args) > 0 && t.Args[0].Kind != Literal && t.Args[0].Kind != Hole && !t.Args[0].Binds() {
		return p.application(p.at(maxPrec, t.Args[0])+"."+Last(t.Name), t.Args[1:])
	}
	return p.application(t.Name, t.Args)
}

// builtin writes the syntax that [parser.leading] knows, or returns "".
func (p *printer) builtin(t *Term) (text string, prec int) {
	args := t.Args
	if items, ok := listItems(t); ok {
		return "[" + p.joined(0, ", ", items) + "]", maxPrec
	}
	switch {
	case t.Is("List.toArray", 1):
		if items, ok := listItems(args[0]); ok {
			return "#[" + p.joined(0, ", ", items) + "]", maxPrec
		}
	case t.Is("Prod.mk", 2):
		return "(" + p.joined(0, ", ", args) + ")", maxPrec
	case t.Is("Nat.cast", 1), t.Is("Int.cast", 1):
		return "↑" + p.at(maxPrec, args[0]), argumentPrec
	case t.Is("Not", 1) && args[0].Is("Membership.mem", 2):
		const relationPrec = 50
		return p.joined(relationPrec+1, " ∉ ", []*Term{args[0].Args[1], args[0].Args[0]}), relationPrec
	case t.Is("GetElem.getElem", 3), t.Is("GetElem?.getElem?", 2), t.Is("GetElem?.getElem!", 2):
		return p.at(maxPrec, args[0]) + "[" + p.at(0, args[1]) + "]" + strings.TrimPrefix(Last(t.Name), "getElem"), maxPrec
	case t.Is("ite", 3):
		return "if " + p.at(0, args[0]) + " then " + p.at(0, args[1]) + " else " + p.at(0, args[2]), 0
	case t.Is("dite", 3) && args[1].Kind == Lambda && args[2].Kind == Lambda:
		p.names[args[2]] = p.declare(args[1])
		return "if " + p.names[args[2]] + " : " + p.at(0, args[0]) + " then " + p.at(0, args[1].Args[1]) + " else " + p.at(0, args[2].Args[1]), 0
	case t.Is("Exists", 1) && args[0].Kind == Lambda:
		name := p.declare(args[0])
		if !args[0].Args[1].Uses(args[0]) {
			name = "(" + name + " : " + p.at(0, args[0].Args[0]) + ")"
		}
		return "∃ " + name + ", " + p.at(0, args[0].Args[1]), 0
	}
	return "", 0
}

func listItems(t *Term) (items []*Term, ok bool) {
	for ; t.Is("List.cons", 2); t = t.Args[1] {
		items = append(items, t.Args[0])
	}
	return items, t.Is("List.nil", 0)
}

// notation writes t in a notation that stands for its constant applied to variables, or returns "".
func (p *printer) notation(n *Notation, t *Term) string {
	words := strings.Fields(n.Expansion)
	variables := words[1:]
	if len(variables) != len(t.Args) || slices.ContainsFunc(variables, func(v string) bool {
		return !slices.ContainsFunc(n.Items, func(item Item) bool { return item.Variable == v })
	}) {
		return ""
	}
	if name, _ := p.Grammar.resolve(words[0], Enclosing(n.Namespace), p.Constants); name != t.Name {
		return ""
	}
	var text strings.Builder
	for _, item := range n.Items {
		if i := slices.Index(variables, item.Variable); item.Token != "" {
			text.WriteString(item.Token)
		} else if i >= 0 {
			text.WriteString(p.at(item.Prec, t.Args[i]))
		} else {
			return ""
		}
	}
	return text.String()
}
