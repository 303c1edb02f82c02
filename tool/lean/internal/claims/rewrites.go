package claims

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/ledger"
)

var localRewrite = regexp.MustCompile(`\blocal\s+«?csimp\b.*`)

func (s source) localRewrites() (found []Problem) {
	var lines []string
	for _, line := range s.code {
		lines = append(lines, string(line))
	}
	code := strings.Join(lines, "\n")
	for _, at := range localRewrite.FindAllStringIndex(code, -1) {
		found = append(found, Problem{Line: 1 + strings.Count(code[:at[0]], "\n"), Text: strings.Join(strings.Fields(code[at[0]:at[1]]), " ")})
	}
	return found
}

// rewrites returns the project's equations that any file marks with csimp.
func (s *Snapshot) rewrites() map[*Decl]bool {
	marked := map[*Decl]bool{}
	for _, f := range s.Files {
		for _, name := range f.Rewrites {
			for _, d := range s.resolve(f.Path, name) {
				marked[d] = true
			}
		}
	}
	return marked
}

// judgeRewrites sees that each new csimp is by an equation that the kernel has checked.
func (j *judgement) judgeRewrites() {
	refuse := func(e ledger.Entry, digest, why string) {
		j.refuse(ledger.Violation{
			Entry: e, Rule: ledger.RuleAssumption, Needs: assume(e.Name), Digest: digest,
			Detail: "the compiler now swaps a function by " + e.Name + ", which " + why + ", or remove csimp.",
		})
	}
	before, after := j.Before.rewrites(), j.After.rewrites()
	for _, d := range j.after.decls {
		if !after[d] || j.after.settled(d) && !d.Unsafe || j.foreign(d.File) {
			continue
		}
		if was := j.was[d]; !before[was] || was.Type.Digest != d.Type.Digest || d.Unsafe && j.differ(was, d) {
			refuse(d.entry(), digestOf(d.Type.Digest), "is not proved. Prove it")
		}
	}
	for _, f := range j.After.sortedFiles() {
		old := j.Before.Files[f.Path]
		for _, name := range f.Rewrites {
			if len(j.After.resolve(f.Path, name)) == 0 && !j.foreign(f.Path) && (old == nil || !slices.Contains(old.Rewrites, name)) {
				refuse(ledger.Entry{Name: name.Written(), File: f.Path}, digestOf(name), "is not the project's. State it as a theorem here")
			}
		}
	}
}

// judgeLocalRewrites refuses each new local csimp, since nothing tells which equation it names.
func (j *judgement) judgeLocalRewrites() {
	known := map[string]int{}
	for _, f := range j.Before.Files {
		for _, p := range f.LocalRewrites {
			known[p.Text]++
		}
	}
	for _, f := range j.After.sortedFiles() {
		for _, p := range f.LocalRewrites {
			if known[p.Text]--; known[p.Text] < 0 && !j.foreign(f.Path) {
				j.refuse(ledger.Violation{
					Entry: ledger.Entry{Name: "csimp", File: f.Path, Line: p.Line}, Rule: ledger.RuleAssumption, Needs: assume("csimp"), Digest: digestOf(p.Text),
					Detail: "a local csimp cannot be checked. Make it scoped or global, or remove it.",
				})
			}
		}
	}
}
