package lean

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/claims"
)

// buildOutput matches what Lake would believe instead of building it.
var buildOutput = regexp.MustCompile(`(^|/)\.lake(/|$)|\.(olean(\.\w+)?|ilean|ltar)$`)

// A listing is what git has in a tree. Paths are from the repository's root.
type listing struct {
	id      string // a digest of all of it
	project string
	// sources has the id of each Lean file, or "" for a link, whose id says nothing of its text.
	sources map[string]string
	// packages has the project's directory, and those below it with a lakefile.
	packages []string
	// config is a digest of the files that tell Lake what to do, and others of the rest.
	config, others string
}

func (e *examiner) list(ctx context.Context, tree string) (*listing, error) {
	var out bytes.Buffer
	if tree != "" {
		if err := e.mirror.Git(ctx, nil, &out, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", tree); err != nil {
			return nil, fmt.Errorf("list the files of %.80s: %w", tree, err)
		}
	}
	l := &listing{id: fmt.Sprintf("%x", sha256.Sum256(out.Bytes())), project: path.Join(".", e.mirror.Source().Path), sources: map[string]string{}}
	packages := map[string]bool{l.project: true}
	config, others, linked := sha256.New(), sha256.New(), false
	for line := range strings.SplitSeq(out.String(), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if len(fields) != 3 || buildOutput.MatchString(name) {
			continue
		}
		base, regular := path.Base(name), strings.HasPrefix(fields[0], "100")
		lakefile := base == "lakefile.toml" || base == "lakefile.lean"
		if lakefile && l.inProject(name) {
			packages[path.Dir(name)] = true
		}
		switch {
		case isModule(name) && regular:
			l.sources[name] = fields[2]
		case lakefile || base == manifestFile || base == "lean-toolchain" || !regular:
			fmt.Fprintf(config, "%q", line)
			linked = linked || !regular && (lakefile || base == manifestFile)
			if isModule(name) && fields[1] == "blob" {
				l.sources[name] = ""
			}
		default:
			fmt.Fprintf(others, "%q", line)
		}
	}
	if linked { // any file may be the lakefile
		fmt.Fprint(config, l.id)
	}
	l.packages, l.config, l.others = slices.Sorted(maps.Keys(packages)), string(config.Sum(nil)), string(others.Sum(nil))
	// A package comes before those inside it, which may require it.
	slices.SortStableFunc(l.packages, func(a, b string) int { return len(strings.TrimPrefix(a, ".")) - len(strings.TrimPrefix(b, ".")) })
	return l, nil
}

func (l *listing) inProject(name string) bool {
	return l.project == "." || strings.HasPrefix(name, l.project+"/")
}

// packageOf returns the nearest package above a file, or else the project's.
func (l *listing) packageOf(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if slices.Contains(l.packages, dir) {
			return dir
		}
	}
	return l.project
}

// unchanged returns the files of a record, which may be nil, that would compile
// in this tree as they did there.
func (l *listing) unchanged(r *record) map[string]*claims.File {
	same := map[string]*claims.File{}
	if r == nil || r.Config != l.config {
		return same
	}
	seen := map[string]bool{}
	var visit func(name string) bool
	visit = func(name string) bool {
		if f := r.Snapshot.Files[name]; f != nil && !seen[name] {
			seen[name] = true
			// What a failed module's importers need of it is not kept.
			reusable := f.Reading != "" && len(f.Faults) == 0 && (!f.Failed || f.Module == "" && !r.Incomplete[name])
			if reusable && f.Blob != "" && f.Blob == l.sources[name] && (!f.ReadsFiles || r.ID == l.id) &&
				!slices.ContainsFunc(f.Imports, func(name string) bool { return !visit(name) }) {
				same[name] = f
			}
		}
		return same[name] != nil
	}
	for name := range r.Snapshot.Files {
		visit(name)
	}
	return same
}
