package term

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxParseSteps = 20_000
	maxParseDepth = 200
)

// A Scope is what a text is read against.
type Scope struct {
	Grammar   *Grammar
	Constants Constants
	// Namespaces are those in which a name is looked up, before the root.
	Namespaces []string
}

// A parser is a Pratt parser with no lexer, since the tokens of notations that
// are not in scope must not split the text. After a failure it consumes nothing
// more, and its results are holes.
type parser struct {
	Scope
	rest     string
	tolerant bool // what is in brackets and cannot be read is a hole

	locals   []*Term          // binders, the innermost last
	free     []*Term          // named holes
	operands map[string]*Term // of the notation that is being expanded
	dots     *[]*Term         // the binders that · has made in the innermost parentheses
	stop     string           // the token that ends the present operand of a notation

	failure      error
	steps, depth int
}

// Pattern reads a term with holes. A name that looks like a variable and is not
// a constant is a named hole, and any other unknown name is a [Suffix].
func (s Scope) Pattern(text string) (*Term, error) {
	p := &parser{Scope: s, rest: text}
	t := p.term(0)
	if p.skipSpace(); p.rest != "" {
		p.fail()
	}
	return t, p.failure
}

// Statement reads what follows a theorem's name: binders, a colon and a type.
// What it cannot read becomes a hole, and unknown variables are bound in front.
func (s Scope) Statement(text string) *Term {
	p := &parser{Scope: s, rest: text, tolerant: true}
	binders, result := p.binders(Pi), New(Hole, "")
	if p.accept(":") {
		result = p.enclosed(func() *Term { return p.term(0) })
	}
	for _, hole := range p.free {
		*hole = Term{Kind: Pi, Brackets: Implicit, Name: hole.Name, Args: []*Term{New(Hole, ""), nil}}
	}
	return nest(slices.Concat(p.free, binders), result)
}

func nest(binders []*Term, body *Term) *Term {
	for _, binder := range slices.Backward(binders) {
		binder.Args[1], body = body, binder
	}
	return body
}

