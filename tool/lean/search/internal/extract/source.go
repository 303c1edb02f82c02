package extract

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

const (
	maxHeaderBytes   = 8 << 10
	bytesPerTerm     = 16 // what a signature's text counts for against maxModuleTerms
	maxNameBytes     = 1000
	maxNotationBytes = 300
	maxGroupBytes    = 1000
	maxInScope       = 200 // of opened namespaces, and of variables
)

// A context is what is in force at a command.
type context struct {
	namespace string
	opened    []string
	variables []string // each a group in brackets
}

// inContext yields a file's commands, each with its context.
func (s *source) inContext() iter.Seq2[command, context] {
	return func(yield func(command, context) bool) {
		var now context
		var outer []context // one for each component of a namespace or section, as Lean has it
		for _, c := range s.commands() {
			rest := s.skeleton[c.at+len(c.keyword) : c.end]
			name := term.NameAt(strings.TrimLeft(rest, " "))
			switch c.keyword {
			case "namespace", "section", "mutual":
				for component := range strings.SplitSeq(name, ".") {
					if outer = append(outer, now); c.keyword == "namespace" && len(now.namespace)+len(component) < maxNameBytes {
						now.namespace = join(now.namespace, component)
					}
				}
			case "end":
				if n := len(outer) - 1 - strings.Count(name, "."); n >= 0 {
					now, outer = outer[n], outer[:n]
				}
			case "open":
				for _, name := range term.Names(rest) {
					now.opened = extended(now.opened, name, join(now.namespace, name))
				}
			case "variable":
				now.variables = extended(now.variables, groups(rest)...)
			}
			if !yield(c, now) {
				return
			}
		}
	}
}

// extended returns a longer copy of a list, which outer contexts may share.
func extended(list []string, more ...string) []string {
	list = slices.Concat(list, slices.Compact(more))
	return list[max(len(list)-maxInScope, 0):]
}

func join(namespace, name string) string {
	if rooted, ok := strings.CutPrefix(name, "_root_."); ok || namespace == "" {
		return rooted
	}
	return namespace + "." + name
}

// groups returns the parts of a text that are in brackets.
func groups(text string) (found []string) {
	start, depth := 0, 0
	for i, r := range text {
		if depth == 0 {
			start = i
		}
		if depth += term.Depth(r); depth == 0 && term.Depth(r) < 0 && i-start < maxGroupBytes {
			found = append(found, text[start:i]+string(r))
		}
	}
	return found
}

// Notations reads the notations that a source file declares for others.
func Notations(text string) []term.Notation { return newSource(text).outline().Notations }

// SourceOutline reads a source file.
func SourceOutline(text string) Outline {
	s := newSource(text)
	o, none := s.outline(), term.Scope{Grammar: term.NewGrammar(nil, nil), Constants: noConstants{}}
	total := 0
	for d := range s.declarations() {
		if total += len(d.Written) / bytesPerTerm; total > maxModuleTerms { // Source will refuse it
			break
		}
		if o.Signatures[d.Name] = (term.Signature{Proof: true}); d.Kind != "theorem" {
			o.Signatures[d.Name] = term.SignatureOf(d.Name, none.Statement(d.Written), false)
		}
	}
	return o
}

type noConstants struct{}

func (noConstants) Lookup(string) (term.Signature, bool) { return term.Signature{}, false }

func (s *source) outline() Outline {
	o := Outline{Signatures: map[string]term.Signature{}}
	prelude := false
	for c, in := range s.inContext() {
		switch {
		case c.keyword == "module":
			o.IsModule = true
		case c.keyword == "prelude":
			prelude = true
		case c.keyword == "import":
			for _, name := range term.Names(s.skeleton[c.at:c.end]) {
				if name != "import" && name != "all" {
					o.addImport(name, o.IsModule && !slices.Contains(c.modifiers, "public"))
				}
			}
		case isNotation(c.keyword) && !slices.Contains(c.modifiers, "local"):
			paragraph, _, _ := strings.Cut(s.code[c.at:min(c.end, c.at+maxNotationBytes)], "\n\n")
			for _, n := range term.ParseNotation(oneLine(firstIndented(paragraph))) {
				n.Namespace, n.Scoped = in.namespace, slices.ContainsFunc(c.modifiers, func(m string) bool { return strings.HasPrefix(m, "scoped") })
				o.Notations = append(o.Notations, n)
			}
		}
	}
	if !prelude {
		o.addImport("Init", false)
	}
	return o
}

var unindented = regexp.MustCompile(`\n\S`)

// firstIndented returns a text's first line, and the indented ones after it.
func firstIndented(text string) string { return unindented.Split(text, 2)[0] }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Source reads the declarations that are written out in a source file.
func Source(text string, grammar *term.Grammar, constants term.Constants) (decls []segment.Decl, _ error) {
	total := 0
	for d, in := range newSource(text).declarations() {
		scope := term.Scope{Grammar: grammar, Constants: constants, Namespaces: slices.Concat(term.Enclosing(term.Namespace(d.Name)), in.opened)}
		d.Type = scope.Statement(d.Written)
		d.Signature = term.SignatureOf(d.Name, d.Type, d.Kind == "theorem")
		if decls, total = append(decls, d), total+d.Type.Size()+len(d.Written)/bytesPerTerm; total > maxModuleTerms {
			return nil, errTooLarge
		}
	}
	return decls, nil
}

var beforeName = regexp.MustCompile(`^\s*(?:(?:inductive|abbrev)\s+|\(priority := [^)]*\)\s*)?`)

