// Package olean reads Lean's compiled modules as untrusted data.
//
// Lean maps an .olean file into memory and believes it. [Read] instead checks
// every object that a declaration reaches: its bounds and layout, its literals,
// and the hashes and flags that Lean caches in it. It does not check types.
// For that, [Module.Rewrite] makes a file that is safe to show to a kernel.
package olean

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

const maxFileBytes = 1 << 30

// ErrMalformed is wrapped by the error for a file that Lean would not have written.
var ErrMalformed = errors.New("not a well-formed compiled module")

// A Module is what a compiled file declares. It is not safe for concurrent use.
type Module struct {
	// Compiler identifies the Lean that claims to have written the file.
	Compiler  Compiler
	Imports   []Name
	Constants []*Constant
	// Rewrites names the theorems that the compiler uses to replace a function, as with csimp.
	Rewrites []Name

	*decoder
}

// A Kind is a kind of constant. The order is that of Lean's ConstantInfo.
type Kind uint8

// The kinds of constant.
const (
	Axiom Kind = iota
	Definition
	Theorem
	Opaque
	Quotient
	Inductive
	Constructor
	Recursor
)

// A Constant is one entry of the kernel's environment.
type Constant struct {
	Name      Name
	Kind      Kind
	Universes []Name
	// Value is zero for a kind that has none.
	Type, Value Term
	// Unsafe covers both unsafe and partial definitions: no theorem can mention either.
	Unsafe bool
	// Partial reports that it is a partial definition, which no command of Lean's declares by name.
	Partial bool
	// Family has the inductive types that this one, or this constructor or
	// recursor, was declared with.
	Family []Name
	// Constructors and Parameters belong to an inductive type.
	Constructors []Name
	Parameters   int

	// Span is zero for most of what Lean generates.
	Span Span
	// ImplementedBy and Extern say what runs in place of the value. Extern is a
	// fingerprint of the attribute's arguments.
	ImplementedBy Name
	Extern        string
	// Initializer names the action whose result is stored in place of the value.
	Initializer Name

	object, nameObject ref
}

// A Span is where a declaration stands in its file. Lines count from 1.
type Span struct {
	Start, End Position
	// Name is where the declaration's name stands, after any comment and attributes.
	Name Position
}

// A Position counts columns in characters, from 0.
type Position struct{ Line, Column int }

// Contains reports whether t lies within s.
func (s Span) Contains(t Span) bool { return !t.Start.before(s.Start) && !s.End.before(t.End) }

func (p Position) before(q Position) bool {
	return p.Line < q.Line || p.Line == q.Line && p.Column < q.Column
}

// Open reads the module whose .olean file is name, with the parts that the
// module system keeps beside it.
func Open(root *os.Root, name string) (*Module, error) {
	var parts [][]byte
	for _, suffix := range []string{"", ".server", ".private"} {
		data, err := readFile(root, name+suffix)
		if suffix != "" && errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err != nil {
			return nil, err
		}
		if parts = append(parts, data); !HasParts(parts[0]) {
			break // any others are left from an earlier build
		}
	}
	return Read(parts...)
}

func readFile(root *os.Root, name string) ([]byte, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%w: %s is not a regular file of at most 1 GiB", ErrMalformed, name)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

// HasParts reports whether an .olean file says that it belongs to the module system.
func HasParts(data []byte) (split bool) {
	_ = catch(func() {
		h := newHeap([][]byte{data})
		root := h.object(h.root)
		split = len(root.scalars) > 0 && root.scalars[0] == 1
	})
	return split
}

// Read decodes a module from its .olean file, followed by its .olean.server and
// .olean.private files if it has them. The module keeps the slices.
func Read(parts ...[]byte) (m *Module, err error) {
	err = catch(func() { m = newDecoder(newHeap(parts)).module() })
	return m, err
}

// UsesSorry reports whether sorry occurs in the constant's own type or value.
func (m *Module) UsesSorry(c *Constant) bool {
	return m.terms[c.Type].hasSorry || m.terms[c.Value].hasSorry
}
