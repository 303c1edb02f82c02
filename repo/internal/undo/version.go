package undo

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// A version is what a path holds at one moment. The zero version is nothing.
type version struct {
	Mode uint32 // the type and permissions, as stat gives them
	// ID is the blob of a file or link. If that is not kept, it stands for its status.
	ID   checkpoint.ID
	Omit omission
}

const permissions = 0o7777

func (v version) exists() bool { return v.Mode != 0 }
func (v version) kind() uint32 { return v.Mode & unix.S_IFMT }
func (v version) isDir() bool  { return v.kind() == unix.S_IFDIR }

// hasBlob reports whether v is a file or link whose content is kept.
func (v version) hasBlob() bool { return v.exists() && !v.isDir() && v.Omit == kept }

// isClosed reports whether v is a directory that was not looked into.
func (v version) isClosed() bool { return v.isDir() && v.Omit != kept }

// An omission says why there is no copy of something. The values are stored.
type omission uint8

const (
	kept omission = iota
	tooLarge
	tooLargeIgnored
	noRoom
	secret
	unreadable
	buildOutput
	repository
	tooMany
	moved
	mixed // what the session left, which someone else changed before a copy was made
)

func (o omission) String() string {
	return [...]string{
		tooLarge:        fmt.Sprintf("a file of over %d MiB", maxFile>>20),
		tooLargeIgnored: fmt.Sprintf("an ignored file of over %d MiB", maxIgnoredFile>>20),
		noRoom:          "there was no room for a copy",
		secret:          "it may hold secrets",
		unreadable:      "it could not be read",
		buildOutput:     "build output or dependencies",
		repository:      "a repository's own data",
		tooMany:         fmt.Sprintf("an ignored directory of over %d entries", maxIgnoredEntries),
		moved:           "it was moved here from a place of which there is no copy",
		mixed:           "it was changed by someone else too, while a command that changed it ran",
	}[o]
}

// A file is an entry of the index: a file, link or directory as it was last seen.
type file struct {
	Version version
	Status  checkpoint.Status
	// Recent means that its next change could leave its status as it is.
	Recent  bool
	Ignored bool
	// Borrowed means that [Config.Fetch] has its blob.
	Borrowed bool
}

// A change is a difference at one path.
type change struct {
	Path          string
	Before, After version
	Ignored       bool
}

// chains has the changes to each path, oldest first. There are several only if
// someone else changed the path in between.
type chains map[string][]change

func (all chains) add(changes ...change) chains {
	if all == nil {
		all = chains{}
	}
	for _, c := range changes {
		chain := all[c.Path]
		if last := len(chain) - 1; last >= 0 && chain[last].After == c.Before {
			c.Before, chain = chain[last].Before, chain[:last]
		}
		if c.Before != c.After {
			chain = append(chain, c)
		}
		if all[c.Path] = chain; len(chain) == 0 {
			delete(all, c.Path)
		}
	}
	return all
}

func (all chains) addBlobs(to map[checkpoint.ID]bool) {
	for _, chain := range all {
		for _, c := range chain {
			to[c.Before.ID], to[c.After.ID] = true, true
		}
	}
}
