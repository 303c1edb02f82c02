package gocache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

const (
	maxModules    = 16
	maxSources    = 50_000
	maxManifest   = 8 << 20
	maxSourceHead = 64 << 10 // imports come first
)

// A project is the Go files of a commit.
type project struct {
	// key names the project's entries. It leaves out the sources, which are not
	// worth reading for each session: a new import waits for the next day's entry.
	key       string
	mirror    *repo.Mirror
	manifests []repo.File
	sources   []repo.File
	vendored  bool
}

// An outline is all that the step is told of a project.
type outline struct {
	manifests map[string][]byte   // by path
	imports   map[string][]string // by the directory of their module
	hasTests  bool
}

// toolchainID tells apart the settings whose builds differ. An entry for the
// wrong ones would do no harm, and no good.
func toolchainID(program string, box sandbox.Info) string {
	id := fmt.Sprintln(program, box.Network || box.Proxy)
	if info, err := os.Stat(program); err == nil {
		id += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
	}
	return id
}

// readProject lists the base commit of checkout, which may be nil.
func readProject(ctx context.Context, checkout *repo.Checkout, toolchain string) (*project, error) {
	p, key := new(project), sha256.New()
	fmt.Fprint(key, toolchain)
	if checkout != nil {
		p.mirror = checkout.Mirror()
		files, err := p.mirror.Files(ctx, checkout.State().LocalBase)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			p.add(f)
		}
	}
	for _, f := range p.manifests {
		fmt.Fprintf(key, "%q %q %s\n", p.mirror.Source().URL, f.Name, f.ID)
	}
	p.key = fmt.Sprintf("%.16x", key.Sum(nil))
	return p, nil
}

func (p *project) add(f repo.File) {
	if !f.IsRegular() || slices.ContainsFunc(strings.Split(f.Name, "/"), isIgnored) {
		return
	}
	switch name := path.Base(f.Name); {
	case slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, name):
		p.manifests = append(p.manifests, f)
	case path.Ext(name) == ".go" && len(p.sources) < maxSources:
		p.sources = append(p.sources, f)
	case strings.HasSuffix("/"+f.Name, "/vendor/modules.txt"):
		p.vendored = true
	}
}

// isIgnored reports whether the go command passes over a file or directory of this name.
func isIgnored(name string) bool {
	return name == "testdata" || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
}

func (p *project) outline(ctx context.Context) (outline, error) {
	o := outline{manifests: map[string][]byte{}, imports: map[string][]string{}}
	err := p.read(ctx, p.manifests, maxManifest, func(name string, content []byte) {
		o.manifests[name] = content
		if path.Base(name) == "go.mod" && (len(o.imports) < maxModules || name == "go.mod") {
			o.imports[path.Dir(name)] = nil
		}
	})
	if err != nil {
		return o, err
	} else if len(o.imports) == 0 {
		return standardOutline(), nil
	}
	err = p.read(ctx, p.sources, maxSourceHead, func(name string, content []byte) {
		dir := path.Dir(name)
		for dir != "." && o.manifests[path.Join(dir, "go.mod")] == nil {
			dir = path.Dir(dir)
		}
		if known, ok := o.imports[dir]; ok {
			o.imports[dir] = append(known, importsOf(name, content)...)
			o.hasTests = o.hasTests || strings.HasSuffix(name, "_test.go")
		}
	})
	return o, err
}

// standardOutline stands in for a project of which nothing is known.
func standardOutline() outline {
	return outline{
		manifests: map[string][]byte{"go.mod": []byte("module project\n")},
		imports:   map[string][]string{".": {"encoding/json", "log/slog", "net/http/httptest", "os/exec", "regexp", "text/template"}},
		hasTests:  true,
	}
}

// read passes the first limit bytes of each file to use.
func (p *project) read(ctx context.Context, files []repo.File, limit int64, use func(name string, content []byte)) error {
	if len(files) == 0 {
		return nil
	}
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.ID
	}
	return p.mirror.ReadBlobs(ctx, ids, func(i int, blob io.Reader) error {
		content, err := io.ReadAll(io.LimitReader(blob, limit))
		use(files[i].Name, content)
		return err
	})
}

// importsOf returns the packages that a source file imports on this platform,
// less those that only its own module may import.
func importsOf(name string, content []byte) (paths []string) {
	platform := build.Default
	platform.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	if built, _ := platform.MatchFile(path.Split(name)); !built {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, content, parser.ImportsOnly)
	if err != nil {
		return nil
	}
	for _, spec := range file.Imports {
		imported, err := strconv.Unquote(spec.Path.Value)
		if err == nil && imported != "C" && !build.IsLocalImport(imported) && !slices.Contains(strings.Split(imported, "/"), "internal") {
			paths = append(paths, imported)
		}
	}
	return paths
}
