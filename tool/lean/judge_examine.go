package lean

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/internal/claims"
)

const maxSourceBytes = 64 << 20

// An examination makes the record of one tree.
type examination struct {
	*examiner
	*record
	listing *listing
	// from is an earlier record, whose unchanged files are not compiled or read again. It may be nil.
	from *record
	// copy holds the tree's files. Its code can write anywhere there.
	copy *project
	// fresh has the other files.
	fresh map[string]*freshFile
	// setups has the packages that can be compiled, by directory.
	setups map[string]*setup
	// writers has the source of each compiled file that the log has named.
	writers map[string]string
}

// A freshFile is a Lean file that has to be compiled and read.
type freshFile struct {
	*claims.File
	text    string
	builder string // the package whose Lake compiled it
	olean   string // from the repository's root, like cFile
	cFile   string
	// misreported is set if the log gives it two outputs, or another file's.
	misreported bool
}

// know returns the record of a tree, and examines the tree if there is none.
// With a base, the record is partial if the tree fails to build where that does not.
func (e *examiner) know(ctx context.Context, tree string, from, base *record) (*record, error) {
	l, err := e.list(ctx, tree)
	if err != nil {
		return nil, err
	}
	if r := e.recall(l); r != nil {
		return r, nil
	}
	if from == nil {
		from = e.archive.load(latestName)
	}
	x := e.newExamination(l, from)
	if !e.strict && from != nil {
		x.skipLike(from)
	}
	if x.dir, err = e.archive.begin(); err != nil {
		return nil, err
	}
	if err = x.examine(ctx, tree, base); err == nil && !x.partial {
		return x.record, x.keep()
	}
	return x.record, errors.Join(err, removeTree(x.dir))
}

func (e *examiner) recall(l *listing) *record {
	if r := e.archive.load(recordName(l.id, true)); r != nil || e.strict {
		return r
	}
	return e.archive.load(recordName(l.id, false))
}

func (e *examiner) newExamination(l *listing, from *record) *examination {
	x := &examination{
		examiner: e, listing: l, from: from, fresh: map[string]*freshFile{}, setups: map[string]*setup{}, writers: map[string]string{},
		record: &record{
			Snapshot: claims.NewSnapshot(), ID: l.id, Config: l.config, Others: l.others, Outputs: map[string][]string{}, Incomplete: map[string]bool{},
		},
	}
	x.Snapshot.Files = l.unchanged(from)
	if len(x.Snapshot.Files) > 0 {
		x.Snapshot.Version = from.Snapshot.Version
	}
	for name, blob := range l.sources {
		switch {
		case x.Snapshot.Files[name] != nil:
			x.Outputs[name] = from.Outputs[name]
			for _, output := range x.Outputs[name] {
				x.writers[output] = name
			}
		case l.inProject(name):
			x.fresh[name] = &freshFile{File: &claims.File{Path: name, Blob: blob, Package: l.packageOf(name)}}
		default:
			x.Snapshot.Skipped[name] = blob
		}
	}
	return x
}

// skipLike leaves out the files that r has in the same form, and knows nothing of.
func (x *examination) skipLike(r *record) {
	for name, f := range x.fresh {
		if f.Blob != "" && r.Snapshot.Skipped[name] == f.Blob {
			x.Snapshot.Skipped[name] = f.Blob
			delete(x.fresh, name)
		}
	}
}

func (x *examination) examine(ctx context.Context, tree string, base *record) error {
	if err := x.makeCopy(ctx, tree); err != nil {
		return fmt.Errorf("make a fresh copy: %w", err)
	}
	defer x.copy.close()
	// All that is believed of the copy is read before any of its code runs.
	for _, f := range x.fresh {
		f.text = readSource(x.copy.root, f.Path)
	}
	for _, dir := range x.listing.packages {
		if err := x.setUp(ctx, dir); err != nil {
			return err
		}
	}
	x.restoreOutputs()

	for _, dir := range x.listing.packages {
		if err := x.build(ctx, dir, base); err != nil {
			return err
		}
	}
	if base != nil && x.failsToBuild(base) {
		x.partial = true
		return nil
	}
	if err := x.salvage(ctx); err != nil {
		return err
	}
	if err := x.read(ctx); err != nil {
		return err
	}
	if x.strict {
		x.saveOutputs()
	} else if x.from != nil {
		x.outputs = x.from.outputs // the checkout's, of which Lake uses what fits
	}
	return ctx.Err()
}

