package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// maxAlternatives bounds what a pattern's braces expand to, since a match tries each.
const maxAlternatives = 1000

type globArgs struct {
	Pattern string `json:"pattern" validate:"required,max=1000" jsonschema_description:"Such as src/**/*.{ts,tsx}. One with no slash matches a file's name at any depth."`
	Path    string `json:"path,omitempty" jsonschema_description:"Directory to search; the project directory by default."`
}

func (a globArgs) Validate() error { return checkGlob("pattern", a.Pattern) }

// Glob returns the tool "glob", which names those of the files that [Ls] lists whose paths match a pattern.
func Glob(ws *repo.Workspace) tool.Tool { return view{ws: ws}.glob() }

func (v view) glob() tool.Tool {
	description := "Find files by a pattern for their paths. Ignored files and .git are left out." + v.reach()
	return v.finish(tool.New("glob", description, func(ctx context.Context, in globArgs) (string, error) {
		// Starting at the pattern's own directory spares a listing of all the rest.
		dir, pattern := cmp.Or(in.Path, "."), in.Pattern
		start, rest := doublestar.SplitPattern(pattern)
		if path.IsAbs(start) {
			dir, pattern = start, "./"+rest
		} else if start != "." {
			dir, pattern = path.Join(dir, start), "./"+rest
		}
		found, err := search(ctx, func(ctx context.Context) (string, error) {
			return reading(v, dir, func(s source) (string, error) { return glob(ctx, s, pattern) })
		})
		if start != "." && errors.Is(err, errMissing) {
			return fmt.Sprintf("%s: there is no directory %s", noFiles, dir), nil
		}
		return found, err
	}))
}

func glob(ctx context.Context, s source, pattern string) (string, error) {
	names, err := selectFiles(ctx, s, func(name string) bool { return matchGlob(pattern, name) })
	return listFiles(s, names), err
}

// selectFiles returns the files of s that keep accepts. It gives keep their paths from s.
func selectFiles(ctx context.Context, s source, keep func(name string) bool) (kept []string, err error) {
	names, err := s.files(ctx, maxSearched)
	if err != nil {
		return nil, err
	}
	if len(names) > maxSearched {
		return nil, problem(fmt.Sprintf("holds more than %d files; give a narrower path", maxSearched))
	}
	dir := s.path() + "/"
	if len(names) == 1 && names[0] == s.path() {
		dir = path.Dir(s.path()) + "/"
	}
	for _, name := range names {
		if ctx.Err() == nil && keep(strings.TrimPrefix(name, dir)) {
			kept = append(kept, name)
		}
	}
	return kept, ctx.Err()
}

func matchGlob(pattern, name string) bool {
	if !strings.Contains(pattern, "/") {
		name = path.Base(name)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "./"), name)
}

func checkGlob(field, pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf(`'%s' is not a valid glob: close each [ and {, or escape it with \`, field)
	}
	alternatives := 1
	for group := range strings.SplitSeq(pattern, "{") {
		if alternatives *= strings.Count(group, ",") + 1; alternatives > maxAlternatives {
			return fmt.Errorf("'%s' has more than %d alternatives", field, maxAlternatives)
		}
	}
	return nil
}
