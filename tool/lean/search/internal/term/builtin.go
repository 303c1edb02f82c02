package term

import (
	"slices"
	"strings"
)

// leading reads the start of a term, or returns nil. It has the syntax that
// Lean and Mathlib declare by other means than notation commands.
func (p *parser) leading() *Term {
	p.skipSpace()
	name := NameAt(p.rest)
	token, notations := p.Grammar.leading.at(p.rest)
	switch literal := literalAt(p.rest); {
	case p.accept("("):
		return p.closedBy(")", p.parenthesized)
	case p.accept("["):
		return p.closedBy("]", p.list)
	case p.accept("#["):
		return New(Const, "List.toArray", p.closedBy("]", p.list))
	case p.accept("⟨"):
		return p.closedBy("⟩", func() *Term { return New(Suffix, "mk", p.separated()...) })
	case p.accept("fun", "λ"):
		return p.binding(Lambda, "", "=>", "↦")
	case p.accept("∀"):
		return p.binding(Pi, "", ",")
	case p.accept("∃"):
		return p.binding(Lambda, "Exists", ",")
	case p.accept("∑"):
		return p.bigOperator("Finset.sum")
	case p.accept("∏"):
		return p.bigOperator("Finset.prod")
	case p.accept("if"):
		return p.conditional()
	case p.accept("↑"):
		return New(Coercion, "", p.term(maxPrec))
	case p.accept("⋯"):
		return New(Hole, "")
	case p.dots != nil && p.accept("·"):
		*p.dots = append(*p.dots, New(Lambda, "x"+Hidden, New(Hole, ""), nil))
		return &Term{Kind: Var, Binder: (*p.dots)[len(*p.dots)-1]}
	case p.accept("?"):
		return p.questioned()
	case notations != nil && len(token) >= len(name) && p.local(name) == nil:
		return p.notation(notations, nil, 0)
	case p.accept("|"):
		stop := p.stop
		p.stop = "|"
		t := p.term(0)
		p.stop = stop
		p.expect("|")
		return New(Suffix, "abs", t)
	case literal != "":
		p.rest = p.rest[len(literal):]
		return New(Literal, literal)
	case name == "Prop" || name == "Type" || name == "Sort":
		if p.name(); name != "Prop" && !p.accept("*") && p.seesArgument(strings.TrimSpace(p.rest)) {
			free := len(p.free)
			p.term(maxPrec) // the level
			p.free = p.free[:free]
		}
		return New(Sort, name)
	case p.name() != "":
		return p.reference(name)
	}
	return nil
}

// questioned reads the rest of ?a, ?_ or ?a.length.
func (p *parser) questioned() *Term {
	name, fields, dotted := strings.Cut(NameAt(p.rest), ".")
	if p.name(); name == "" {
		return p.fail()
	}
	t := New(Hole, "")
	if name != "_" {
		t = p.namedHole(name)
	}
	if dotted {
		return p.fields(t, fields)
	}
	return t
}

func (p *parser) closedBy(bracket string, read func() *Term) *Term {
	t := p.enclosed(read)
	p.expect(bracket)
	return t
}

func (p *parser) separated() (items []*Term) {
	for more := strings.TrimSpace(p.rest) != ""; more; more = p.accept(",") {
		items = append(items, p.term(0))
	}
	return items
}

func (p *parser) list() *Term {
	list := New(Const, "List.nil")
	for _, item := range slices.Backward(p.separated()) {
		list = New(Const, "List.cons", item, list)
	}
	return list
}

func (p *parser) parenthesized() *Term {
	var dots []*Term
	outer := p.dots
	p.dots = &dots
	defer func() { p.dots = outer }()
	items := p.separated()
	if len(items) == 0 {
		return New(Const, "Unit.unit")
	}
	t := items[len(items)-1]
	for _, item := range slices.Backward(items[:len(items)-1]) {
		t = New(Const, "Prod.mk", item, t)
	}
	if p.accept(":") {
		t = New(Typed, "", t, p.term(0))
	}
	return nest(dots, t)
}

