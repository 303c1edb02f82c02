//go:build linux && (amd64 || arm64)

package landlock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
)

// Sets of Landlock's rights.
const (
	allRights   = ll.AccessFSResolveUnix<<1 - 1
	readRights  = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	writeRights = allRights &^ (ll.AccessFSMakeChar | ll.AccessFSMakeBlock | ll.AccessFSIoctlDev)
	// fileRights are those that mean something for what is not a directory.
	fileRights = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSResolveUnix
)

// A grant gives rights over a whole tree. Landlock has no way to take any back further down.
type grant struct {
	Path   string
	Rights uint64
}

func grantsFor(spec *sandbox.Spec) ([]grant, error) {
	// Landlock itself closes what is private in other processes' entries.
	grants := []grant{{"/proc", readRights}}
	for _, device := range []string{"null", "zero", "full", "random", "urandom"} {
		grants = append(grants, grant{"/dev/" + device, ll.AccessFSReadFile | ll.AccessFSWriteFile})
	}
	for _, socket := range spec.Sockets {
		grants = append(grants, grant{socket, ll.AccessFSResolveUnix})
	}
	var hidden, unwritable []string
	for _, rule := range spec.Rules {
		if rule.Access == sandbox.Hidden || rule.From != "" {
			hidden = append(hidden, rule.Path)
		}
		if rule.Access != sandbox.Writable {
			unwritable = append(unwritable, rule.Path)
		}
	}
	for _, rule := range spec.Rules {
		switch rule.Access {
		case sandbox.ReadOnly:
			grants = append(grants, readAround(rule.Path, hidden)...)
		case sandbox.Writable:
			if i := slices.IndexFunc(unwritable, below(rule.Path)); i >= 0 {
				return nil, fmt.Errorf("%w with Landlock: move %s out of %s, which commands write, or use bubblewrap", sandbox.ErrCannotHide, unwritable[i], rule.Path)
			}
			grants = append(grants, grant{rule.Path, writeRights})
		case sandbox.Hidden: // by having no grant
		}
	}
	return grants, nil
}

func below(dir string) func(path string) bool {
	return func(path string) bool { return strings.HasPrefix(path, dir+"/") }
}

// readAround grants a tree less its hidden paths, by granting what lies beside
// them. The directories on the way cannot be listed if that would open a hidden one.
func readAround(tree string, hidden []string) (grants []grant) {
	if slices.Contains(hidden, tree) {
		return nil
	}
	if !slices.ContainsFunc(hidden, below(tree)) {
		return []grant{{tree, readRights}}
	}
	if !slices.ContainsFunc(hidden, func(path string) bool { return below(tree)(path) && !isFile(path) }) {
		grants = append(grants, grant{tree, ll.AccessFSReadDir})
	}
	entries, _ := os.ReadDir(tree) // what cannot be listed stays closed
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			grants = append(grants, readAround(filepath.Join(tree, entry.Name()), hidden)...)
		}
	}
	return grants
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// restrictFiles confines the calling thread. It names the rights exactly, since
// a best effort can succeed and enforce nothing.
func restrictFiles(abi int, grants []grant) error {
	attr := ll.RulesetAttr{HandledAccessFS: allRights}
	if abi < abiSockets {
		attr.HandledAccessFS &^= ll.AccessFSResolveUnix
	}
	if abi < abiIoctl {
		attr.HandledAccessFS &^= ll.AccessFSIoctlDev
	}
	if abi >= abiScopes {
		attr.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	ruleset, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	for _, g := range grants {
		if err := allow(ruleset, g.Path, g.Rights&attr.HandledAccessFS); err != nil {
			return fmt.Errorf("%s: %w", g.Path, err)
		}
	}
	return ll.LandlockRestrictSelf(ruleset, 0)
}

func allow(ruleset int, path string, rights uint64) error {
	// The path had no link in it. One that has appeared since could lead anywhere.
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil // out of the command's reach anyway
	} else if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	if rights == 0 {
		return nil
	}
	return ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{ParentFd: fd, AllowedAccess: rights}, 0)
}
