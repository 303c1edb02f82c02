// Command generate writes lexers.zip and LICENSE.chroma, from the version of chroma in go.mod.
package main

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	out, err := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/alecthomas/chroma/v2").Output()
	if err != nil {
		return err
	}
	module := strings.TrimSpace(string(out))
	licence, err := os.ReadFile(filepath.Join(module, "COPYING"))
	if err != nil {
		return err
	}
	files, err := definitions(os.DirFS(filepath.Join(module, "lexers", "embedded")))
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := w.Create(name + ".xml")
		if err != nil {
			return err
		}
		if _, err := file.Write(files[name]); err != nil {
			return err
		}
	}
	return errors.Join(w.Close(), os.WriteFile("lexers.zip", archive.Bytes(), 0o644), os.WriteFile("LICENSE.chroma", licence, 0o644))
}

// definitions returns the XML of each lexer by name: chroma's files, and those that it has only in Go.
func definitions(embedded fs.FS) (map[string][]byte, error) {
	paths, err := fs.Glob(embedded, "*.xml")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, path := range paths {
		name := fileName(chroma.MustNewXMLLexer(embedded, path))
		if files[name], err = fs.ReadFile(embedded, path); err != nil {
			return nil, err
		}
	}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		if name := fileName(lexer); files[name] != nil {
			continue
		} else if text, err := marshal(lexer); err != nil {
			log.Printf("%s is left out: %v", name, err)
		} else {
			files[name] = text
		}
	}
	return files, nil
}

func fileName(lexer chroma.Lexer) string {
	return strings.ReplaceAll(lexer.Config().Name, "/", "-")
}

// marshal fails for a lexer that needs code of its own.
func marshal(lexer chroma.Lexer) ([]byte, error) {
	if inner := reflect.ValueOf(lexer).Elem().FieldByName("Lexer"); inner.IsValid() { // Markdown's is wrapped, for front matter
		lexer, _ = reflect.TypeAssert[chroma.Lexer](inner)
	}
	plain, ok := lexer.(*chroma.RegexLexer)
	if !ok {
		return nil, chroma.ErrNotSerialisable
	}
	rules := plain.MustRules().Clone()
	if lexer == lexers.Go { // its rule for raw strings has code, to look for templates in them
		for i, rule := range rules["root"] {
			if _, err := xml.Marshal(rule); err != nil {
				rules["root"][i].Type = chroma.LiteralString
			}
		}
	}
	return chroma.Marshal(chroma.MustNewLexer(plain.Config(), func() chroma.Rules { return rules }))
}
