package writer

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/briefing"
	"github.com/lode-agent/lode/lode/settings"
)

// skillsToolkit lists the skills of the project and of the user, for a model that can read them.
func skillsToolkit(s *Settings) lode.Toolkit {
	return lode.Toolkit{
		Name: "skills",
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			if env.Workspace == nil {
				return nil, nil
			}
			return &lode.Kit{Prompt: func(context.Context) (string, error) {
				if !env.Permits("read") {
					return "", nil
				}
				return briefing.Skills(env.Workspace, s.Skills), nil
			}}, nil
		},
	}
}

// userSkills returns the real directory of each of the user's own skills.
func userSkills(environ []string) (dirs []string) {
	places := []string{settings.UserDir(environ)}
	if home := settings.Values(environ)["HOME"]; filepath.IsAbs(home) {
		places = append(places, filepath.Join(home, ".agents"), filepath.Join(home, ".claude"))
	}
	for _, place := range slices.DeleteFunc(places, func(place string) bool { return place == "" }) {
		entries, _ := os.ReadDir(filepath.Join(place, "skills")) // most users have none
		for _, entry := range entries {
			file, err := filepath.EvalSymlinks(filepath.Join(place, "skills", entry.Name(), briefing.SkillFile))
			dir, _ := filepath.EvalSymlinks(filepath.Join(place, "skills", entry.Name()))
			// Commands get to read the directory, so a link to the file alone does not count.
			if err == nil && filepath.Dir(file) == dir && !strings.ContainsRune(dir, os.PathListSeparator) && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// showing returns environ with more paths that commands may read.
func showing(environ, paths []string) []string {
	const variable = "LODE_SANDBOX_READ"
	all := append([]string{settings.Values(environ)[variable]}, paths...)
	return append(slices.Clip(environ), variable+"="+strings.Join(all, string(os.PathListSeparator)))
}
