package search

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

const (
	maxConditions = 32
	turnstile     = "⊢"
)

// A plan is a query, understood.
type plan struct {
	*catalog
	viewpoint

	words  []word
	spare  int // how many of them may be missing
	shapes []shape
	goal   *term.Goal
	// asGoal is the query's text, if it could be a goal that was copied from Lean.
	asGoal string
	notes  []string
}

// A shape is a pattern that a statement must have.
type shape struct {
	pattern    *term.Term
	conclusion bool // and not just anywhere
}

func (c *catalog) plan(q Query) (*plan, error) {
	p, text := &plan{catalog: c}, strings.TrimSpace(q.Text)
	if !utf8.ValidString(q.Text + q.Goal) {
		return nil, errors.New("the query is not valid UTF-8")
	}
	if q.Goal == "" && printedGoal.MatchString(text) {
		q.Goal, text = text, ""
	}
	conditions := splitConditions(text)
	for _, condition := range conditions {
		if err := p.addCondition(condition, len(conditions) == 1); err != nil {
			return nil, err
		}
	}
	switch {
	case len(p.words)+len(p.shapes) > maxConditions:
		return nil, fmt.Errorf("the query has over %d words and patterns", maxConditions)
	case strings.TrimSpace(q.Goal) != "":
		p.setGoal(q.Goal)
	case len(p.words)+len(p.shapes) == 0:
		return nil, errors.New("the query is empty")
	case len(conditions) == 1 && len(p.shapes) == 1 && !anyHole.MatchString(text):
		p.asGoal = text
	}
	return p, nil
}

var (
	// printedGoal matches a case label or a hypothesis, and then a turnstile.
	printedGoal = regexp.MustCompile(`(?s)^(case |[^\n:,()⊢]+ :\s).*⊢`)
	anyHole     = regexp.MustCompile(`(^|[\s(\[,])[_?]`)
	// prose matches names and words, with none of the signs that a pattern has.
	prose     = regexp.MustCompile(`^(?:(?:[.\pL\pN«][\pL\pN_'!?.«»]*|_[\pL\pN_'!?.]+|[\pL]{2,}(?:-[\pL]{2,})+)(?:\s+|$))+$`)
	namePart  = regexp.MustCompile(`^"([^"\n]+)"$`)
	conclude  = regexp.MustCompile(`^(⊢|\|-)`)
	entryLine = regexp.MustCompile(`\n\S`)
)

// splitConditions cuts a query at the commas that belong to no bracket, string or quantifier.
func splitConditions(text string) (conditions []string) {
	start, depth, quantifiers, quoted := 0, 0, 0, false
	for i, r := range text + "," {
		if quoted = quoted != (r == '"'); !quoted {
			depth += term.Depth(r)
		}
		switch last := i == len(text); {
		case !last && (quoted || depth > 0):
		case strings.ContainsRune("∀∃∑∏", r):
			quantifiers++
		case r == ',' && quantifiers > 0 && !last:
			quantifiers--
		case r == ',':
			if condition := strings.TrimSpace(text[start:i]); condition != "" {
				conditions = append(conditions, condition)
			}
			start = i + 1
		}
	}
	return conditions
}

func (p *plan) addCondition(text string, alone bool) error {
	if m := namePart.FindStringSubmatch(text); m != nil {
		p.words = append(p.words, word{text: m[1], part: m[1], nameOnly: true})
		return nil
	}
	text = strings.ReplaceAll(text, "`", "") // as in Markdown
	if fields := strings.Fields(text); prose.MatchString(strings.Join(fields, " ")) && !p.isPattern(fields, alone) {
		p.addWords(fields)
		return nil
	}
	pattern, err := p.scope().Pattern(conclude.ReplaceAllString(text, ""))
	if err != nil {
		return fmt.Errorf("the pattern %.200q cannot be read: %w. Write _ for that part, or the name of the constant that it stands for; put a part of a name in double quotes", text, err)
	}
	for t := range pattern.Mentions() {
		if t.Kind != term.Const && !p.hasSuffix(t.Name) {
			return fmt.Errorf("no constant is called %.200q. For any term write _ or ?x; put a part of a name in double quotes%s", t.Name, p.caveat())
		}
	}
	p.shapes = append(p.shapes, shape{pattern, conclude.MatchString(text)})
	return nil
}

