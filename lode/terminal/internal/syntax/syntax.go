// Package syntax has chroma's lexers, and loads them when the first is needed.
//
// Chroma's own package of lexers reads them all as a program starts, which costs
// time and memory in every run that shows no code. So lexers.zip has a copy of
// their definitions, under the licence in LICENSE.chroma.
package syntax

//go:generate go run ./generate

import (
	"archive/zip"
	_ "embed"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

//go:embed lexers.zip
var archive string

var registry = sync.OnceValue(func() *chroma.LexerRegistry {
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		panic(err) // the archive is part of the program
	}
	lexers := chroma.NewLexerRegistry()
	for _, file := range files.File {
		lexers.Register(chroma.MustNewXMLLexer(files, file.Name))
	}
	return lexers
})

// Lexer returns that of a language, by its name or its files' extension. It is nil if there is none.
func Lexer(language string) chroma.Lexer { return registry().Get(language) }
