package lean

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

const defaultPackagesDir = ".lake/packages"

// A preparation is all that goes into fetching and building a set of locked
// packages, and so is the key of the result. The set is one unit, because each
// package's code can write to the others, as Mathlib's cache tool must. A
// manifest that adds a package, or gives one another URL, gets an entry of its own.
type preparation struct {
	Packages  []manifestEntry // in the manifest's order, with paths below defaultPackagesDir
	Provided  []string        // the packages that come from the operator, by directory
	Toolchain string          // as pinned
	Lake      string          // which program, since only elan heeds the pin
	Platform  string
}

// newPreparation covers these pins of m, and the packages that lie inside them.
func (p *project) newPreparation(m manifest, pins []pin, provided []string) (preparation, error) {
	lake, err := p.ws.Box.LookPath("lake")
	if err == nil {
		lake, err = filepath.EvalSymlinks(lake)
	}
	if err != nil {
		return preparation{}, err
	}
	info, err := os.Stat(lake)
	if err != nil {
		return preparation{}, err
	}
	prep := preparation{
		Provided: provided, Toolchain: p.pinnedToolchain(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Lake: fmt.Sprint(lake, " ", info.Size(), " ", info.ModTime().Unix()),
	}
	hasLocal := false
	for _, entry := range m.entries {
		inner, fetched := strings.CutPrefix(path.Clean(entry.Dir), m.packagesDir+"/")
		outer, _, _ := strings.Cut(inner, "/")
		switch {
		case entry.Type == "git" && slices.Contains(pins, entry.pin()):
			prep.Packages = append(prep.Packages, entry)
		case entry.Type == "path" && !fetched:
			hasLocal = true
		case entry.Type == "path" && slices.ContainsFunc(pins, func(pin pin) bool { return pin.name == outer }):
			entry.Dir = path.Join(defaultPackagesDir, inner)
			prep.Packages = append(prep.Packages, entry)
		}
	}
	if hasLocal { // it is left out, and any of the others may be there for its sake
		for i := range prep.Packages {
			prep.Packages[i].Inherited = prep.Packages[i].Type == "path"
		}
	}
	return prep, nil
}

func (prep preparation) key() string {
	data, _ := json.Marshal(prep) // strings and booleans always encode
	return fmt.Sprintf("%x%s", sha256.Sum256(data), keySuffix)
}

// run prepares the packages in a store's entry, as the dependencies of an empty project.
// No file of a session's is there, so its commands may reach any public host.
func (prep preparation) run(ctx context.Context, runner *sandbox.Runner, entry string, opts Options) error {
	mounts := sandbox.Mounts{Dir: filepath.Join(entry, workDir), Scratch: filepath.Join(entry, "scratch")}
	if err := os.MkdirAll(mounts.Dir, 0o700); err != nil {
		return err
	}
	p, err := openProject(&repo.Workspace{Root: mounts.Dir, Box: runner.Public().Box(mounts)})
	if err != nil {
		return err
	}
	defer p.close()

	// The manifest is written once all is fetched, and no package's code runs before that.
	if !p.has(manifestFile) {
		fetcher := *p
		if opts.KeepToHosts {
			fetcher.ws = &repo.Workspace{Root: mounts.Dir, Box: runner.Box(mounts)}
		}
		if err := prep.fetch(ctx, &fetcher, opts.PackageCache); err != nil {
			return err
		}
		if err := prep.writeProject(p.root); err != nil {
			return err
		}
	}
	if err := prep.build(ctx, p); err != nil {
		return err
	}
	for _, name := range prep.Provided { // sessions get the operator's own copy
		if err := p.root.RemoveAll(path.Join(defaultPackagesDir, name)); err != nil {
			return err
		}
	}
	return removeTree(mounts.Scratch)
}

func (prep preparation) fetch(ctx context.Context, p *project, packageCache string) error {
	if err := p.root.RemoveAll(defaultPackagesDir); err != nil {
		return err
	}
	for _, entry := range prep.Packages {
		var err error
		switch pin := entry.pin(); {
		case entry.Type != "git":
		case slices.Contains(prep.Provided, pin.name):
			err = lendFromOperator(packageCache, pin, func(from *os.Root) error { return p.install(ctx, defaultPackagesDir, pin.name, from) })
		default:
			err = p.runStep(ctx, "fetch "+pin.name, nil, "sh", "-ec", fetchScript, "sh", entry.URL, path.Join(defaultPackagesDir, pin.name), pin.rev)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fetchScript clones a URL into a directory, at a commit. It runs in the
// sandbox, so a URL reaches no private address that a command could not. The
// last test fails for the id of a tag.
const fetchScript = `git clone --quiet --no-checkout -- "$1" "$2"
cd "$2"
git cat-file -e "$3" || git fetch --quiet origin "$3"
git checkout --quiet --detach "$3" --
test "$(git rev-parse HEAD)" = "$3"`

func (prep preparation) writeProject(root *os.Root) error {
	const name = "lode_dependencies"
	lakefile := fmt.Appendf(nil, "name = %s\n", tomlString(name))
	for _, entry := range prep.Packages {
		if entry.Type == "git" {
			lakefile = fmt.Appendf(lakefile, "[[require]]\nname = %s\ngit = %s\nrev = %s\n", tomlString(entry.Name), tomlString(entry.URL), tomlString(entry.Rev))
		}
	}
	manifest, err := json.Marshal(manifestJSON{Version: json.RawMessage(`"1.1.0"`), Name: name, LakeDir: ".lake", PackagesDir: defaultPackagesDir, Packages: prep.Packages})
	if err == nil && prep.Toolchain != "" {
		err = root.WriteFile("lean-toolchain", []byte(prep.Toolchain+"\n"), 0o600)
	}
	if err == nil {
		err = root.WriteFile("lakefile.toml", lakefile, 0o600)
	}
	if err != nil {
		return err
	}
	return root.WriteFile(manifestFile, manifest, 0o600)
}

// tomlString relies on TOML having every escape that package json writes.
func tomlString(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

// build runs the packages' cache tools, and then builds what those left to do.
func (prep preparation) build(ctx context.Context, p *project) error {
	lean, err := p.prepareToolchain(ctx)
	if err != nil {
		return err
	}
	// With Lake's artifact cache on, outputs could end up outside the packages.
	env := append([]string{"LAKE_CACHE_DIR="}, lean.env...)
	var targets []string
	var cacheErrs []error
	for _, entry := range prep.Packages {
		if entry.Type != "git" {
			continue
		}
		declared, prefix := readTargets(p.root, entry), "@"+entry.Name
		if slices.Contains(declared.executables, "cache") && !slices.Contains(prep.Provided, entry.pin().name) {
			cacheErrs = append(cacheErrs, p.runStep(ctx, "lake exe cache get", env, "lake", "exe", entry.Name+"/cache", "get"))
		}
		switch {
		case entry.Inherited: // built as far as it is imported
		case declared.hasDefault:
			targets = append(targets, prefix)
		default:
			for _, library := range declared.libraries {
				targets = append(targets, prefix+"/"+library)
			}
		}
	}
	if len(targets) > 0 {
		err = p.runStep(ctx, "lake build", env, slices.Concat([]string{"lake", "build", "--no-ansi", "--quiet"}, targets)...)
	}
	if err != nil { // otherwise a cache tool's failure has cost only time
		return errors.Join(append(cacheErrs, err)...)
	}
	return ctx.Err()
}

// runStep runs a command that has to succeed.
func (p *project) runStep(ctx context.Context, step string, env []string, args ...string) error {
	out := sandbox.NewTail(400)
	exit, err := p.ws.Box.Run(ctx, sandbox.Command{Args: args, Env: env, Stdout: out, Stderr: out})
	if err == nil && exit.Code != 0 {
		err = cmp.Or(ctx.Err(), fmt.Errorf("exit status %d: %s", exit.Code, strings.TrimSpace(out.String())))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	return nil
}

// declaredTargets is what a lakefile's text shows. Lake has no command that
// lists targets, and a wrong guess costs only a build in the session.
type declaredTargets struct {
	libraries, executables []string
	hasDefault             bool
}

var (
	targetDeclaration = regexp.MustCompile(`(?ms)^\s*(?:\[\[lean_(lib|exe)\]\].*?^\s*name\s*=|(?:@\[[^\]]*\]\s*)?lean_(lib|exe)\s)\s*["'«]?([^\s"'»{]+)`)
	defaultTarget     = regexp.MustCompile(`(?m)^\s*(?:defaultTargets\s*=\s*\[\s*["']|@\[[^\]]*\bdefault_target\b)`)
)

func readTargets(root *os.Root, entry manifestEntry) (declared declaredTargets) {
	config := path.Join(defaultPackagesDir, entry.pin().name, entry.SubDir, cmp.Or(entry.ConfigFile, "lakefile"))
	var text []byte
	for _, extension := range []string{"", ".lean", ".toml"} {
		var err error
		if text, err = readText(root, config+extension); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	for _, m := range targetDeclaration.FindAllStringSubmatch(string(text), -1) {
		if m[1]+m[2] == "lib" {
			declared.libraries = append(declared.libraries, m[3])
		} else {
			declared.executables = append(declared.executables, m[3])
		}
	}
	declared.hasDefault = defaultTarget.Match(text)
	return declared
}
