package live

// A Declaration is one that a text spells out, as far as its layout tells. The
// numbers are byte offsets.
type Declaration struct {
	// Name is the full name. It is empty for an example, or an instance without one.
	Name string
	// Kind is its keyword, such as "theorem".
	Kind string
	// Start and End take in its documentation and modifiers. Keyword is where Kind
	// is, and Body where its signature ends, or zero.
	Start, Keyword, Body, End int
	// Sorries has the start of each sorry or admit.
	Sorries []int
}

// Declarations lists the declarations of Lean source whose lines end in "\n".
// It runs nothing.
func Declarations(source string) (all []Declaration) {
	t := text(source)
	for _, d := range t.declarations() {
		all = append(all, Declaration{
			Name: d.name, Kind: t.nameAt(d.keyword), Start: d.start, Keyword: d.keyword, Body: d.body, End: d.end, Sorries: d.sorries,
		})
	}
	return all
}

// CommandAround returns where the command that holds a byte of Lean source starts,
// with any "open … in" before it, and where the next does.
func CommandAround(source string, offset int) (start, end int) {
	return text(source).commandAround(offset)
}

// Imports returns the modules that the header of Lean source names, as paths below a source directory.
func Imports(source string) (files []string) {
	for _, module := range importsOf(source) {
		files = append(files, moduleFile(module))
	}
	return files
}

// PositionOf returns the position of a byte of Lean source whose lines end in "\n".
func PositionOf(source string, offset int) Position { return text(source).position(offset) }

// OffsetOf is the inverse of [PositionOf].
func OffsetOf(source string, pos Position) (int, error) { return text(source).offset(pos) }
