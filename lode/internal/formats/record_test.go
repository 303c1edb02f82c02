package formats_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres/postgrestest"
	"github.com/lode-agent/lode/repo/repotest"
)

var newVersion = flag.String("record", "", "add testdata/`version`, which must not exist")

func addFixture(t *testing.T, dir string) {
	if _, err := os.Lstat(dir); err == nil {
		t.Fatalf("%s exists, and a fixture never changes: name a new version", dir)
	}

	// Both are copied during a call, and so are as a crash would leave them.
	state, server := t.TempDir(), postgrestest.Start(t)
	url := server.Database(t)
	files := map[string][]byte{"state.json": tell(t, lode.Config{Dir: state}), "postgres.json": tell(t, onDatabase(t, url))}
	// Not every psql knows these commands.
	files["postgres.sql"] = regexp.MustCompile(`(?m)^\\(un)?restrict .*\n`).ReplaceAll([]byte(server.Dump(t, url)), nil)

	for name, data := range files {
		checkNeutral(t, name, data)
	}
	files["state.zip"] = archive(t, state)
	must(t, os.MkdirAll(dir, 0o755))
	for name, data := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
}

// tell begins every story, and returns the record.
func tell(t *testing.T, storage lode.Config) []byte {
	w := newWorld(t, storage, repotest.Bare(t, map[string]string{"README.md": "The shop.\n"}))
	accounts, all := make(map[string]account), stories()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		a := describe(t, all[name].begin(t, w))
		a.Story = name
		accounts[a.ID] = a
	}
	bundle := filepath.Join(t.TempDir(), "bundle")
	w.origin.Git(t, "bundle", "create", bundle, "main")
	r := record{Origin: read(t, bundle)}
	for status, err := range w.engine.List(t.Context()) {
		must(t, err)
		r.Sessions = append(r.Sessions, accounts[status.ID])
	}
	data, err := json.MarshalIndent(r, "", "\t")
	must(t, err)
	return append(data, '\n')
}

// archive zips a directory, since git could not hold the repositories in it.
func archive(t *testing.T, dir string) []byte {
	// Commands' homes have this machine's settings for its toolchains, and the reserve is only space.
	homes, err := filepath.Glob(filepath.Join(dir, "sessions", "*", "scratch", ".*"))
	must(t, err)
	for _, path := range append(homes, filepath.Join(dir, "reserve")) {
		must(t, os.RemoveAll(path))
	}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			checkNeutral(t, path, read(t, path))
		}
		return err
	}))
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	must(t, w.AddFS(os.DirFS(dir)))
	must(t, w.Close())
	return zipped.Bytes()
}

func checkNeutral(t *testing.T, name string, data []byte) {
	if bytes.Contains(data, []byte(os.TempDir()+"/")) {
		t.Fatalf("%s has a path of this machine", name)
	}
}
