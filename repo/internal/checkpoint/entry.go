package checkpoint

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An objectID names a git object.
type objectID [sha1.Size]byte

func (id objectID) String() string { return hex.EncodeToString(id[:]) }

func parseID(text string) (id objectID, ok bool) {
	if len(text) != hex.EncodedLen(len(id)) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(text))
	return id, err == nil
}

// A mode is git's. Zero means that there is nothing.
type mode uint32

const (
	modeDir        mode = 0o040000
	modeFile       mode = 0o100644
	modeExecutable mode = 0o100755
	modeSymlink    mode = 0o120000
	modeGitlink    mode = 0o160000
)

// A version is what a tree has under one name.
type version struct {
	mode mode
	id   objectID
}

func (v version) exists() bool { return v.mode != 0 }
func (v version) isBlob() bool { return v.exists() && v.mode != modeDir && v.mode != modeGitlink }

// An entry is a name that the base commit has, or the latest checkpoint, or both.
type entry struct {
	name      string
	base, now version
	children  []entry // by name, if either version is a directory
	reading
}

// A reading says when a file is sure to be still as its entry has it.
type reading struct {
	status status // zero if it must be read again
	// attributes are those that were applied, if the file is convertible.
	attributes fingerprint
	// convertible means that the file has something that attributes can make git change.
	convertible bool
	// provisional means that a command was running. One that has the file mapped,
	// or is within a write, can go on changing it with no new timestamp.
	provisional bool
}

func byName(a, b entry) int { return strings.Compare(a.name, b.name) }

func (e *entry) find(name string) (int, bool) {
	low, high := 0, len(e.children) // by hand, as the library's search would copy each entry
	for low < high {
		if middle := (low + high) / 2; e.children[middle].name < name {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(e.children) && e.children[low].name == name
}

// isFixed reports whether e stays as the base has it, whatever the working
// tree has: a submodule, or git's or Lake's files.
func (e *entry) isFixed() bool {
	return e.base.mode == modeGitlink || e.name[0] == '.' && (strings.EqualFold(e.name, ".git") || strings.EqualFold(e.name, ".lake"))
}

// reset makes e, and all below it, as the base has it.
func (e *entry) reset() {
	e.now, e.reading = e.base, reading{}
	for i := range e.children {
		e.children[i].reset()
	}
	e.dropAbsent()
}

// dropAbsent forgets the children that neither version has.
func (e *entry) dropAbsent() {
	e.children = slices.DeleteFunc(e.children, func(c entry) bool { return !c.base.exists() && !c.now.exists() })
}

// A Change is a file that differs from the base.
type Change struct {
	Path           string
	Added, Deleted bool
}

func (e *entry) changes() []Change {
	changes := e.appendChanges(nil, "", false)
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

func (e *entry) appendChanges(changes []Change, dir string, replaced bool) []Change {
	for i := range e.children {
		c := &e.children[i]
		if c.now == c.base && !replaced || c.isFixed() {
			continue
		}
		before, after := c.base.isBlob(), c.now.isBlob() && !replaced
		if before || after {
			changes = append(changes, Change{Path: dir + c.name, Added: !before, Deleted: !after})
		}
		changes = c.appendChanges(changes, dir+c.name+"/", replaced || c.now.mode != modeDir)
	}
	return changes
}

// encodeTree returns git's tree object for the children as they are now.
func (e *entry) encodeTree() []byte {
	present, size := make([]*entry, 0, len(e.children)), 0
	for i := range e.children {
		if c := &e.children[i]; c.now.exists() {
			present, size = append(present, c), size+len("100644 \x00")+len(c.name)+len(c.now.id)
		}
	}
	slices.SortFunc(present, func(a, b *entry) int {
		n := min(len(a.name), len(b.name))
		return cmp.Or(strings.Compare(a.name[:n], b.name[:n]), cmp.Compare(a.sortByte(n), b.sortByte(n)))
	})
	tree := make([]byte, 0, size)
	for _, c := range present {
		tree = append(strconv.AppendUint(tree, uint64(c.now.mode), 8), ' ')
		tree = append(append(append(tree, c.name...), 0), c.now.id[:]...)
	}
	return tree
}

// sortByte returns a byte of the name by which git sorts: a directory's ends in a slash.
func (e *entry) sortByte(i int) byte {
	if i < len(e.name) {
		return e.name[i]
	} else if e.now.mode == modeDir {
		return '/'
	}
	return 0
}

// decodeTree returns what a tree object has.
func decodeTree(tree []byte) (versions []version, err error) {
	for len(tree) > 0 {
		about, rest, _ := bytes.Cut(tree, []byte{0})
		octal, _, _ := bytes.Cut(about, []byte(" "))
		m, err := strconv.ParseUint(string(octal), 8, 32)
		if err != nil || len(rest) < sha1.Size {
			return nil, errors.New("a tree is malformed")
		}
		versions, tree = append(versions, version{mode(m), objectID(rest)}), rest[sha1.Size:]
	}
	return versions, nil
}

// parseListing returns the entries of the output of git ls-tree -r -t -z that
// are in dir, and the rest of it.
func parseListing(listing, dir string) (entries []entry, rest string, err error) {
	for listing != "" {
		record, after, _ := strings.Cut(listing, "\x00")
		about, path, _ := strings.Cut(record, "\t")
		name, inside := strings.CutPrefix(path, dir)
		if !inside {
			break
		}
		octal, _, _ := strings.Cut(about, " ")
		m, err := strconv.ParseUint(octal, 8, 32)
		id, ok := parseID(about[strings.LastIndexByte(about, ' ')+1:])
		if err != nil || !ok {
			return nil, "", fmt.Errorf("git ls-tree printed %q", record)
		} else if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			return nil, "", fmt.Errorf("the commit has the path %q, which cannot be checked out", path)
		}
		e := entry{name: strings.Clone(name), base: version{mode(m), id}}
		if e.now, listing = e.base, after; e.base.mode == modeDir {
			if e.children, listing, err = parseListing(listing, path+"/"); err != nil {
				return nil, "", err
			}
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, byName)
	return slices.Clone(entries), listing, nil // with no room to spare
}
