package lean

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/repo"
)

const (
	manifestFile   = "lake-manifest.json"
	maxConfigBytes = 1 << 20
)

// A project is the host's view of the Lake project in a workspace. Commands
// can write there, so every access goes through root.
type project struct {
	ws   *repo.Workspace
	root *os.Root // the workspace's
}

func openProject(ws *repo.Workspace) (*project, error) {
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return nil, err
	}
	return &project{ws: ws, root: root}, nil
}

func (p *project) close() { _ = p.root.Close() }

// path turns a path from the project directory into one from the root.
func (p *project) path(elem ...string) string {
	return path.Join(".", p.ws.Project, path.Join(elem...))
}

func (p *project) has(name string) bool {
	_, err := p.root.Lstat(p.path(name))
	return err == nil
}

// pinnedToolchain returns what the nearest lean-toolchain file names, or "".
func (p *project) pinnedToolchain() string {
	for dir := p.path(); ; dir = path.Dir(dir) {
		name := path.Join(dir, "lean-toolchain")
		if text, err := readText(p.root, name); err == nil && p.ws.Guard.CheckRead(name) == nil {
			return strings.TrimSpace(string(text))
		}
		if dir == "." {
			return ""
		}
	}
}

// A manifest is the part of lake-manifest.json that locks git dependencies.
type manifest struct {
	packagesDir string // from the project directory
	pins        []pin
	entries     []manifestEntry
}

type pin struct {
	name string // of its directory under packagesDir
	rev  string
}

type manifestJSON struct {
	Version     json.RawMessage `json:"version"` // a string, or in old files a number
	Name        string          `json:"name"`
	LakeDir     string          `json:"lakeDir"`
	PackagesDir string          `json:"packagesDir"`
	Packages    []manifestEntry `json:"packages"`
}

// A manifestEntry locks one package, of the type "git" or "path".
type manifestEntry struct {
	Type       string `json:"type"`
	Name       string `json:"name"`
	Scope      string `json:"scope,omitempty"`
	Inherited  bool   `json:"inherited"`
	ConfigFile string `json:"configFile,omitempty"`
	URL        string `json:"url,omitempty"`
	Rev        string `json:"rev,omitempty"`
	SubDir     string `json:"subDir,omitempty"`
	Dir        string `json:"dir,omitempty"`
}

func (e manifestEntry) pin() pin { return pin{name: unquoteName.Replace(e.Name), rev: e.Rev} }

var (
	commitID      = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	directoryName = regexp.MustCompile(`^[^./\x00][^/\x00]*$`)
	unquoteName   = strings.NewReplacer("«", "", "»", "")
)

// readManifest reads the manifest in dir. A missing one locks nothing. What
// would name a path outside dir is left for Lake to judge.
func readManifest(root *os.Root, dir string) (manifest, error) {
	text, err := readText(root, path.Join(dir, manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return manifest{}, nil
	}
	if err != nil {
		return manifest{}, err
	}
	file := manifestJSON{PackagesDir: defaultPackagesDir}
	if err := json.Unmarshal(text, &file); err != nil {
		return manifest{}, fmt.Errorf("%s is not a manifest (%w): `lake update` writes a new one", manifestFile, err)
	}
	if !filepath.IsLocal(file.PackagesDir) {
		return manifest{}, nil
	}
	m := manifest{packagesDir: path.Clean(file.PackagesDir), entries: file.Packages}
	for _, entry := range file.Packages {
		if pin := entry.pin(); entry.Type == "git" && directoryName.MatchString(pin.name) && commitID.MatchString(pin.rev) {
			m.pins = append(m.pins, pin)
		}
	}
	return m, nil
}

// readText reads a small file, however an editor encoded it.
func readText(root *os.Root, name string) ([]byte, error) {
	f, info, err := openRegular(root, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > maxConfigBytes {
		return nil, fmt.Errorf("%s is larger than %d bytes", name, maxConfigBytes)
	}
	return io.ReadAll(transform.NewReader(io.LimitReader(f, maxConfigBytes), unicode.BOMOverride(transform.Nop)))
}
