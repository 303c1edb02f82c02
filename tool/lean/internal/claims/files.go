package claims

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/ledger"
)

// judgeBuild sees that all compiles that did at the base, and all that is new.
func (j *judgement) judgeBuild() {
	var blocked, added, excused []string
	for _, f := range j.After.sortedFiles() {
		old := j.Before.Files[f.Path]
		switch {
		case !f.Failed:
		case old != nil && old.Failed && (f.Module == "" || f.Package != j.Case.MustBuild) || j.foreign(f.Path):
			excused = append(excused, f.Path)
		case len(f.Errors) > 0:
			for _, e := range f.Errors {
				j.refuse(ledger.Violation{Entry: ledger.Entry{File: f.Path, Line: e.Line}, Rule: ledger.RuleBuilds, Detail: e.Text})
			}
		case old != nil:
			blocked = append(blocked, f.Path)
		default:
			added = append(added, f.Path)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(j.After.Packages)) {
		old := j.Before.Packages[dir]
		if failure := j.After.Packages[dir].Failure; failure != "" && j.Passed() && (dir == j.Case.MustBuild || old == nil || old.Failure == "" || old.Missing || j.After.Packages[dir].Missing) {
			j.refuse(ledger.Violation{Rule: ledger.RuleBuilds, Detail: failure})
		} else if failure != "" && j.Passed() && len(excused) == 0 {
			excused = append(excused, "the package in "+dir)
		}
	}
	if len(excused) == 0 { // otherwise a new file may only be waiting for one of those
		blocked = append(blocked, added...)
	}
	if j.Passed() {
		for _, path := range blocked {
			j.refuse(ledger.Violation{Entry: ledger.Entry{File: path}, Rule: ledger.RuleBuilds, Detail: "the file is not compiled, since one of its imports is missing or fails."})
		}
	}
	if len(excused) > 0 {
		j.Notes = append(j.Notes, "Does not compile, here or at the base: "+list(excused)+".")
	}
}

// judgeFiles applies the rules that are about a file, and not a declaration.
func (j *judgement) judgeFiles() {
	examples := map[string]int{}
	var repaired []string
	for _, old := range j.Before.sortedFiles() {
		for _, e := range old.Examples {
			examples[e.Text]++
		}
		if f := j.After.Files[old.Path]; (old.Failed || old.Reading == "") && (f == nil || f.Blob != old.Blob) {
			repaired = append(repaired, old.Path)
		}
	}
	if len(repaired) > 0 {
		j.Notes = append(j.Notes, "Compared only as far as the base's version could be read, since that does not compile: "+list(repaired)+".")
	}
	for _, f := range j.After.sortedFiles() {
		old := j.Before.Files[f.Path]
		if j.foreign(f.Path) {
			continue
		}
		if j.Before.Skipped[f.Path] != "" {
			j.Notes = append(j.Notes, "All of "+f.Path+" counts as new, since no build reached the base's version.")
		}
		if untouched := old != nil && old.Blob == f.Blob && f.Blob != ""; !untouched || !slices.Equal(old.Faults, f.Faults) || old.Reading != "" && f.Reading == "" {
			j.judgeFaults(f)
		}
		for _, example := range f.Examples {
			e := ledger.Entry{Name: "example", File: f.Path, Line: example.Line}
			if examples[example.Text]--; examples[example.Text] >= 0 {
				j.Open = append(j.Open, e)
				continue
			}
			j.Opened = append(j.Opened, e)
			j.refuse(ledger.Violation{Entry: e, Rule: ledger.RuleAssumption, Detail: "an example uses sorry. Prove it.", Needs: assume("example"), Digest: digestOf(example.Text)})
		}
	}
}

func (j *judgement) judgeFaults(f *File) {
	for _, fault := range f.Faults {
		j.refuse(ledger.Violation{Entry: ledger.Entry{File: f.Path}, Rule: fault.Rule, Detail: fault.Detail})
	}
	if f.Failed && f.Reading == "" && len(f.Faults) == 0 {
		var errors []string
		for _, e := range f.Errors {
			errors = append(errors, e.Text)
		}
		j.refuse(ledger.Violation{
			Entry: ledger.Entry{File: f.Path}, Rule: ledger.RuleBuilds,
			Detail: strings.TrimSpace(fmt.Sprintf("the file changed and does not compile, so it cannot be compared. Repair it. %.2000s", strings.Join(errors, "\n"))),
		})
	}
}
