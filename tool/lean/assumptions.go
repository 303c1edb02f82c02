package lean

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
)

// An assumption is a sorry or an axiom in a compiled module. Lean warns of no
// axiom, and its warning of a sorry can be turned off or lost.
type assumption struct {
	Sorry   bool
	Message string
	// Span is that of the declaration as written. It is zero for one that a program added.
	Span olean.Span
}

// assumptionRecord is kept beside a module, so that a build reads only the modules that it changed.
type assumptionRecord struct {
	Stamp       string
	Assumptions []assumption
}

// readAssumptions lists those of the module whose .olean file is name.
func readAssumptions(root *os.Root, name string) ([]assumption, error) {
	stamp, recordName := "1", name+".assumptions" // the stamp starts with the record's version
	for _, suffix := range []string{"", ".server", ".private"} {
		if info, err := root.Stat(name + suffix); err == nil {
			stamp += fmt.Sprint(" ", info.Size(), info.ModTime().UnixNano())
		}
	}
	var record assumptionRecord
	if data, err := readText(root, recordName); err == nil && json.Unmarshal(data, &record) == nil && record.Stamp == stamp {
		return record.Assumptions, nil
	}
	module, err := olean.Open(root, name)
	if err != nil {
		return nil, err
	}
	record = assumptionRecord{Stamp: stamp, Assumptions: assumptionsOf(module)}
	_ = record.write(root, recordName) // it only saves time
	return record.Assumptions, nil
}

// write makes a new file, since a command may have left a link or a pipe of that name.
func (r assumptionRecord) write(root *os.Root, name string) error {
	_ = root.Remove(name)
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(r), f.Close())
}

var (
	// compilerAxioms are what native_decide rests on in versions of Lean that add no axiom for each use.
	compilerAxioms = []olean.Name{"Lean.ofReduceBool", "Lean.ofReduceNat", "Lean.trustCompiler"}
	// derivedName matches what Lean derives on demand from an imported definition, sorry and all.
	derivedName = regexp.MustCompile(`\.(_\w+|eq_\w+|match_\d+|\w*induct\w*|fun_cases\w*|congr_simp)(\.|$)`)
)

func assumptionsOf(m *olean.Module) (found []assumption) {
	written := map[string]*olean.Constant{}
	var values []olean.Term
	for _, c := range m.Constants {
		if values = append(values, c.Value); c.Span != (olean.Span{}) {
			written[c.Name.Written()] = c
		}
	}
	trustsCompiler := func(terms ...olean.Term) bool {
		return slices.ContainsFunc(m.Uses(terms...), func(name olean.Name) bool { return slices.Contains(compilerAxioms, name) })
	}
	anyTrustsCompiler := trustsCompiler(values...)

	for _, c := range m.Constants {
		name, span := writtenAs(c, written)
		add := func(sorry bool, format string) {
			if a := (assumption{Sorry: sorry, Message: fmt.Sprintf(format, name), Span: span}); !slices.Contains(found, a) {
				found = append(found, a)
			}
		}
		switch isAxiom := c.Kind == olean.Axiom; {
		case isAxiom && slices.Contains(c.Name.Parts(), "_native"), anyTrustsCompiler && trustsCompiler(c.Value):
			add(false, "`%s` rests on an axiom that trusts compiled code, as native_decide and bv_decide do")
		case isAxiom:
			add(false, "`%s` is an axiom")
		}
		if m.UsesSorry(c) && (span != olean.Span{} || !derivedName.MatchString(name)) {
			add(true, "declaration uses `sorry`: `%s`")
		}
	}
	slices.SortFunc(found, func(a, b assumption) int {
		return cmp.Or(cmp.Compare(a.Span.Name.Line, b.Span.Name.Line), strings.Compare(a.Message, b.Message))
	})
	return found
}

// writtenAs finds the declaration that c is, or is a part or by-product of.
func writtenAs(c *olean.Constant, written map[string]*olean.Constant) (name string, span olean.Span) {
	name, span = c.Name.Written(), c.Span
	for prefix := name; strings.Contains(prefix, "."); {
		prefix = prefix[:strings.LastIndexByte(prefix, '.')]
		if outer := written[prefix]; outer != nil && (span == olean.Span{} || outer.Span.Contains(span)) {
			name, span = prefix, outer.Span
		}
	}
	return name, span
}
