package live

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// verdictDir, in a package, keeps the last verdict on each file. It goes with the build.
const verdictDir = ".lake/lode/verdicts"

var (
	// buildsMore matches the settings of a lakefile that give a module inputs other than Lean sources.
	buildsMore = regexp.MustCompile(`\b(?:needs|extraDepTargets|plugins|dynlibs|extern_lib|target|input_file|input_dir)\b|--plugin|--load-dynlib`)
	// metaWords are those of code that runs, and may read anything, while a file is checked.
	metaWords = []string{
		"elab", "elab_rules", "by_elab", "term_elab", "command_elab", "Tactic", "TermElab", "CommandElab", "initialize",
		"simproc", "dsimproc", "simproc_decl", "dsimproc_decl", "CoreM", "MetaM", "TacticM", "TermElabM", "CommandElabM",
		"run_cmd", "run_tac", "run_elab", "run_meta", "bv_check", "unsafe", "implemented_by", "extern",
	}
)

// readsTheWorld reports whether a module may make the check of itself, or of an importer, depend on more than Lean sources.
func readsTheWorld(src string) bool {
	if len(src) >= maxFileBytes || strings.Contains(src, "include_str") {
		return true
	}
	evaluates := strings.Contains(src, "#eval") // which a macro would do in each file that uses it
	for _, word := range words(src) {
		if slices.Contains(metaWords, word[strings.LastIndexByte(word, '.')+1:]) || evaluates && strings.HasPrefix(word, "macro") {
			return true
		}
	}
	return false
}

// inputs returns a digest of all but its own text that the verdict on a document
// depends on. It is empty if that cannot be known. The caller holds the server's lock.
func (p *process) inputs(file string, imports watch) string {
	if p.plugin.sysroot == "" || p.buildsMore {
		return ""
	}
	parts := slices.Concat([]string{file, p.lakeEnv}, p.leanFlags())
	for _, st := range slices.Concat(p.config, imports) {
		parts = append(parts, st.name, string(st.sum[:]))
	}
	// These are too many or too large to read. A write changes their ctime, unless it was just changed.
	settled := true
	note := func(name string) {
		stat := statOf(name)
		parts = append(parts, name, fmt.Sprint(stat))
		settled = settled && time.Since(time.Unix(0, stat.ctime)) > settleTime
	}
	note(filepath.Join(p.plugin.sysroot, "bin/lean"))
	note(filepath.Join(p.plugin.sysroot, "lib/lean/Init.olean"))
	for _, dir := range p.fetched {
		_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil: // nor can Lean read it
			case entry.IsDir() && name != dir && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case filepath.Ext(name) == ".lean" || entry.Name() == "lakefile.toml":
				note(name)
			case entry.Type() == fs.ModeSymlink: // sources behind it would be missed
				info, err := os.Stat(name)
				settled = settled && (err != nil || !info.IsDir())
			}
			return nil
		})
	}
	if !settled {
		return ""
	}
	return digest(parts...)
}

// A storedVerdict is what Lean said of a text, with the digest of all that it depended on.
type storedVerdict struct {
	Key         string
	Counts      Counts
	Diagnostics []storedDiagnostic
}

type storedDiagnostic struct {
	Diagnostic
	Rest string // its Details
}

func (r *revision) verdictKey() string {
	const format = "1"
	return digest(format, r.doc.inputs, string(r.text))
}

func (r *revision) verdictFile() string {
	return r.proc.absolute(filepath.Join(verdictDir, digest(r.file)+".json"))
}

// remembered returns the verdict that Lean gave on just the same inputs, if r
// is what the file was opened with and Lean is still at work on it.
func (r *revision) remembered(ctx context.Context) (_ SyncResult, ok bool) {
	s := r.proc.server
	s.mu.Lock()
	wanted, written := r.doc.inputs != "" && !r.edit && !r.checked && !r.fatal, r.proc.verdictWritten
	s.mu.Unlock()
	if !wanted || written != nil && await(ctx, written) != nil {
		return SyncResult{}, false
	}
	var stored storedVerdict
	file, err := s.readFile(r.verdictFile())
	if err != nil || json.Unmarshal([]byte(file.text), &stored) != nil || stored.Key != r.verdictKey() {
		return SyncResult{}, false
	}
	said := report{counts: stored.Counts}
	for _, d := range stored.Diagnostics {
		d.Details = d.Rest
		said.diagnostics = append(said.diagnostics, d.Diagnostic)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	verdict := r.verdict(said)
	verdict.Remembered = true
	return verdict, true
}

// remember stores the verdict on a checked revision, in the background since a busy disk must not delay it.
func (r *revision) remember() {
	p := r.proc
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	if r.doc.inputs == "" || r.fatal || !r.current() {
		return
	}
	stored := storedVerdict{Counts: r.counts}
	for _, d := range r.diagnostics {
		if strings.Contains(d.Message, "excessive memory consumption") {
			return
		}
		stored.Diagnostics = append(stored.Diagnostics, storedDiagnostic{d, d.Details})
	}
	previous, written := p.verdictWritten, make(chan struct{})
	p.verdictWritten = written
	p.tasks.Go(func() {
		defer close(written)
		if previous != nil {
			<-previous
		}
		if !readsTheWorld(string(r.text)) && !strings.Contains(string(r.text), "#eval") {
			r.store(stored)
		}
	})
}

// store reports no failure, which only costs a later check. A file that was cut short does not parse.
func (r *revision) store(stored storedVerdict) {
	s := r.proc.server
	stored.Key = r.verdictKey()
	root, err := os.OpenRoot(s.ws.Root)
	if err != nil {
		return
	}
	defer root.Close()
	lake, _ := s.inRoot(r.proc.absolute(".lake"))
	path, _ := s.inRoot(r.verdictFile())
	if _, err := root.Stat(lake); err != nil || s.ws.Guard.CheckWrite(path) != nil || root.MkdirAll(filepath.Dir(path), 0o750) != nil {
		return
	}
	_ = root.Remove(path) // and what is there, such as a pipe, is never opened
	if f, err := root.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		defer f.Close()
		_ = json.NewEncoder(f).Encode(stored)
	}
}
