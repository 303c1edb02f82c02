package repo

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Errors to test for with [errors.Is]. They arrive wrapped in a line that names the fix.
var (
	ErrNotRepository    = errors.New("not a git repository")
	ErrEmptyRepository  = errors.New("the repository has no commits")
	ErrNoWorkingTree    = errors.New("a git directory has no files to work on")
	ErrNoBranch         = errors.New("no such branch")
	ErrAccessDenied     = errors.New("access denied")
	ErrNothingToPublish = errors.New("nothing to publish")
	ErrFiltered         = errors.New("git would not store these changes as they are")
	ErrCheckpointGone   = errors.New("the files of that moment are no longer kept")
	ErrTooLarge         = errors.New("too much to read")
	ErrKeepsChanging    = errors.New("its files keep changing")
	ErrUnexpectedTree   = errors.New("files have changed since the user was asked")
	ErrUnconfirmed      = errors.New("the commit was not confirmed")
)

// A ConflictError reports that somebody else changed the same files. Nothing
// was published; the working tree holds both sides' work.
type ConflictError struct {
	// Files are the files to resolve, from the repository's root.
	Files []string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the branch moved, and its new commits conflict with your changes in %s. "+
		"The working tree now has both: settle the parts between <<<<<<< and >>>>>>>, remove those markers and publish again. "+
		"A file without markers (binary, or deleted or moved by one side) will be published as you leave it; `git show HEAD:path` gives the branch's version",
		list(e.Files))
}

// list joins paths for a one-line message.
func list(paths []string) string {
	const most = 50
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		if !isText(path) {
			path = strconv.Quote(path)
		}
		names = append(names, path)
	}
	if len(paths) > most {
		names = append(names, fmt.Sprintf("and %d more", len(paths)-most))
	}
	return strings.Join(names, ", ")
}
