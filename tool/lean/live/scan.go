package live

import (
	"iter"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var charLiteral = regexp.MustCompile(`^'(\\.[^']{0,5}|[^\\'])'`)

// words yields the names and keywords of Lean source with their byte offsets,
// leaving out comments and literals.
func words(src string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(src); {
			n := literalLength(src[i:])
			if n == 0 {
				if n = wordLength(src[i:]); n > 0 && !yield(i, src[i:i+n]) {
					return
				}
			}
			if n == 0 {
				_, n = utf8.DecodeRuneInString(src[i:])
			}
			i += n
		}
	}
}

// literalLength measures the comment, string or character that s starts with.
func literalLength(s string) int {
	switch {
	case strings.HasPrefix(s, "--"):
		return through(s, 2, "\n")
	case strings.HasPrefix(s, "/-"):
		return commentLength(s)
	case s[0] == '\'':
		return len(charLiteral.FindString(s))
	case s[0] == '"':
		for i := 1; i < len(s); i++ {
			switch s[i] {
			case '\\':
				i++
			case '"':
				return i + 1
			}
		}
		return len(s)
	case s[0] == 'r':
		if rest := strings.TrimLeft(s[1:], "#"); strings.HasPrefix(rest, `"`) {
			quote := len(s) - len(rest)
			return through(s, quote+1, `"`+s[1:quote])
		}
	}
	return 0
}

func commentLength(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/-":
			depth++
			i++
		case "-/":
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		}
	}
	return len(s)
}

func wordLength(s string) int {
	i := 0
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == '«':
			i = through(s, i, "»")
		case r == '_' || unicode.IsLetter(r), i > 0 && (unicode.IsNumber(r) || strings.ContainsRune(".'!?", r)):
			i += size
		default:
			return i
		}
	}
	return i
}

// through returns the offset after the first end at or past from, or len(s).
func through(s string, from int, end string) int {
	if i := strings.Index(s[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(s)
}

// importsOf returns the modules that the header of src names.
func importsOf(src string) (modules []string) {
	importing := false
	for _, word := range words(src) {
		switch {
		case importing && word == "all":
		case importing:
			modules, importing = append(modules, word), false
		case word == "import":
			importing = true
		case word != "module" && word != "prelude" && word != "public" && word != "meta":
			return modules
		}
	}
	return modules
}

var nameComponent = regexp.MustCompile(`«([^»]*)»|([^.«]+)`)

// moduleFile returns the path of a module's source below a source directory.
func moduleFile(module string) string {
	return filepath.Join(components(module)...) + ".lean"
}

// components returns the parts of a name, without their quotes.
func components(name string) (parts []string) {
	for _, m := range nameComponent.FindAllStringSubmatch(name, -1) {
		parts = append(parts, m[1]+m[2])
	}
	return parts
}
