package decode

import (
	"fmt"
	"strconv"
	"strings"
)

const maxFaults = 100

// Faults collects what is wrong with a document. The zero value is ready for use.
type Faults struct {
	List []Fault
}

// A Fault is one broken rule. An empty Key stands for the whole document.
type Fault struct{ Key, Reason string }

// Add records a fault, unless it follows from one at the same key or above it.
// Only the first hundred are kept.
func (f *Faults) Add(key, format string, args ...any) {
	if len(f.List) == maxFaults {
		return
	}
	for _, known := range f.List {
		rest, below := strings.CutPrefix(key, known.Key)
		if below && (known.Key == "" || rest == "" || rest[0] == '.' || rest[0] == '[') {
			return
		}
	}
	f.List = append(f.List, Fault{key, fmt.Sprintf(format, args...)})
}

// Member returns the key of an object's member.
func Member(key, name string) string {
	quoted := fmt.Sprintf("%.128q", name)
	switch {
	case name == "" || quoted != `"`+name+`"` || strings.ContainsAny(name, ".[ "):
		return key + "[" + quoted + "]"
	case key == "":
		return name
	default:
		return key + "." + name
	}
}

// Item returns the key of an array's item.
func Item(key string, i int) string { return key + "[" + strconv.Itoa(i) + "]" }
