// Package briefing words what a model is told of the place where it works.
package briefing

import (
	"fmt"
	"path"
	"time"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/repo"
)

// Workplace returns the repository's own instructions, the date, and where ws is.
// For a checkout, source is what it is of and head the commit that it is at.
func Workplace(ws *repo.Workspace, source repo.Source, head string) []loop.Part {
	where := fmt.Sprintf("You work directly in %s/, where relative paths start.", ws.ProjectDir())
	if ws.Guard != nil {
		where += " The files are the user's own: keep their uncommitted work. You can read .git and .lode but not write them, " +
			"so git's status, diff and log work, and its add, commit, checkout and stash do not. Files with secrets, such as .env, are closed to you unless the user has allowed them. " +
			"Ignored and untracked files may be the user's only copies: remove none that you did not make unless asked to, and never run git clean. " +
			"Very large files of theirs cannot be removed or moved, and fail as busy."
	}
	if source != (repo.Source{}) {
		where = fmt.Sprintf("You work in a private checkout of %s, on the branch %s, at commit %s. "+
			"The project directory, where relative paths start, is %s/.", source.URL, source.Branch, head, path.Clean(ws.Project))
	}
	return append(repositoryInstructions(ws),
		loop.Part{Name: "date", Text: fmt.Sprintf("Today is %s.", time.Now().UTC().Format(time.DateOnly))},
		loop.Part{Name: "where you work", Text: where})
}

// repositoryInstructions returns those of each directory from the root down to the project's.
func repositoryInstructions(ws *repo.Workspace) (parts []loop.Part) {
	for _, dir := range downTo(ws.Project) {
		if part := instructions(ws, dir); part.Text != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
