// Typecheck reports what would not compile for GOOS and GOARCH, tests included,
// in the module of the working directory. It compiles nothing, so it takes
// seconds where go vet takes minutes for a platform that is not in its cache.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir string
	DepOnly         bool
	GoFiles         []string
	ImportMap       map[string]string
}

var (
	positions = token.NewFileSet()
	checked   = map[string]*types.Package{"unsafe": types.Unsafe}
)

func main() {
	log.SetFlags(0)
	list := exec.Command("go", "list", "-deps", "-test", "-json=ImportPath,Dir,DepOnly,GoFiles,ImportMap", "./...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		log.Fatalf("go list: %v", err)
	}
	// A package is listed after those that it imports.
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		var p listed
		if err := packages.Decode(&p); err != nil {
			log.Fatalf("go list: %v", err)
		}
		if checked[p.ImportPath] != nil || strings.HasSuffix(p.ImportPath, ".test") {
			continue
		}
		if checked[p.ImportPath], err = p.check(); err != nil {
			log.Fatal(err)
		}
	}
}

func (p listed) check() (*types.Package, error) {
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	var faults []error
	config := types.Config{
		Importer:         p,
		IgnoreFuncBodies: p.DepOnly,
		Error:            func(err error) { faults = append(faults, err) },
	}
	path, _, _ := strings.Cut(p.ImportPath, " ") // a test's copy is "path [other.test]"
	pkg, _ := config.Check(path, positions, files, nil)
	return pkg, errors.Join(faults...)
}

func (p listed) Import(path string) (*types.Package, error) {
	if mapped, ok := p.ImportMap[path]; ok {
		path = mapped
	}
	if checked[path] == nil {
		return nil, fmt.Errorf("go list did not list %s", path)
	}
	return checked[path], nil
}
