package live

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/tool/lean/live/internal/lsp"
)

// maxWatched bounds the files that are looked at for one document's imports.
const maxWatched = 100_000

// errSuperseded ends work on a text that is no longer the one to ask about.
var errSuperseded = errors.New("the file, an import or the Lake configuration changed during the call")

// A document is an open file, which is to say one worker with its imports loaded.
type document struct {
	rev      *revision
	header   []string // the modules that it imports itself
	imports  watch    // their sources, and those of all that they import
	stale    []string // the imports for whose sake it was reopened
	inputs   string   // see [process.inputs]
	users    int
	lastUsed time.Time
	shadow   shadow
}

// A revision is one version of a document. Any edit, reopening or restart makes a new one.
type revision struct {
	source
	proc    *process
	doc     *document
	uri     string
	version int
	edit    bool            // it is not the document's first
	ctx     context.Context // ends when the revision does; the cause says why
	end     context.CancelCauseFunc

	libraries sync.Map // those that its worker is known to have

	// These change, under the server's lock.
	report
	handles []*trial // the least recently used first
}

// current reports whether the disk still holds what r was made from.
func (r *revision) current() bool {
	if r.onDisk() {
		if now, err := r.proc.server.readFile(r.file); err != nil || now != r.source {
			return false
		}
	}
	return r.ctx.Err() == nil && len(r.doc.imports.touched()) == 0 && !r.proc.config.edited()
}

// open returns the revision that has src, for the caller to release.
func (p *process) open(ctx context.Context, src source, t target) (*revision, error) {
	s := p.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for p.docs[src.file] == nil && len(p.docs) >= s.opts.MaxFiles && !p.evict() {
		if err := s.left.wait(ctx, &s.mu); err != nil {
			return nil, err
		}
	}

	doc := p.docs[src.file]
	var stale []string
	if doc != nil {
		stale = doc.imports.touched()
		if len(stale) > 0 || doc.needsWorker(src, t) {
			s.stats.Reopens++
			p.close(doc)
			doc = nil
		}
	}
	if doc == nil {
		doc = &document{header: importsOf(string(src.text)), stale: s.showImports(stale)}
		imports, pure, err := p.watchImports(doc.header)
		if err != nil {
			return nil, err
		}
		if doc.imports = imports; pure && src.onDisk() {
			doc.inputs = p.inputs(src.file, imports)
		}
		p.docs[src.file] = doc
	}
	if doc.rev == nil || doc.rev.source != src {
		p.revise(doc, src)
	}
	doc.users++
	return doc.rev, nil
}

// needsWorker reports whether src cannot be checked by the document's worker.
func (d *document) needsWorker(src source, t target) bool {
	if t.refresh || d.rev.ctx.Err() != nil {
		return true
	}
	if src != d.rev.source {
		return d.rev.fatal || !slices.Equal(d.header, importsOf(string(src.text)))
	}
	// Lean never tries failed imports again, though the cause may have passed.
	return t.retryImports && d.rev.fatal && d.rev.checked && d.users == 0
}

// revise sends Lean a new text. A failure to send ends the process, and with it the revision.
func (p *process) revise(doc *document, src source) {
	p.server.version++
	r := &revision{source: src, proc: p, doc: doc, uri: fileURI(src.file), version: p.server.version, edit: doc.rev != nil}
	r.ctx, r.end = context.WithCancelCause(p.ctx)
	if doc.rev != nil {
		doc.rev.end(errSuperseded)
		doc.stale = nil
	}
	sendText(p.conn, documentID{URI: r.uri, Version: r.version}, string(src.text), doc.rev == nil)
	doc.rev = r
}

func sendText(conn *lsp.Conn, id documentID, content string, open bool) {
	if open {
		_ = conn.Notify("textDocument/didOpen", didOpenParams{
			TextDocument:        documentItem{URI: id.URI, LanguageID: "lean4", Version: id.Version, Text: content},
			DependencyBuildMode: "always",
		})
	} else {
		_ = conn.Notify("textDocument/didChange", didChangeParams{TextDocument: id, ContentChanges: []contentChange{{Text: content}}})
	}
}

func (r *revision) release() {
	s := r.proc.server
	s.mu.Lock()
	defer s.mu.Unlock()
	r.doc.users--
	r.doc.lastUsed = time.Now()
	s.left.broadcast()
}

func (p *process) close(doc *document) {
	doc.rev.end(errSuperseded)
	doc.shadow.worker.end()
	delete(p.docs, doc.rev.file)
	_ = p.conn.Notify("textDocument/didClose", documentParams{TextDocument: documentID{URI: doc.rev.uri}})
}

// evict closes the least recently used document that no call is using.
func (p *process) evict() bool {
	var oldest *document
	for _, doc := range p.docs {
		if doc.users == 0 && (oldest == nil || doc.lastUsed.Before(oldest.lastUsed)) {
			oldest = doc
		}
	}
	if oldest != nil {
		p.server.stats.Evictions++
		p.close(oldest)
	}
	return oldest != nil
}

// watchImports watches every place where the modules, and those that they
// import, are or could appear. A worker loads its imports once, and does not
// reliably say when they have gone stale. It reports whether none of them [readsTheWorld].
func (p *process) watchImports(modules []string) (w watch, pure bool, err error) {
	pure = true
	seen := map[string]bool{}
	for queue := slices.Clone(modules); len(queue) > 0; queue = queue[1:] {
		file := moduleFile(queue[0])
		if seen[file] || !filepath.IsLocal(file) {
			continue
		}
		seen[file] = true
		for _, dir := range p.sources {
			src := string(w.add(filepath.Join(dir, file)))
			queue, pure = append(queue, importsOf(src)...), pure && !readsTheWorld(src)
		}
		if len(w)+len(queue) > maxWatched {
			return nil, false, fmt.Errorf("the imports span more than %d files", maxWatched)
		}
	}
	return w, pure, nil
}

func (s *Server) showImports(files []string) (paths []string) {
	for _, file := range files {
		if _, ok := s.inRoot(file); ok {
			paths = append(paths, s.inProject(file))
		} else {
			paths = append(paths, "(outside the workspace)")
		}
	}
	slices.SortFunc(paths, strings.Compare)
	return slices.Compact(paths)
}
