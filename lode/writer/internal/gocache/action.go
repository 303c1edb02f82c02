package gocache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An id names an action or an output in Go's build cache.
type id = [sha256.Size]byte

// An action is a piece of the go command's work, such as compiling or vetting a package.
//
// Its ID is a hash of its input, which for a dependency has the package's directory. Each
// session has a module cache of its own, so that go get works, and Landlock cannot give
// them all one path. So the input is kept, to work out the ID that a session will look for.
// The output differs only in the paths of its sources, which sessions can read.
// If Go changes any of this, sessions find nothing, and compile for themselves.
type action struct {
	ID     id
	Input  []byte // nil if it is not known
	Parent id     // an action whose ID is in Input, or zero

	Output id // zero if the cache has none
	Size   int64
}

// relocate returns the ID that each action has for a go command whose HOME is to, and not from.
func relocate(actions []action, from, to string) map[id]id {
	moved := make(map[id]id, len(actions))
	for _, a := range actions {
		if a.Input == nil {
			moved[a.ID] = a.ID
			continue
		}
		input := strings.ReplaceAll(string(a.Input), from+"/", to+"/")
		if parent, ok := moved[a.Parent]; ok && parent != a.Parent {
			input = strings.ReplaceAll(input, string(a.Parent[:]), string(parent[:]))
			input = strings.ReplaceAll(input, fmt.Sprintf("%q", a.Parent), fmt.Sprintf("%q", parent))
		}
		moved[a.ID] = sha256.Sum256([]byte(input))
	}
	return moved
}

// A trace collects actions, parents first, from what GODEBUG=gocachehash=1 prints: see go help cache.
type trace struct {
	actions []action

	partial []byte             // of a line
	open    map[string]*action // by the name of their hash
	seen    map[id]bool
	salt    string // with which every input starts
}

var (
	hashLine   = regexp.MustCompile(`^HASH\[([^]]*)\](?:: (.*))?$`)
	subkeyLine = regexp.MustCompile(`^HASH subkey (\w+) (".*") = \w+$`)
)

func (t *trace) Write(p []byte) (int, error) {
	if t.open == nil {
		t.open, t.seen = map[string]*action{}, map[id]bool{}
	}
	t.partial = append(t.partial, p...)
	for {
		line, rest, whole := bytes.Cut(t.partial, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		t.addLine(string(line))
		t.partial = rest
	}
}

func (t *trace) addLine(line string) {
	if m := subkeyLine.FindStringSubmatch(line); m != nil {
		parent, _ := parseID(m[1])
		description, _ := strconv.Unquote(m[2])
		t.addInput("subkey:"+string(parent[:])+description, parent)
		return
	}
	m := hashLine.FindStringSubmatch(line)
	if m == nil {
		return
	}
	name, value := m[1], m[2]
	if value == "" || t.open[name] == nil {
		t.open[name] = new(action)
	}
	a := t.open[name]
	if written, err := strconv.Unquote(value); err == nil {
		t.extend(a, written)
	} else if sum, ok := parseID(value); ok {
		if a.ID = sum; sha256.Sum256(a.Input) != sum { // hashes of one name were made at once
			a.Input = nil
		}
		t.add(*a)
		delete(t.open, name)
	}
}

func (t *trace) extend(a *action, written string) {
	if t.salt == "" {
		t.salt = written
	}
	a.Input = append(a.Input, written...)
	if quoted, ok := strings.CutPrefix(written, "pkg "); ok { // vet names the package's build
		parent, _ := strconv.Unquote(strings.TrimSpace(quoted))
		copy(a.Parent[:], parent)
	} else if strings.HasPrefix(written, "module index ") { // all have one name, but this is their whole input
		t.addInput(t.salt+written, id{})
	}
}

func (t *trace) addInput(input string, parent id) {
	t.add(action{ID: sha256.Sum256([]byte(input)), Input: []byte(input), Parent: parent})
}

func (t *trace) add(a action) {
	if !t.seen[a.ID] {
		t.seen[a.ID], t.actions = true, append(t.actions, a)
	}
}

func parseID(text string) (_ id, ok bool) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != sha256.Size {
		return id{}, false
	}
	return id(raw), true
}