// caveat is for an error that something unsearched could be the cause of.
func (p *plan) caveat() string {
	if len(p.catalog.notes) == 0 {
		return ""
	}
	return ". " + strings.Join(p.catalog.notes, " ")
}

// isPattern reports whether names are a constant among other conditions, or one that is applied to variables.
func (p *plan) isPattern(names []string, alone bool) bool {
	s, isConstant := p.Lookup(names[0])
	if len(names) == 1 {
		return isConstant && !alone
	}
	return isConstant && len(names)-1 <= s.Arity && !slices.ContainsFunc(names[1:], func(name string) bool {
		return !term.LooksLikeVariable(name) && strings.Trim(name, "0123456789") != ""
	})
}

func (p *plan) addWords(fields []string) {
	if len(fields) == 1 && !strings.Contains(fields[0], "-") {
		p.words = append(p.words, word{text: fields[0], part: fields[0]})
		return
	}
	before := len(p.words)
	for field := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(fields, " "), "-", " ")) {
		w := word{text: strings.TrimSuffix(field, ".")}
		if w.part = w.text; w.isPlain() {
			w.part = segment.Stem(segment.Lower(w.text))
		}
		if w.text != "" && !segment.IsCommon(segment.Lower(w.text)) {
			p.words = append(p.words, w)
		}
	}
	p.spare += (len(p.words) - before) / 3 // a sentence is seldom in the docstring's very words
	if len(p.words) == before {            // all are common, as in the name of_is
		p.words = append(p.words, word{text: fields[0], part: strings.Join(fields, "_")})
	}
}

// setGoal reads the first goal of a text, in which each hypothesis starts a line.
func (p *plan) setGoal(text string) {
	context, target, found := strings.Cut(strings.Replace(text, "|- ", turnstile, 1), turnstile)
	if !found {
		context, target = "", context
	}
	target, _, _ = strings.Cut(target, "\n\n")
	var header strings.Builder
	for entry := range strings.SplitSeq(entryLine.ReplaceAllStringFunc(strings.TrimSpace(context), func(s string) string { return "\x00" + s }), "\x00") {
		if strings.Contains(entry, " :") && term.Enclosed(entry) == entry {
			header.WriteString("(" + entry + ") ")
		}
	}
	statement := p.scope().Statement(header.String() + ": " + target)
	p.goal = term.NewGoal(statement, p.catalog)
	if _, conclusion := statement.Telescope(); conclusion.Kind == term.Hole {
		p.goal, p.notes = nil, append(p.notes, "The goal has notation that could not be read, so only the names in it were searched for. Name its declaration or position instead.")
		for _, t := range conclusion.Args[:min(len(conclusion.Args), maxConditions)] {
			p.words = append(p.words, word{text: t.Name, part: term.Last(t.Name)})
		}
		p.spare = max(len(conclusion.Args)-1, 0)
	}
}

// loosen makes the plan of a query that found nothing ask for less, if it can.
func (p *plan) loosen() bool {
	loose := len(slices.DeleteFunc(slices.Clone(p.words), func(w word) bool { return w.nameOnly }))
	switch {
	case p.asGoal != "":
		p.shapes, p.notes = nil, append(p.notes, "No statement has that shape, so it was taken for a goal.")
		p.setGoal(p.asGoal)
		p.asGoal = ""
	case p.spare < loose/2:
		p.spare, p.notes = loose/2, append(p.notes, "Nothing has all the words, so those that have most are listed.")
	default:
		return false
	}
	return true
}
