// Package segment is the file format of the search index.
//
// A segment holds the declarations of some modules, and never changes. It is
// used where it is mapped, and a search decodes only what it needs. Only the host
// writes segments, so a file that has the right checksum is believed.
package segment

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// Format must change with the layout, and with what goes into it.
const Format = "lodeix01"

// A file is Format, the end of each section as 64 bits, the sections, and a checksum. A
// list takes two sections: the ends of its items, as 32 bits each, and their bytes.
const (
	nameList    = 2 * iota // each ends in a newline
	detailList             // the rest of each declaration
	symbolList             // the names in terms
	keyList                // sorted
	postingList            // for each key its declarations, as differences
	moduleList             // JSON
	listsEnd
)

const (
	lowerNames = listsEnd + iota // the bytes of nameList, in lower case
	byName                       // declarations in the order of their names
	facts                        // a Facts for each
	stamps                       // a Stamp for each module
	notable                      // the modules that have syntax or are not built
	sections
)

const (
	headerBytes = len(Format) + 8*sections
	factsBytes  = 24
)

var le = binary.LittleEndian

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// A Stamp identifies the files from which a module was read, as they were.
type Stamp [16]byte

// A Module is what is known of one source file, besides its declarations.
type Module struct {
	Name    string
	Package string
	Path    string // of the source; absolute
	// Unbuilt says why the module was read from its source, if it was.
	Unbuilt string   `json:",omitempty"`
	Imports []string `json:",omitempty"`
	// PrivateImports are those of Imports that the module system does not pass on.
	PrivateImports []string `json:",omitempty"`
	// IsModule reports that the file takes part in the module system.
	IsModule  bool              `json:",omitempty"`
	Notations []term.Notation   `json:",omitempty"`
	Aliases   map[string]string `json:",omitempty"`
}

// A Decl is a declaration.
type Decl struct {
	Name       string
	Kind       string // such as "theorem"
	Private    bool
	Deprecated bool
	// Line is that of the name, and First and Last those of the whole. They count from 1; zero is unknown.
	Line, First, Last int
	// Doc is the docstring. A segment finds it by any word, and keeps its first paragraph.
	Doc string
	// Written is the signature as the source has it, if the module is not built.
	Written   string
	Signature term.Signature
	Type      *term.Term
}

// Facts are what a search must know of every candidate.
type Facts struct {
	Keys   [2]term.Sketch // zero unless it is a lemma
	Module int
	Rank   float32 // how likely it is to be wanted, whatever the query
}

// A Posting is a kind of key by which declarations are listed.
type Posting byte

// The kinds of key.
const (
	mention     Posting = 'c'
	DocWord     Posting = 'd' // a stem in the docstring
	SummaryWord Posting = 's' // a stem in its first sentence
)

// mentionKey sorts constants by their last components. One that is not resolved has no more.
func mentionKey(t *term.Term) string {
	key := string(mention) + term.Last(t.Name) + "\x00"
	if t.Kind == term.Const {
		key += t.Name
	}
	return key
}