func (x *examination) keep() error {
	x.archive.trim(max(x.timeout(), time.Hour)) // other callers have timeouts of their own
	return x.archive.keep(recordName(x.ID, x.strict), x.record)
}

func (x *examination) makeCopy(ctx context.Context, tree string) error {
	work := filepath.Join(x.Dir, "work")
	mounts := sandbox.Mounts{Dir: filepath.Join(work, "copy"), Scratch: filepath.Join(work, "scratch")}
	if err := errors.Join(removeTree(work), os.MkdirAll(mounts.Dir, 0o700)); err != nil {
		return err
	}
	p, err := openProject(&repo.Workspace{Root: mounts.Dir, Project: x.mirror.Source().Path, Box: x.runner.Hiding(x.Known, x.Dir).Box(mounts)})
	if err != nil {
		return err
	}
	if tree != "" {
		err = x.mirror.Export(ctx, tree, p.root, buildOutput.MatchString)
	}
	if err == nil {
		err = p.root.MkdirAll(p.path(), 0o755)
	}
	if err != nil {
		p.close()
		return err
	}
	x.copy = p
	return nil
}

// readSource returns "" for a file that cannot be read, which Lean then cannot compile.
func readSource(root *os.Root, name string) string {
	f, _, err := openRegular(root, name)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, maxSourceBytes))
	return string(text)
}

func (x *examination) sortedFresh() []*freshFile {
	files := make([]*freshFile, 0, len(x.fresh))
	for _, name := range slices.Sorted(maps.Keys(x.fresh)) {
		files = append(files, x.fresh[name])
	}
	return files
}

// failsToBuild reports whether the build alone refuses the work. If so, it
// leaves the failed files in the snapshot.
func (x *examination) failsToBuild(base *record) bool {
	built := &claims.Snapshot{Packages: x.Snapshot.Packages, Files: maps.Clone(x.Snapshot.Files)}
	for name, f := range x.fresh {
		built.Files[name] = f.File
	}
	if claims.JudgeBuild(claims.Case{Change: claims.Change{Before: base.Snapshot, After: built}}).Passed() {
		return false
	}
	x.Snapshot = built
	return true
}

// restoreOutputs spares Lake the unchanged modules. What is missing, it builds.
func (x *examination) restoreOutputs() {
	if len(x.Outputs) == 0 {
		return
	}
	from, err := os.OpenRoot(x.from.outputs)
	if err != nil {
		return
	}
	defer from.Close()
	for _, outputs := range x.Outputs {
		copyOutputs(x.copy.root, from, outputs)
	}
}

// saveOutputs keeps Lake's outputs for the next build, which is all the loss if it fails.
func (x *examination) saveOutputs() {
	x.outputs = filepath.Join(x.dir, outputsDir)
	_ = os.Mkdir(x.outputs, 0o700)
	to, err := os.OpenRoot(x.outputs)
	if err != nil {
		return
	}
	defer to.Close()
	for name, outputs := range x.Outputs {
		if x.fresh[name] != nil {
			copyOutputs(to, x.copy.root, outputs)
			continue
		}
		for _, output := range outputs {
			_ = to.MkdirAll(path.Dir(output), 0o755)
			_ = os.Link(filepath.Join(x.from.outputs, output), filepath.Join(x.outputs, output))
		}
	}
}

func copyOutputs(to, from *os.Root, names []string) {
	for _, name := range names {
		if info, err := from.Lstat(name); err == nil && info.Mode().IsRegular() && to.MkdirAll(path.Dir(name), 0o755) == nil {
			if err := copyFile(to, from, name, info); err != nil && !errors.Is(err, fs.ErrExist) {
				_ = to.Remove(name)
			}
		}
	}
}
