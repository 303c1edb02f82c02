package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// An AxiomsResult says what a declaration rests on.
type AxiomsResult struct {
	Path        string `json:"path"`
	Version     int    `json:"version"`
	Declaration string `json:"declaration"`
	// Axioms are all of them. That of a sorry, and of a proof with errors, is sorryAx.
	Axioms []string `json:"axioms"`
	// Standard reports that there is none but propext, Classical.choice and Quot.sound.
	Standard bool `json:"standard"`
	// Open names the declarations that it cites and that rest on a sorry.
	Open []string `json:"open,omitempty"`
}

// Axioms lists the axioms of a declaration, which is named as in [At]. With a
// path, it may also be any name that is known at the end of that file.
func (s *Server) Axioms(ctx context.Context, path, declaration string) (AxiomsResult, error) {
	if declaration == "" || text(declaration).nameAt(0) != declaration {
		return AxiomsResult{}, fmt.Errorf("%.200q is not a name", declaration)
	}
	at := At{Path: path}
	if path == "" {
		at.Declaration = declaration
	}
	return withRevision(ctx, s, target{At: at, needs: probeLibrary}, func(ctx context.Context, r *revision) (AxiomsResult, error) {
		return r.axioms(ctx, declaration)
	})
}

func (r *revision) axioms(ctx context.Context, name string) (AxiomsResult, error) {
	end, proof := len(r.text), ""
	if len(r.text.matches(r.path, name)) > 0 {
		d, err := r.declared(name)
		if err != nil {
			return AxiomsResult{}, err
		}
		_, end = r.text.commandAround(d.keyword)
		name, proof = "_root_."+d.name, string(r.text[d.keyword:d.end])
	}
	ask := func(names ...string) (answers []dependence, said ProbeResult, err error) {
		var questions strings.Builder
		for _, name := range names {
			questions.WriteString(axiomsQuestion(name))
		}
		said, err = r.probe(ctx, &trial{site: r.text.commandSite(end)}, Probe{Text: questions.String()}, r.engines()...)
		for _, m := range said.Messages {
			if answer, ok := parseAxioms(m.Text); ok && m.Severity == Information {
				answers = append(answers, answer)
			}
		}
		return answers, said, err
	}
	answers, said, err := ask(name)
	if err != nil {
		return AxiomsResult{}, err
	}
	if len(answers) != 1 {
		why := "it is ambiguous"
		if !said.Success {
			why = said.Messages[0].Text
		}
		return AxiomsResult{}, fmt.Errorf("the axioms of %s cannot be listed: %s", strings.TrimPrefix(name, "_root_."), why)
	}
	own := answers[0]
	result := AxiomsResult{Path: r.path, Version: r.version, Declaration: withoutPrivateMark(own.name), Axioms: own.axioms, Standard: len(own.assumed()) == 0}
	if slices.Contains(own.axioms, sorryAxiom) && proof != "" {
		answers, _, err = ask(citedIn(proof)...)
		result.Open = openOf(answers, []dependence{own})
	}
	return result, err
}
