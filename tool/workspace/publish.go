package workspace

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

type publishArgs struct {
	Message string `json:"message" validate:"required,max=10000" jsonschema_description:"Commit message: a short subject, then a blank line and the reason."`
}

func (a publishArgs) Validate() error {
	if strings.TrimSpace(a.Message) == "" {
		return errors.New("message must not be blank")
	}
	return nil
}

// Publish returns the tool "publish", which sends the checkout's unpublished
// changes to its branch as one commit; see [repo.Checkout.Publish].
func Publish(checkout *repo.Checkout) tool.Tool {
	return PublishThen(checkout, nil)
}

// PublishThen is [Publish] with a further step, which is given what landed and
// returns the last words of the result. They should say how it was checked.
func PublishThen(checkout *repo.Checkout, then func(repo.Publication) string) tool.Tool {
	const description = "Publish all changes in the project directory to the branch, as one commit. " +
		"If the branch has moved they are merged with it; after a conflict, fix the files named and publish again."
	var unusable error
	if checkout == nil {
		unusable = errors.New("its checkout is nil, as that of a session with no Source is")
	}
	return tool.New("publish", description, func(ctx context.Context, in publishArgs) (string, error) {
		published, err := checkout.Publish(repo.WithProgress(ctx, tool.Output(ctx)), in.Message)
		if conflict, ok := errors.AsType[*repo.ConflictError](err); ok {
			err = fromProject(checkout.Workspace(), conflict)
		}
		if err != nil {
			return "", fmt.Errorf("publish failed: %w", err)
		}
		if then == nil {
			return describe(published, "The result has not been built: check it again. "+readAgain), nil
		}
		return strings.TrimSpace(describe(published, readAgain) + "\n" + then(published)), nil
	}).With(tool.Publishes).Broken(unusable)
}

// Commit returns the tool "publish" of a session that works in place, which makes one
// local commit; see [repo.Committer.Publish]. Then is as for [PublishThen], and may be nil.
func Commit(committer *repo.Committer, then func(repo.Publication) string) tool.Tool {
	const description = "Commit your changes in the user's repository, as one local commit. Use it only when the user asks for a commit. " +
		"Their own uncommitted work stays out of it, and nothing is pushed."
	var unusable error
	if committer == nil {
		unusable = errors.New("its committer is nil, as that of a session outside a working tree is")
	}
	return tool.New("publish", description, func(ctx context.Context, in publishArgs) (string, error) {
		published, err := committer.Publish(ctx, in.Message)
		if err != nil {
			return "", fmt.Errorf("publish failed: %w", err)
		} else if then == nil {
			return describe(published, ""), nil
		}
		return strings.TrimSpace(describe(published, "") + "\n" + then(published)), nil
	}).With(tool.Publishes | tool.ReportsWrites).Broken(unusable)
}

// fromProject names the conflict's files as the model must pass them to read and edit.
func fromProject(ws *repo.Workspace, conflict *repo.ConflictError) error {
	shown := *conflict
	shown.Files = nil
	for _, name := range conflict.Files {
		shown.Files = append(shown.Files, show(ws, name))
	}
	return &shown
}

const readAgain = "Read a file again before you edit it."

func describe(p repo.Publication, ifMerged string) string {
	kinds := make(map[repo.ChangeKind]int)
	for _, change := range p.Changes {
		kinds[change.Kind]++
	}
	text := fmt.Sprintf("Published %s on %s (%d file(s): %d added, %d modified, %d deleted).",
		p.Commit, p.Branch, len(p.Changes), kinds[repo.Added], kinds[repo.Modified], kinds[repo.Deleted])
	if p.Merged {
		text += "\nThe branch had moved, so your changes were merged with its new commits. " + ifMerged
	}
	if p.Note != "" {
		text += "\n" + p.Note
	}
	return text
}
