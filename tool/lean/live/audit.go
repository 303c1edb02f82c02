package live

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	sorryAxiom = "sorryAx"
	// maxCited stays below the number of errors at which Lean gives up on a file.
	maxCited = 64
)

var (
	standardAxioms = []string{"propext", "Classical.choice", "Quot.sound"}
	axiomsAnswer   = regexp.MustCompile(`(?s)^'(.*)' (?:does not depend on any axioms|depends on axioms: \[(.*)\])`)
)

// audit decides whether a probe that Lean accepts is verified. It asks with
// `#print axioms`, which needs no import and so works without the plugin.
func (sh *shadow) audit(ctx context.Context, r *revision, t *trial, result *ProbeResult) error {
	var source text
	var start int
	if result.InProof {
		source = text(t.asProof().String())
		start, _ = t.site.file.commandAround(t.site.tactic)
	} else {
		source = text(t.asCommands().String())
		start = len(source) - len(t.text)
	}
	q, names := askAboutDeclarations(source, start)
	refuse := func(why string) {
		result.Messages = append(result.Messages, Message{Severity: Warning, Text: "not verified: " + why})
	}
	if len(names) == 0 {
		refuse("no theorem, def, instance or example is spelled out here, so there is nothing whose axioms can be listed")
		return nil
	}
	return sh.use(ctx, r, func(w *worker) error {
		answers, err := q.ask(ctx, w)
		if err != nil {
			return err
		}
		for i, name := range names {
			if len(answers[i]) == 0 {
				refuse(fmt.Sprintf("Lean did not list the axioms of %s", asWritten(name)))
				return nil
			}
		}
		audited := slices.Concat(answers...)
		for _, a := range audited {
			result.RestsOn = append(result.RestsOn, a.assumed()...)
		}
		if result.Sorry = slices.Contains(result.RestsOn, sorryAxiom); result.Sorry {
			open, err := q.openAmong(ctx, w, string(t.text+"\n"+source[start:]), audited)
			if err != nil {
				return err
			}
			result.RestsOn = append(result.RestsOn, open...)
		}
		slices.Sort(result.RestsOn)
		result.RestsOn = slices.Compact(result.RestsOn)
		if result.Verified = len(result.RestsOn) == 0; !result.Verified {
			refuse("it rests on " + strings.Join(result.RestsOn, ", "))
		}
		return nil
	})
}

// An axiomQuery is a draft with `#print axioms` commands in it.
type axiomQuery struct {
	draft
	lines []int // of those commands
}

// A dependence is what one declaration rests on.
type dependence struct {
	name   string
	axioms []string
}

// assumed returns the axioms beyond the standard ones.
func (d dependence) assumed() []string {
	return slices.DeleteFunc(slices.Clone(d.axioms), func(axiom string) bool { return slices.Contains(standardAxioms, axiom) })
}

// axiomsQuestion asks for full names, since a short one could pass for a standard axiom's.
func axiomsQuestion(name string) string {
	return "set_option pp.fullNames true in #print axioms " + name + "\n"
}

func parseAxioms(message string) (_ dependence, ok bool) {
	m := axiomsAnswer.FindStringSubmatch(message)
	if m == nil {
		return dependence{}, false
	}
	answer := dependence{name: asWritten(m[1]), axioms: []string{}}
	for axiom := range strings.SplitSeq(m[2], ",") {
		if axiom = strings.TrimPrefix(strings.TrimSpace(axiom), "_root_."); axiom != "" {
			answer.axioms = append(answer.axioms, asWritten(axiom))
		}
	}
	return answer, true
}

func (q *axiomQuery) add(name string) {
	q.WriteString("\n")
	q.lines = append(q.lines, q.here().Line)
	q.WriteString(axiomsQuestion(name))
}

// askAboutDeclarations follows each command from start on with a question for
// each of its declarations. There the name still means what it did.
func askAboutDeclarations(source text, start int) (q *axiomQuery, names []string) {
	q = new(axiomQuery)
	q.WriteString(string(source[:start]))
	for at := start; at < len(source); {
		_, end := source.commandAround(at)
		command, declared := nameDeclarations(source, at, end)
		q.WriteString(command)
		for _, name := range declared {
			q.add(name)
		}
		names, at = append(names, declared...), end
	}
	return q, names
}

// ask returns the answers to each question: none for an unknown name, several for an ambiguous one.
func (q *axiomQuery) ask(ctx context.Context, w *worker) ([][]dependence, error) {
	diagnostics, err := w.check(ctx, q.String())
	answers := make([][]dependence, len(q.lines))
	for _, d := range diagnostics {
		i := slices.Index(q.lines, d.Range.Start.Line)
		if answer, ok := parseAxioms(d.Message); ok && i >= 0 && d.Severity == Information {
			answers[i] = append(answers[i], answer)
		}
	}
	return answers, err
}

// openAmong returns the declarations that src names and that rest on a sorry,
// other than those audited. Lean itself says only that there is one somewhere.
func (q *axiomQuery) openAmong(ctx context.Context, w *worker, src string, audited []dependence) ([]string, error) {
	q.lines = nil
	for _, name := range citedIn(src) {
		q.add(name)
	}
	answers, err := q.ask(ctx, w)
	return openOf(slices.Concat(answers...), audited), err
}

// citedIn returns the words of src that could name a declaration.
func citedIn(src string) (cited []string) {
	for _, word := range words(src) {
		var parts []string
		for _, m := range nameComponent.FindAllStringSubmatch(word, maxCited) { // lemma.symm cites lemma
			parts = append(parts, "«"+m[1]+m[2]+"»") // the quotes keep a keyword from starting a command
			if name := strings.Join(parts, "."); len(cited) < maxCited && !slices.Contains(cited, name) {
				cited = append(cited, name)
			}
		}
	}
	return cited
}

func openOf(answers, audited []dependence) (open []string) {
	for _, a := range answers {
		if slices.Contains(a.axioms, sorryAxiom) && !slices.ContainsFunc(audited, func(own dependence) bool { return own.name == a.name }) {
			open = append(open, withoutPrivateMark(a.name))
		}
	}
	return open
}
