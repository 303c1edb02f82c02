package lean

import (
	"bufio"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/internal/claims"
)

// recordFormat changes with a record's fields, and with how they are computed.
const recordFormat = "4"

// What a record's directory holds.
const (
	recordFile = "record.gob"
	outputsDir = "outputs" // as Lake left them, and so not to be believed
	checkedDir = "checked" // rewritten for the kernel
)

// A record is what is known of one tree.
type record struct {
	Snapshot *claims.Snapshot
	// ID, Config and Others are those of its listing.
	ID, Config, Others string
	// Outputs has what Lake made of each module, by paths from the repository's root.
	Outputs map[string][]string
	// Incomplete has the failed files that were read without some of their imports.
	Incomplete map[string]bool
	// Unfetched names a dependency that a failed build lacked, and WhyUnfetched says why.
	Unfetched, WhyUnfetched string

	dir     string // empty if it is not in the archive
	outputs string // the directory that Outputs are in
	// partial is set if nothing was read, since the work does not build.
	partial bool
}

// An archive keeps records. Each is a directory that appears whole, by a rename,
// and does not change after that.
//
// A record serves only as what is known of that very tree, and only to sessions
// on the same branch of the same repository.
type archive struct {
	root   string // of all scopes
	scope  string // the start of this one's names
	loaded map[string]*record
}

func openArchive(dir string, source repo.Source, lake string) (*archive, error) {
	info, err := os.Stat(lake)
	if err != nil {
		return nil, err
	}
	scope := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %d", recordFormat, source, lake, info.Size(), info.ModTime().Unix()))
	return &archive{root: dir, scope: fmt.Sprintf("%x-", scope[:16]), loaded: map[string]*record{}}, nil
}

func recordName(id string, strict bool) string {
	if strict {
		return id + "-judged"
	}
	return id + "-surveyed"
}

// load returns nil for a record that is missing or damaged.
func (a *archive) load(name string) *record {
	if r := a.loaded[name]; r != nil {
		return r
	}
	dir, err := filepath.EvalSymlinks(filepath.Join(a.root, a.scope+name))
	if err != nil {
		return nil
	}
	f, err := os.Open(filepath.Join(dir, recordFile))
	if err != nil {
		return nil
	}
	defer f.Close()
	r := &record{Snapshot: claims.NewSnapshot(), dir: dir, outputs: filepath.Join(dir, outputsDir)}
	if gob.NewDecoder(bufio.NewReader(f)).Decode(r) != nil {
		_ = removeTree(dir) // to make room for a sound one
		return nil
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst it is dropped too early
	a.loaded[name] = r
	return r
}

// The record of the latest base is where the build of an unknown base starts.
const latestName = "latest"

func (a *archive) markLatest(r *record) {
	link := filepath.Join(a.root, a.scope+latestName)
	if r.dir != "" && r.lasting() { // a failure costs only time
		_ = os.Remove(link)
		_ = os.Symlink(filepath.Base(r.dir), link)
	}
}

// begin returns a new directory for a record.
func (a *archive) begin() (string, error) { return os.MkdirTemp(a.root, "new-") }

// lasting reports whether r would come out the same another time. A failure
// without an error in any file may be the network's, or the machine's.
func (r *record) lasting() bool {
	for _, f := range r.Snapshot.Files {
		if len(f.Errors) > 0 {
			return r.Unfetched == ""
		}
	}
	for _, p := range r.Snapshot.Packages {
		if p.Failure != "" && !p.Missing {
			return false
		}
	}
	return true
}

// keep files a record whose directory came from begin. One that is not lasting
// stays where it is, for this call alone, until trim finds it.
func (a *archive) keep(name string, r *record) error {
	a.loaded[name] = r
	if !r.lasting() {
		return nil
	}
	f, err := os.Create(filepath.Join(r.dir, recordFile))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	if err := errors.Join(gob.NewEncoder(w).Encode(r), w.Flush(), f.Close()); err != nil {
		return err
	}
	dir := filepath.Join(a.root, a.scope+name)
	if err := os.Rename(r.dir, dir); errors.Is(err, fs.ErrExist) {
		return nil // another call was quicker
	} else if err != nil {
		return err
	}
	r.dir, r.outputs = dir, filepath.Join(dir, outputsDir)
	return nil
}

// An archive keeps this many records, and any that a call may still be using.
const maxRecords = 64

// trim removes the records that were used longest ago. No call lasts longer than timeout.
func (a *archive) trim(timeout time.Duration) {
	entries, _ := os.ReadDir(a.root) // what cannot be removed now can be next time
	var records []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.IsDir() {
			records = append(records, info)
		}
	}
	slices.SortFunc(records, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range records {
		dir := filepath.Join(a.root, info.Name())
		if _, err := os.Stat(filepath.Join(dir, recordFile)); (err != nil || i >= maxRecords) && time.Since(info.ModTime()) > 2*timeout {
			_ = os.Remove(filepath.Join(dir, recordFile))
			_ = removeTree(dir)
		}
	}
}
