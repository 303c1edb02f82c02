package git

import (
	"slices"
	"syscall"
)

// childless are subcommands that start no other process in a repository that has
// no hooks, no drivers and no remote to fetch missing objects from.
var childless = []string{
	"cat-file", "commit-tree", "diff-tree", "for-each-ref", "index-pack", "ls-tree", "merge-base", "merge-tree",
	"pack-objects", "read-tree", "rev-list", "rev-parse", "unpack-objects", "update-index", "update-ref", "write-tree",
}

// diesWithHost arranges that, if the kernel can do it with no supervisor. The
// signal comes when the thread that started the process ends.
func (c Command) diesWithHost(attr *syscall.SysProcAttr) bool {
	if !c.Private || !slices.Contains(childless, c.Args[0]) {
		return false
	}
	attr.Pdeathsig = syscall.SIGTERM
	return true
}
