package lode

import (
	"io/fs"
	"os"
	"path"
	"slices"
)

// A Survey is what [Toolkit.Survey] decides on.
type Survey struct {
	// Files are the session's, from the root of its working tree. No link leads out of them.
	Files fs.FS
	// Project is the project's directory in Files, which may not exist yet. It is "." for the root.
	Project string
	// Allow is the session's [Spec.Allow].
	Allow Allowlist
	// State returns a toolkit's state. Those that come earlier in [Config.Toolkits] have had their survey.
	State func(toolkit string) State
}

// survey shows the toolkits the files that a new session starts with.
func (t *transaction) survey(toolkits []Toolkit, dir, project string) error {
	if !slices.ContainsFunc(toolkits, func(t Toolkit) bool { return t.Survey != nil }) {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	s := Survey{Files: root.FS(), Project: path.Clean(project), Allow: t.Meta.Tools, State: t.state}
	for _, toolkit := range toolkits {
		if toolkit.Survey != nil {
			next, err := toolkit.Survey(t.state(toolkit.Name), s)
			if err != nil {
				return invalid(err)
			}
			t.setState(toolkit.Name, next)
		}
	}
	return nil
}
