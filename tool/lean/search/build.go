package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"runtime"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
	"github.com/lode-agent/lode/tool/lean/search/internal/extract"
	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

const (
	maxWorkers   = 8
	segmentBytes = 32 << 20 // at which a worker starts another
	maxBuilt     = 2 << 30  // bytes, which is some twenty times Mathlib

	notBuilt = "not built"
	edited   = "edited since the last build"
)

// A build indexes modules.
type build struct {
	disk
	known []shelf // the modules that are indexed already

	// These are set between the two passes.
	signatures map[string]term.Signature
	catalog    *catalog
	grammar    *term.Grammar
}

// run passes each segment that it makes to store, which it may call concurrently.
func (b *build) run(ctx context.Context, units []unit, store func([]byte) error) error {
	if len(units) == 0 {
		return nil
	}
	workers := make([]worker, min(runtime.GOMAXPROCS(0), maxWorkers, len(units)/(2*smallSegment)+1))
	outlines := make([]extract.Outline, len(units))
	err := b.each(ctx, workers, len(units), func(w *worker, i int) (err error) {
		outlines[i], err = w.outline(units[i])
		return err
	})
	if err != nil {
		return err
	}
	b.learn(outlines)

	var built atomic.Int64
	flush := func(w *worker) error {
		data := w.segment.Bytes()
		if w.segment = nil; built.Add(int64(len(data))) > maxBuilt {
			return fmt.Errorf("its index would have over %d GiB", maxBuilt>>30)
		}
		return store(data)
	}
	err = b.each(ctx, workers, len(units), func(w *worker, i int) error {
		if err := w.add(units[i], &outlines[i]); err != nil || w.segment.Size() < segmentBytes {
			return err
		}
		return flush(w)
	})
	// What is done is kept even after a failure, so that a caller with little time makes progress.
	var finishing errgroup.Group
	for i := range workers {
		if workers[i].segment != nil {
			finishing.Go(func() error { return flush(&workers[i]) })
		}
	}
	return cmp.Or(err, finishing.Wait())
}

// each has the workers share the numbers below n.
func (b *build) each(ctx context.Context, workers []worker, n int, do func(*worker, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for i := range workers {
		workers[i].build = b
		group.Go(func() error {
			for unit := int(next.Add(1)) - 1; unit < n; unit = int(next.Add(1)) - 1 {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := do(&workers[i], unit); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (b *build) learn(outlines []extract.Outline) {
	b.catalog, b.signatures = newCatalog(b.known), map[string]term.Signature{}
	var modules []*segment.Module
	for i := range outlines {
		maps.Copy(b.signatures, outlines[i].Signatures)
		modules = append(modules, &outlines[i].Module)
	}
	b.grammar = grammarOf(append(b.catalog.notable(), modules...))
}

// A worker has what one goroutine of a build uses again and again.
type worker struct {
	*build
	buffers [3][]byte
	segment *segment.Builder
	own     map[string]term.Signature // of the module at hand, since another may have the same names
}

// Lookup implements [term.Constants].
func (w *worker) Lookup(name string) (term.Signature, bool) {
	if s, ok := w.own[name]; ok {
		return s, true
	}
	if s, ok := w.catalog.signature(name); ok {
		return s, true
	}
	s, ok := w.signatures[name]
	return s, ok
}

// outline reads the compiled module if that is of today's source, and else the source.
func (w *worker) outline(u unit) (o extract.Outline, _ error) {
	why, err := w.whyUnbuilt(u)
	if why == "" && err == nil {
		o, err = w.compiledOutline(u)
	}
	if u.mustRetry(err) {
		return o, err
	} else if err != nil {
		why = damaged(err)
	}
	if why != "" {
		text, err := w.text(u.source)
		if u.mustRetry(err) {
			return o, err
		} else if err != nil {
			text, why = "", unreadable(err)
		}
		o = extract.SourceOutline(text)
	}
	o.Name, o.Package, o.Path, o.Unbuilt = u.name, u.pkg, u.source, why
	return o, nil
}

func (w *worker) compiledOutline(u unit) (o extract.Outline, _ error) {
	parts, err := w.parts(u)
	if err == nil {
		o, err = extract.CompiledOutline(parts)
	}
	if err == nil && o.HasSyntax {
		text, err := w.text(u.source)
		if u.mustRetry(err) {
			return o, err
		}
		o.Notations = extract.Notations(text)
	}
	return o, err
}

func (w *worker) add(u unit, o *extract.Outline) error {
	var decls []segment.Decl
	var err error
	if w.own = o.Signatures; o.Unbuilt == "" {
		var parts [][]byte
		if parts, err = w.parts(u); err == nil {
			decls, err = extract.Compiled(parts, w)
		}
		if err != nil && !u.mustRetry(err) {
			o.Unbuilt = damaged(err)
		}
	}
	if o.Unbuilt != "" {
		var text string
		if text, err = w.text(u.source); err == nil {
			decls, err = extract.Source(text, w.grammar, w)
		}
	}
	if u.mustRetry(err) {
		return err
	} else if err != nil {
		decls, o.Unbuilt = nil, unreadable(err)
	}
	if w.segment == nil {
		w.segment = new(segment.Builder)
	}
	w.segment.Add(u.stamp, &o.Module, decls, func(d *segment.Decl) float32 { return rank(u, d) })
	return nil
}

// mustRetry reports whether a failure to read the module must not be kept in an
// index. A toolchain's is shared, and its files are not watched.
func (u unit) mustRetry(err error) bool {
	return passing(err) || u.origin == fromToolchain && errors.Is(err, fs.ErrPermission)
}

// skipped starts the reason why a module has no declarations at all.
const skipped = "unreadable"

func unreadable(err error) string { return fmt.Sprintf("%s (%v)", skipped, reasonOf(err)) }

func damaged(err error) string { return fmt.Sprintf("built, but unreadable (%v)", reasonOf(err)) }

// reasonOf returns an error without the path that it is about.
func reasonOf(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// parts reads a compiled module. What is private is of use only in the project.
func (w *worker) parts(u unit) (parts [][]byte, err error) {
	for i, suffix := range []string{"", ".server", ".private"} {
		if i == 1 && !olean.HasParts(parts[0]) || i == 2 && u.origin != fromProject {
			break
		}
		if w.buffers[i], err = w.read(u.olean+suffix, maxCompiledBytes, w.buffers[i]); i > 0 && errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		parts = append(parts, w.buffers[i])
	}
	return parts, nil
}

// tracedSource finds the hash of the source among the inputs of a trace: in hexadecimal, or in older ones decimal.
var tracedSource = regexp.MustCompile(`\.lean",\s*"([0-9a-f]{1,20})"\s*\]`)

// whyUnbuilt says why the compiled module does not stand for the source, or returns "".
func (w *worker) whyUnbuilt(u unit) (string, error) {
	compiled := statOf(u.olean)
	if u.origin == fromToolchain {
		return "", nil
	} else if !compiled.exists() {
		return notBuilt, nil
	}
	trace, err := w.text(u.trace())
	if u.mustRetry(err) {
		return "", err
	}
	traced := tracedSource.FindStringSubmatch(trace)
	if traced == nil { // it came out of a cache, or not from Lake
		if statOf(u.source).mtime > compiled.mtime {
			return edited, nil
		}
		return "", nil
	}
	source, err := w.read(u.source, maxSourceBytes, nil)
	if hash := olean.SourceHash(string(source)); traced[1] != fmt.Sprintf("%016x", hash) && traced[1] != strconv.FormatUint(hash, 10) {
		return edited, err
	}
	return "", err
}