// declarations yields all but Type and Signature.
func (s *source) declarations() iter.Seq2[segment.Decl, context] {
	return func(yield func(segment.Decl, context) bool) {
		for c, in := range s.inContext() {
			if !declares(c.keyword) || c.keyword == "example" {
				continue
			}
			at := c.at + len(c.keyword)
			at += len(beforeName.FindString(s.skeleton[at:min(c.end, at+100)]))
			d, body, ok := s.declaration(c, at, in.namespace)
			if !ok {
				continue
			}
			if d.Written = strings.TrimSpace(usedVariables(in.variables, d.Written) + d.Written); !yield(d, in) {
				return
			}
			if d.Kind != "inductive" {
				continue
			}
			for member := range s.members(c, d, body) {
				if !yield(member, in) {
					return
				}
			}
		}
	}
}

// declaration reads a name and a header at an offset in a command, and returns where they end.
func (s *source) declaration(c command, at int, namespace string) (_ segment.Decl, end int, ok bool) {
	name := term.NameAt(s.skeleton[at:c.end])
	from := at + len(name)
	if strings.HasPrefix(s.skeleton[from:c.end], ".{") { // universes
		from = through(s.skeleton[:c.end], from, "}")
	}
	end = from + headerLength(s.skeleton[from:min(c.end, from+maxHeaderBytes)])
	return segment.Decl{
		Name: join(namespace, name), Kind: kindOf(c.keyword), Private: slices.Contains(c.modifiers, "private"),
		Deprecated: slices.ContainsFunc(c.modifiers, func(m string) bool { return strings.Contains(m, "deprecated") }),
		Line:       s.line(at), First: s.line(c.start), Last: s.line(c.end),
		Doc: c.doc, Written: strings.ToValidUTF8(oneLine(s.code[from:end]), ""),
	}, end, name != "" && len(name) < maxNameBytes && !strings.ContainsAny(name, "\n\x00")
}

// headerLength measures the binders and type that text starts with.
func headerLength(text string) int {
	depth, lets := 0, 0
	for i, r := range text {
		if depth += term.Depth(r); depth > 0 {
			continue
		}
		word := ""
		if i > 0 && (text[i-1] == ' ' || text[i-1] == '\n') {
			word = term.NameAt(text[i:])
		}
		switch assigns := strings.HasPrefix(text[i:], ":="); {
		case word == "let" || word == "have" || word == "letI" || word == "haveI":
			lets++
		case assigns && lets > 0:
			lets--
		case assigns, word == "where", word == "deriving":
			return i
		case strings.HasPrefix(text[i:], "| ") && i > 0 && (text[i-1] == ' ' || text[i-1] == '\n') && !strings.Contains(text[:i], "match "):
			return i
		}
	}
	return len(text)
}

// usedVariables returns those of a section's variables that a header names, or that those do.
func usedVariables(variables []string, header string) (used string) {
	if len(variables) == 0 {
		return ""
	}
	named, bound := map[string]bool{}, map[string]bool{}
	note := func(set map[string]bool, text string) {
		for _, name := range term.Names(text) {
			first, _, _ := strings.Cut(name, ".")
			set[first] = true
		}
	}
	note(named, header)
	for _, group := range groups(header) {
		if names, _, ok := strings.Cut(group, " : "); ok {
			note(bound, names)
		}
	}
	for _, group := range slices.Backward(variables) {
		names, typ, _ := strings.Cut(group, ":")
		for _, name := range term.Names(names) {
			if named[name] && !bound[name] && (typ != "" || term.LooksLikeVariable(name)) {
				used = oneLine(group) + " " + used
				note(named, typ)
				break
			}
		}
	}
	return used
}

var (
	constructorStart = regexp.MustCompile(`(?:^|\s)\|\s+(?:(?:protected|private)\s+)?([^\s])`)
	fieldStart       = regexp.MustCompile(`(?:\n|where)[ \t]+(?:(?:protected|private)\s+)?([\pL_«])`)
)

// members yields the constructors of an inductive type, or the fields of a structure.
func (s *source) members(c command, owner segment.Decl, body int) iter.Seq[segment.Decl] {
	return func(yield func(segment.Decl) bool) {
		text, starts, kind, self := s.skeleton[body:c.end], fieldStart, "def", "(self : "+owner.Name+") "
		if strings.Contains(s.skeleton[c.at:s.skipSpace(min(c.at+len("class inductive"), c.end))], "inductive") {
			starts, kind, self = constructorStart, "constructor", ""
		}
		found, column := starts.FindAllStringSubmatchIndex(text, 1000), 0
		if kind == "def" { // a line that is indented further continues a field
			found = slices.DeleteFunc(found, func(m []int) bool {
				line, ok := strings.CutPrefix(text[m[0]:m[1]], "\n")
				indent := len(line) - len(strings.TrimLeft(line, " \t"))
				if ok && column == 0 {
					column = indent
				}
				return ok && indent > column
			})
		}
		for i, m := range found {
			member := command{start: s.skipSpace(body + m[0]), end: c.end}
			if i+1 < len(found) {
				member.end = max(len(strings.TrimRight(s.skeleton[:body+found[i+1][0]], " \t\r\n")), body+m[3])
			}
			s.attachDoc(&member)
			d, _, ok := s.declaration(member, body+m[2], owner.Name)
			if !ok || kind == "def" && (!strings.Contains(d.Written, ":") || strings.HasPrefix(d.Written, "::")) {
				continue
			}
			if d.Kind, d.Private, d.Written = kind, owner.Private, self+d.Written; !yield(d) {
				return
			}
		}
	}
}