func (p *parser) fail() *Term {
	switch p.skipSpace(); {
	case p.failure != nil:
	case p.rest == "":
		p.failure = errors.New("it ends too early")
	default:
		p.failure = fmt.Errorf("it has unknown notation, or a mistake, at %.20q", p.rest)
	}
	return New(Hole, "")
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

func (p *parser) sees(token string) bool {
	text := strings.TrimLeft(p.rest, " \t\r\n")
	return p.failure == nil && strings.HasPrefix(text, token) && !splitsName(text, len(token))
}

// accept consumes the first of the tokens that comes next.
func (p *parser) accept(tokens ...string) bool {
	i := slices.IndexFunc(tokens, p.sees)
	if i >= 0 {
		p.skipSpace()
		p.rest = p.rest[len(tokens[i]):]
	}
	return i >= 0
}

func (p *parser) expect(tokens ...string) {
	if !p.accept(tokens...) {
		p.fail()
	}
}

func (p *parser) name() string {
	p.skipSpace()
	name := NameAt(p.rest)
	if p.failure != nil || isKeyword(name) {
		return ""
	}
	p.rest = p.rest[len(name):]
	return name
}

// enclosed has read consume the text up to the next unmatched closing bracket.
func (p *parser) enclosed(read func() *Term) *Term {
	if p.failure != nil {
		return New(Hole, "")
	}
	inside, stop, locals := Enclosed(p.rest), p.stop, len(p.locals)
	after := p.rest[len(inside):]
	p.rest, p.stop = inside, ""
	t := read()
	if p.skipSpace(); p.rest != "" {
		p.rest += after
		p.fail()
	}
	p.rest, p.stop, p.locals = after, stop, p.locals[:locals]
	if p.failure != nil && p.tolerant {
		p.failure, t = nil, New(Hole, "")
		for _, name := range Names(inside) {
			if !isKeyword(name) && !LooksLikeVariable(name) && p.local(name) == nil {
				t.Args = append(t.Args, p.reference(name))
			}
		}
	}
	return t
}

// term reads a term whose operators have at least that precedence.
func (p *parser) term(prec int) *Term {
	p.depth++
	defer func() { p.depth-- }()
	if p.steps++; p.steps > maxParseSteps || p.depth > maxParseDepth || p.failure != nil {
		return p.fail()
	}
	left := p.leading()
	for left != nil {
		next := p.trailing(left, prec)
		if next == nil {
			return left
		}
		left = next
	}
	return p.fail()
}

// trailing continues left, or returns nil.
func (p *parser) trailing(left *Term, prec int) *Term {
	if p.steps++; p.steps > maxParseSteps {
		p.fail()
	}
	if p.failure != nil || p.stop != "" && p.sees(p.stop) || p.sees("=>") {
		return nil
	}
	if t := p.postfix(left); t != nil {
		return t
	}
	text := strings.TrimLeft(p.rest, " \t\r\n")
	token, notations := p.Grammar.trailing.at(text)
	switch {
	case p.sees("->") && len(token) <= len("->"), p.sees("→") && len(token) <= len("→"):
		if prec > arrowPrec {
			return nil
		}
		p.accept("→", "->")
		return New(Pi, "a"+Hidden, left, p.term(arrowPrec))
	case p.sees("<|") && len(token) <= len("<|"):
		if prec > 10 {
			return nil
		}
		p.accept("<|")
		return p.apply(left, p.term(10))
	case notations != nil:
		return p.notation(notations, left, prec)
	case prec < argumentPrec && len(text) < len(p.rest) && p.seesArgument(text):
		var args []*Term
		for ; len(text) < len(p.rest) && p.seesArgument(text); text = strings.TrimLeft(p.rest, " \t\r\n") {
			args = append(args, p.term(argumentPrec))
		}
		return p.apply(left, args...)
	}
	return nil
}

func (p *parser) seesArgument(text string) bool {
	if token, _ := p.Grammar.trailing.at(text); p.failure != nil || token != "" || p.stop != "" && p.sees(p.stop) {
		return false
	}
	if name := NameAt(text); name != "" {
		return !isKeyword(name)
	}
	_, notations := p.Grammar.leading.at(text)
	return literalAt(text) != "" || notations != nil && notations[0].Prec >= argumentPrec ||
		slices.ContainsFunc([]string{"(", "[", "#[", "{", "⟨", "?", "·", "↑", "⋯", "λ", "@"}, p.sees)
}

// postfix reads what follows a term with no space between.
func (p *parser) postfix(left *Term) *Term {
	if after, ok := strings.CutPrefix(p.rest, "."); ok {
		fields := NameAt(after) + literalAt(after)
		if fields == "" {
			return nil
		}
		p.rest = after[len(fields):]
		return p.fields(left, fields)
	}
	if !strings.HasPrefix(p.rest, "[") {
		return nil
	}
	p.accept("[")
	index := p.enclosed(func() *Term { return p.term(0) })
	p.expect("]")
	for _, mark := range []string{"?", "!"} {
		if after, ok := strings.CutPrefix(p.rest, mark); ok {
			p.rest = after
			return New(Const, "GetElem?.getElem"+mark, left, index)
		}
	}
	if after, ok := strings.CutPrefix(p.rest, "'"); ok {
		p.rest = after
		p.term(maxPrec)
	}
	return New(Const, "GetElem.getElem", left, index, New(Hole, ""))
}

// fields applies dot notation, for each component of names.
func (p *parser) fields(t *Term, names string) *Term {
	for name := range strings.SplitSeq(names, ".") {
		if component, ok := map[string]string{"1": "fst", "2": "snd"}[name]; ok {
			name = component
		}
		t = p.apply(New(Field, name, t))
	}
	return t
}

// apply adds arguments, and finds the constant of a field whose receiver has a known type.
func (p *parser) apply(f *Term, args ...*Term) *Term {
	switch f = f.Applied(args...); {
	case f.Is("OfNat.ofNat", 1) && f.Args[0].Kind == Literal: // a numeral, as Lean prints it with no notation
		return f.Args[0]
	case f.Kind != Field:
		return f
	}
	if head := typeOf(f.Args[0], p.Constants); head != "" {
		if name, ok := p.Grammar.resolve(head+"."+f.Name, p.Namespaces, p.Constants); ok {
			if s, _ := p.Constants.Lookup(name); s.Receiver <= len(f.Args) {
				return New(Const, name, withReceiver(f.Args, s)...)
			}
		}
	}
	return f
}

func (p *parser) local(name string) *Term {
	for _, binder := range slices.Backward(p.locals) {
		if binder.Name == name {
			return &Term{Kind: Var, Binder: binder}
		}
	}
	return p.operands[name]
}

func (p *parser) namedHole(name string) *Term {
	i := slices.IndexFunc(p.free, func(hole *Term) bool { return hole.Name == name })
	if i < 0 {
		i, p.free = len(p.free), append(p.free, New(Hole, name))
	}
	return &Term{Kind: Var, Binder: p.free[i]}
}

// reference reads a name, whose last components may be fields.
func (p *parser) reference(name string) *Term {
	first, fields, dotted := strings.Cut(name, ".")
	t := p.local(first)
	if t == nil {
		if full, ok := p.Grammar.resolve(name, p.Namespaces, p.Constants); ok {
			return New(Const, full)
		}
		switch {
		case first == "_":
			t = New(Hole, "")
		case LooksLikeVariable(first):
			t = p.namedHole(first)
		default:
			return p.unknown(name)
		}
	}
	if dotted {
		return p.fields(t, fields)
	}
	return t
}

// unknown reads a name that is no constant, though its start may be one that has fields.
func (p *parser) unknown(name string) *Term {
	if full, ok := p.Grammar.resolve(Namespace(name), p.Namespaces, p.Constants); ok {
		if s, _ := p.Constants.Lookup(full); s.Arity == 0 && s.Result != "" && s.Result != anySort {
			return p.fields(New(Const, full), Last(name))
		}
	}
	return New(Suffix, name)
}

// notation reads one of the notations that share the next token, or returns nil.
// Those that have the same tokens as the first that fits are alternatives.
func (p *parser) notation(notations []*Notation, left *Term, prec int) *Term {
	for i, n := range notations {
		if n.Prec < prec {
			continue
		}
		rest, locals := p.rest, len(p.locals)
		operands := p.operandsOf(n, left)
		if p.failure != nil && i < len(notations)-1 {
			p.rest, p.locals, p.failure = rest, p.locals[:locals], nil
			continue
		}
		choice := New(Choice, "")
		for _, other := range notations[i:] {
			sameTokens := slices.EqualFunc(n.Items, other.Items, func(a, b Item) bool { return strings.TrimSpace(a.Token) == strings.TrimSpace(b.Token) })
			if !sameTokens {
				continue
			}
			t := p.expand(other, operands)
			if t != nil && !slices.ContainsFunc(choice.Args, func(known *Term) bool { return known.IsNamed() && known.Name == t.Name }) {
				choice.Args = append(choice.Args, t)
			}
		}
		return p.choose(choice, operands)
	}
	return nil
}

// choose keeps the alternative that is in the namespace of the first operand's type, if there is one.
func (p *parser) choose(choice *Term, operands []*Term) *Term {
	switch len(choice.Args) {
	case 0:
		return p.fail()
	case 1:
		return choice.Args[0]
	}
	for _, operand := range operands {
		for _, t := range choice.Args {
			if head := typeOf(operand, p.Constants); head != "" && Namespace(t.Name) == head {
				return t
			}
		}
	}
	// Each alternative has all the operands, so nested choices multiply.
	if p.steps += choice.Size(); p.steps > maxParseSteps {
		return p.fail()
	}
	return choice
}

func (p *parser) operandsOf(n *Notation, left *Term) (operands []*Term) {
	outer := p.stop
	defer func() { p.stop = outer }()
	for i, item := range n.Items {
		switch {
		case item.Token != "":
			p.expect(strings.TrimSpace(item.Token))
		case i == 0:
			operands = append(operands, left)
		default:
			if p.stop = outer; i+1 < len(n.Items) {
				p.stop = strings.TrimSpace(n.Items[i+1].Token)
			}
			operands = append(operands, p.term(item.Prec))
		}
	}
	return operands
}

// expand returns what a notation stands for, or nil if that cannot be read.
func (p *parser) expand(n *Notation, operands []*Term) *Term {
	inner := &parser{Scope: p.Scope, rest: n.Expansion, operands: map[string]*Term{}, steps: p.steps, depth: p.depth}
	inner.Namespaces = Enclosing(n.Namespace)
	for _, item := range n.Items {
		if item.Token == "" {
			inner.operands[item.Variable], operands = operands[0], operands[1:]
		}
	}
	t := inner.term(0)
	if p.steps = inner.steps + t.Size()/4; inner.failure != nil || strings.TrimSpace(inner.rest) != "" || len(inner.free) > 0 {
		return nil
	}
	return t
}
