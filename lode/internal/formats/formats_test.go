package formats_test

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres/postgrestest"
	"github.com/lode-agent/lode/repo/repotest"
)

// A record is what the version that made a fixture said of it.
type record struct {
	Origin   []byte    `json:"origin"`   // the repository, as a git bundle
	Sessions []account `json:"sessions"` // in the order of the list
}

type account struct {
	Story  string  `json:"story"`
	ID     string  `json:"id"`
	Status object  `json:"status,omitzero"` // none during a run, which a reader recovers
	Log    []any   `json:"log"`
	Diff   *string `json:"diff,omitzero"`
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	if *newVersion != "" {
		t.Run("record", func(t *testing.T) { addFixture(t, filepath.Join("testdata", *newVersion)) })
	}
	t.Run("state directory", testStateDirectory)
	t.Run("database", testDatabase)
}

func testStateDirectory(t *testing.T) {
	t.Parallel()
	eachFixture(t, "state", func(t *testing.T, path string) lode.Config {
		archive, err := zip.OpenReader(path + ".zip")
		must(t, err)
		defer archive.Close()
		dir := t.TempDir()
		must(t, os.CopyFS(dir, archive))
		return lode.Config{Dir: dir}
	})
}

func testDatabase(t *testing.T) {
	t.Parallel()
	server := postgrestest.Start(t)
	eachFixture(t, "postgres", func(t *testing.T, path string) lode.Config {
		// Whatever the clock says, the node that was running has died.
		return onDatabase(t, server.Restore(t, string(read(t, path+".sql"))+"DELETE FROM public.lode_nodes;"))
	})
}

func eachFixture(t *testing.T, name string, restore func(t *testing.T, path string) lode.Config) {
	versions, err := os.ReadDir("testdata")
	must(t, err)
	for _, version := range versions {
		t.Run(version.Name(), func(t *testing.T) {
			path := filepath.Join("testdata", version.Name(), name)
			var want record
			must(t, json.Unmarshal(read(t, path+".json"), &want))
			w := newWorld(t, restore(t, path), originFrom(t, want.Origin))

			var listed, recorded []string
			for status, err := range w.engine.List(t.Context()) {
				must(t, err)
				listed = append(listed, status.ID)
			}
			checkSearch(t, w.engine)
			for _, a := range want.Sessions {
				recorded = append(recorded, a.ID)
				t.Run(a.Story, func(t *testing.T) { w.check(t, a) })
			}
			same(t, "the list", listed, recorded)
			checkSearch(t, w.engine)
		})
	}
}

// checkSearch finds each session by its first message.
func checkSearch(t *testing.T, engine *lode.Engine) {
	for status, err := range engine.List(t.Context()) {
		must(t, err)
		s, err := engine.Session(t.Context(), status.ID)
		must(t, err)
		log := entries(t, s)
		if i := slices.IndexFunc(log, func(e lode.Entry) bool { return e.Type == lode.EntryUser }); i >= 0 {
			found, err := engine.Search(t.Context(), lode.Query{Words: strings.ToUpper(log[i].Text)})
			must(t, err)
			if !slices.ContainsFunc(found.Sessions, func(got lode.Status) bool { return got.ID == s.ID() && got.Title == log[i].Text }) {
				t.Errorf("a search for %q does not find session %s", log[i].Text, s.ID())
			}
		}
	}
}

func (w *world) check(t *testing.T, want account) {
	s, err := w.engine.Session(t.Context(), want.ID)
	must(t, err)
	got := describe(t, s)
	if want.Status == nil {
		got.Log = got.Log[:min(len(got.Log), len(want.Log))]
	} else {
		same(t, "the status", knownTo(want.Status, got.Status), any(want.Status))
		same(t, "the diff", got.Diff, want.Diff)
	}
	same(t, "the log", knownTo(want.Log, got.Log), any(want.Log))
	stories()[want.Story].carryOn(t, w, s)
}

func describe(t *testing.T, s *lode.Session) account {
	status, err := s.Status(t.Context())
	must(t, err)
	a := account{ID: s.ID(), Log: recode[[]any](t, entries(t, s))}
	if status.State == lode.StateRunning {
		return a
	}
	a.Status = recode[object](t, status)
	for _, unstored := range []string{"size", "sandbox", "credentials", "credentialsExpire"} {
		delete(a.Status, unstored)
	}
	if status.Source.URL != "" {
		a.Diff = new(diff(t, s))
	}
	return a
}

// knownTo returns a JSON value without the members that were added after old was recorded.
func knownTo(old, value any) any {
	switch value := value.(type) {
	case object:
		old, _ := old.(object)
		known := object{}
		for name, member := range value {
			if was, ok := old[name]; ok {
				known[name] = knownTo(was, member)
			}
		}
		return known
	case []any:
		old, _ := old.([]any)
		for i := range min(len(old), len(value)) {
			value[i] = knownTo(old[i], value[i])
		}
	}
	return value
}

func originFrom(t *testing.T, bundle []byte) *repotest.Repo {
	file := filepath.Join(t.TempDir(), "bundle")
	must(t, os.WriteFile(file, bundle, 0o600))
	origin := &repotest.Repo{Dir: t.TempDir()}
	origin.Git(t, "clone", "--quiet", "--bare", "--template=", "--branch=main", file, ".")
	return origin
}

func recode[T any](t *testing.T, value any) (decoded T) {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	must(t, json.Unmarshal(data, &decoded))
	return decoded
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}
