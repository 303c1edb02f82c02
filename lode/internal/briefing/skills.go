package briefing

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/lode-agent/lode/repo"
)

// SkillFile is the file that makes a directory a skill.
const SkillFile = "SKILL.md"

const (
	maxSkills = 100

	skillsLead = "These skills hold instructions for particular tasks. When one fits the task, read its file first, and follow it. " +
		"Paths in a skill start at its own directory."
)

// A skill is the front matter of a [SkillFile].
type skill struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// ForUser says that only the user may bring it up.
	ForUser bool `yaml:"disable-model-invocation"`
}

// Skills lists the skills of the project in ws, and then those in the user's
// directories, by name, description and path. Of two with one name, the first counts.
func Skills(ws *repo.Workspace, userDirs []string) string {
	var names, lines []string
	add := func(file, text string) {
		s := frontMatter(text)
		name := oneLine(cmp.Or(s.Name, path.Base(path.Dir(file))))
		if s.Description != "" && !s.ForUser && !slices.Contains(names, name) && len(names) < maxSkills {
			names, lines = append(names, name), append(lines, fmt.Sprintf("- %.64s (%q): %.1024s", name, file, oneLine(s.Description)))
		}
	}
	for _, name := range projectSkills(ws) {
		fromProject, _ := filepath.Rel(path.Clean(ws.Project), name) // both are from the root
		add(fromProject, readText(ws, name))
	}
	for _, dir := range userDirs {
		add(filepath.Join(dir, SkillFile), readText(&repo.Workspace{Root: dir}, SkillFile))
	}
	if lines == nil {
		return ""
	}
	return skillsLead + "\n" + strings.Join(lines, "\n")
}

// projectSkills returns where skills' files may be, from the project's directory up to the root.
func projectSkills(ws *repo.Workspace) (names []string) {
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, dir := range slices.Backward(downTo(ws.Project)) {
		for _, place := range []string{".lode/skills", ".agents/skills", ".claude/skills"} {
			place = path.Join(dir, place)
			if info, err := root.Stat(place); err != nil || !info.IsDir() { // opening a FIFO would block
				continue
			}
			entries, _ := fs.ReadDir(root.FS(), place) // what cannot be listed cannot be read either
			for _, entry := range entries[:min(len(entries), 2*maxSkills)] {
				names = append(names, path.Join(place, entry.Name(), SkillFile))
			}
		}
	}
	return names
}

var (
	fenced = regexp.MustCompile(`(?s)^---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)`)
	// field matches a key, and its value with the indented lines that follow.
	field = regexp.MustCompile(`(?m)^([\w-]+):(.*(?:\n+[ \t].*)*)`)
)

// frontMatter returns the zero skill for text that has none. Much that people write there
// is not YAML, such as "description: Use when: ..." or "argument-hint: [a] [b]". Then each field
// is read alone, and one that is not YAML either is taken as it stands.
func frontMatter(text string) (s skill) {
	found := fenced.FindStringSubmatch(strings.ReplaceAll(text, "\u00a0", " "))
	if found == nil || yaml.Unmarshal([]byte(found[1]), &s) == nil {
		return s
	}
	values := map[string]string{}
	for _, f := range field.FindAllStringSubmatch(found[1], -1) {
		var alone map[string]string
		if values[f[1]] = f[2]; yaml.Unmarshal([]byte(f[0]), &alone) == nil {
			values[f[1]] = alone[f[1]]
		}
	}
	forUser := slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(oneLine(values["disable-model-invocation"])))
	return skill{Name: values["name"], Description: values["description"], ForUser: forUser}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