func (p *parser) conditional() *Term {
	p.skipSpace()
	name := NameAt(p.rest)
	dependent := name != "" && strings.HasPrefix(p.rest[len(name):], " : ")
	if dependent {
		p.expect(name)
		p.expect(":")
	}
	t := New(Const, "ite", p.term(0))
	for _, keyword := range []string{"then", "else"} {
		p.expect(keyword)
		if !dependent {
			t.Args = append(t.Args, p.term(0))
			continue
		}
		branch := New(Lambda, name, New(Hole, ""), nil)
		t.Name, t.Args = "dite", append(t.Args, nest([]*Term{branch}, p.under(0, branch)))
	}
	return t
}

// under reads a term in which the binders' variables are known.
func (p *parser) under(prec int, binders ...*Term) *Term {
	outer := len(p.locals)
	p.locals = append(p.locals, binders...)
	defer func() { p.locals = p.locals[:outer] }()
	return p.term(prec)
}

// binders reads names and groups in brackets, and adds them to the locals.
func (p *parser) binders(kind Kind) (binders []*Term) {
	for p.failure == nil {
		brackets := slices.IndexFunc([]string{"(", "{", "⦃", "["}, func(bracket string) bool { return p.accept(bracket) })
		group := p.variables(kind, Brackets(max(brackets, 0))) //nolint:gosec // one of four
		if brackets < 0 && len(group) == 0 {
			break
		}
		if brackets >= 0 {
			optional := strings.Contains(Enclosed(p.rest), " := ")
			typ := p.enclosed(p.binderType)
			p.expect(")", "}", "⦄", "]")
			for _, binder := range group {
				if binder.Args[0] = typ; optional && binder.Brackets == Explicit {
					binder.Brackets = Optional
				}
			}
		}
		binders, p.locals = append(binders, group...), append(p.locals, group...)
	}
	return binders
}

func (p *parser) variables(kind Kind, brackets Brackets) (group []*Term) {
	rest := p.rest
	for name := p.name(); name != ""; name = p.name() {
		group = append(group, &Term{Kind: kind, Brackets: brackets, Name: name, Args: []*Term{New(Hole, ""), nil}})
	}
	if brackets == Instance && !p.sees(":") { // those were the class and its arguments
		p.rest = rest
		return []*Term{{Kind: kind, Brackets: brackets, Name: "inst" + Hidden, Args: []*Term{nil, nil}}}
	}
	return group
}

func (p *parser) binderType() *Term {
	t := New(Hole, "")
	if strings.TrimSpace(p.rest) != "" && !p.sees(":=") {
		p.accept(":")
		t = p.term(0)
	}
	if p.accept(":=") {
		p.rest = ""
	}
	return t
}

// binding reads the rest of ∀, ∃ or fun. A quantifier wraps each variable's function.
func (p *parser) binding(kind Kind, quantifier string, separators ...string) *Term {
	outer := len(p.locals)
	defer func() { p.locals = p.locals[:outer] }()
	binders := p.binders(kind)
	if len(binders) == 0 {
		return p.fail()
	}
	var condition *Term // as in ∀ x ∈ s, …
	if p.accept(":") {
		p.locals = p.locals[:outer]
		typ := p.term(0)
		p.locals = append(p.locals, binders...)
		for _, binder := range binders {
			binder.Args[0] = typ
		}
	} else if !slices.ContainsFunc(separators, p.sees) {
		condition = p.trailing(&Term{Kind: Var, Binder: binders[len(binders)-1]}, 0)
	}
	p.expect(separators...)
	body := p.term(0)
	if condition != nil && kind == Pi {
		body = New(Pi, "a"+Hidden, condition, body)
	} else if condition != nil {
		body = New(Const, "And", condition, body)
	}
	for _, binder := range slices.Backward(binders) {
		if binder.Args[1], body = body, binder; quantifier != "" {
			body = New(Const, quantifier, binder)
		}
	}
	return body
}

// bigOperator reads the rest of ∑ i ∈ s, f i.
func (p *parser) bigOperator(name string) *Term {
	const bodyPrec = 67
	binder, domain := New(Lambda, p.name(), New(Hole, ""), nil), New(Const, "Finset.univ")
	if p.accept(":") {
		binder.Args[0] = p.term(0)
	} else if p.accept("∈", "in") {
		domain = p.term(0)
	}
	p.expect(",")
	return New(Const, name, domain, nest([]*Term{binder}, p.under(bodyPrec, binder)))
}
