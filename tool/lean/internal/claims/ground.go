package claims

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/ledger"
)

// judgeGround sees that the toolchain and the dependencies stay the same.
func (j *judgement) judgeGround() {
	for _, dir := range slices.Sorted(maps.Keys(j.After.Packages)) {
		if old := j.formerPackage(dir); old != nil && !j.After.Packages[dir].Missing {
			j.judgePackage(dir, old, j.After.Packages[dir])
		}
	}
	if len(j.Ground) == 0 { // a new revision may well move names about
		j.judgeImports()
	}
}

// formerPackage returns the base's package in or above dir, or failing that its first.
func (j *judgement) formerPackage(dir string) *Package {
	var dirs []string
	for ; dir != "."; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	for _, dir := range slices.Concat(dirs, []string{"."}, slices.Sorted(maps.Keys(j.Before.Packages))) {
		if p := j.Before.Packages[dir]; p != nil && !p.Missing {
			return p
		}
	}
	return nil
}

func (j *judgement) judgePackage(dir string, old, now *Package) {
	change := func(name, file, before, after, detail string) {
		e := ledger.Entry{Name: name, File: path.Join(dir, file), Before: before, After: after}
		if j.Ground = append(j.Ground, e); detail != "" {
			j.refuse(ledger.Violation{Entry: e, Rule: ledger.RuleGround, Detail: detail, Needs: ledger.Grants{Change: []string{name}}, Digest: digestOf(after)})
		}
	}
	// Pinning the Lean that was in use changes nothing.
	if old.Toolchain != now.Toolchain && (old.Toolchain != "" || !strings.HasSuffix(now.Toolchain, ":v"+j.Before.Version)) {
		change("lean-toolchain", "lean-toolchain", old.Toolchain, now.Toolchain, "the toolchain changed. Restore lean-toolchain.")
	}
	const manifest = "lake-manifest.json"
	for _, name := range slices.Sorted(maps.Keys(now.Dependencies)) {
		was, had := old.Dependencies[name]
		switch d := now.Dependencies[name]; {
		case !had && j.Case.Provided != nil && j.Case.Provided(name, d):
			change(name, manifest, "", d.String(), "")
		case !had:
			change(name, manifest, "", d.String(), name+" is a new dependency, which the operator does not provide. Do without it.")
		case !d.same(was):
			change(name, manifest, was.String(), d.String(), "the dependency "+name+" is locked to something else. Restore the lakefile and the manifest.")
		case slices.Contains(now.Unlocked, name) && !slices.Contains(old.Unlocked, name):
			change(name, manifest, was.String(), "not what the lakefile requires", "the lakefile requires another source or revision of "+name+" than the manifest locks. Restore it.")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old.Dependencies)) {
		if _, has := now.Dependencies[name]; !has && j.Before.Packages[dir] == old && now.Failure == "" {
			change(name, manifest, old.Dependencies[name].String(), "", "")
		}
	}
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// same ignores where a commit is fetched from, since its id fixes its files.
func (d Dependency) same(e Dependency) bool {
	return d.Revision == e.Revision && d.SubDir == e.SubDir && (d.Source == e.Source || commitID.MatchString(d.Revision))
}

func (d Dependency) String() string {
	return strings.Join(strings.Fields(d.Source+" "+d.Revision+" "+d.SubDir), " ")
}

// judgeImports sees that each name from a dependency comes from the module that it did.
func (j *judgement) judgeImports() {
	origins := map[string][]string{}
	for _, f := range j.Before.sortedFiles() {
		for name, module := range f.Origins {
			if !slices.Contains(origins[name], module) {
				origins[name] = append(origins[name], module)
			}
		}
	}
	for _, f := range j.After.sortedFiles() {
		for _, name := range slices.Sorted(maps.Keys(f.Origins)) {
			was, module := origins[name], f.Origins[name]
			if old := j.Before.Files[f.Path]; old != nil && old.Origins[name] != "" {
				was = []string{old.Origins[name]}
			}
			if len(was) > 0 && !slices.Contains(was, module) {
				j.refuse(ledger.Violation{
					Entry: ledger.Entry{Name: name, File: f.Path, Before: was[0], After: module}, Rule: ledger.RuleGround,
					Detail: fmt.Sprintf("%s now comes from another module. Import it as before.", name),
					Needs:  ledger.Grants{Change: []string{name}}, Digest: digestOf(module),
				})
			}
		}
	}
}
