package hub_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
)

func TestClosingRecordsWhatIsLostAndRunsNoneOfItOutside(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{})
	sh, marker := s.user("ada").open(), filepath.Join(t.TempDir(), "escaped")
	sh.run(commit("landed.md") + " && git push -q && " + commit("kept.md") + " && echo more >> index.md && mkdir -p ro/x && chmod a-w ro" +
		fmt.Sprintf(" && git config core.fsmonitor 'touch %s 2>/dev/null; false'", marker))
	running := sh.block()
	closed, err := sh.CloseSession(t.Context(), sh.id)
	must(t, err)
	equal(t, "the session", []any{closed.State, *closed.CloseReason, closed.ClosedAt != nil}, []any{api.Closed, "closed by ada", true})
	refused(t, <-running, api.NotFound, "ended")
	refused(t, errOf(sh.CloseSession(t.Context(), sh.id)), api.NotFound, "ended")

	e := sh.last()
	contains(t, e.GitStatus+e.Diffstat+e.Unpushed, " M index.md", "1 file changed", "Add kept.md")
	equal(t, "unpushed commits", strings.Count(e.Unpushed, "\n"), 1)
	for _, gone := range []string{marker, filepath.Join(s.opts.Dir, "work", sh.id)} {
		if _, err := os.Stat(gone); err == nil {
			t.Errorf("%s exists", gone)
		}
	}
	equal(t, "branches", sh.open().run("git ls-remote --heads origin | cut -f2"), "refs/heads/main")
}

func TestListsAndLogsHavePages(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{})
	ada, bo := s.user("ada"), s.user("bo")
	first, second, third := ada.open(), bo.open(), ada.open()
	must(t, errOf(third.CloseSession(t.Context(), third.id)))
	for query, want := range map[string][]shell{
		"": {second, first}, "all=false": {second, first}, "all": {third, second, first}, "all&user=ada": {third, first},
		"all&limit=1": {third}, "all&before=" + second.id: {first}, "user=nobody": {},
	} {
		_, reply := bo.request("GET", "/sessions?"+query, "")
		sessions := parse[[]api.Session](t, reply)
		equal(t, query, len(sessions), len(want))
		for i := range min(len(sessions), len(want)) {
			equal(t, query, sessions[i].ID, want[i].id)
		}
	}
	events := third.log()
	for query, want := range map[string][]api.Event{"": events, "limit=1": events[:1], fmt.Sprint("after=", events[0].Seq): events[1:], "after=999": {}} {
		_, reply := ada.request("GET", "/sessions/"+third.id+"/log?format=json&"+query, "")
		equal(t, query, parse[[]api.Event](t, reply), want)
	}
}

func TestAnIdleSessionIsReapedButNotABusyOneAndOldEventsAreForgotten(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	s := open(t, hub.Options{Limits: hub.Limits{Retention: 7 * day}})
	ada := s.user("ada")
	idle, busy := ada.open(), ada.open()
	idle.run("touch unsaved")
	running := busy.block()
	after := func(d time.Duration) []any {
		must(t, s.hub.SweepAt(time.Now().Add(d)))
		return []any{idle.state(), len(idle.log()), busy.state(), len(busy.log())}
	}
	equal(t, "within a day", after(day-time.Hour), []any{api.Active, 2, api.Active, 2})
	equal(t, "after a day", after(day+time.Hour), []any{api.Expired, 3, api.Active, 2})
	equal(t, "the record", []any{idle.last().Op, idle.last().GitStatus}, []any{api.OpReap, "?? unsaved\n"})
	equal(t, "after a week", after(8*day), []any{api.Expired, 0, api.Active, 2})
	s.stop()
	refused(t, <-running, api.Unavailable, "stopping")

	s.opts.Limits.Idle = 100 * time.Millisecond
	busy.user = open(t, s.opts).login(ada.token)
	eventually(t, "the hub sweeps unasked", func() bool { return busy.state() == api.Expired })
}

func TestQuotasRefuseAndRecover(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{Limits: hub.Limits{Sessions: 2, UserSessions: 1, Calls: 1}})
	ada, bo, ctx := s.user("ada").open(), s.user("bo").open(), t.Context()
	refused(t, errOf(ada.CreateSession(ctx, api.NewSession{})), api.Invalid, "you have 1 live")
	refused(t, errOf(s.operator.CreateSession(ctx, api.NewSession{})), api.Invalid, "the hub has 2 live")
	running := bo.block()
	refused(t, errOf(bo.Exec(ctx, bo.id, api.Exec{Command: "true"})), api.Invalid, "in progress")
	must(t, errOf(bo.CloseSession(ctx, bo.id)))
	refused(t, <-running, api.NotFound, "ended")
	s.operator.open().run(commit("operator.md") + " && git push -q")
}

func TestASessionOverItsDiskQuotaCanOnlyMakeRoom(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{Limits: hub.Limits{DiskBytes: 2 << 20}})
	sh := s.user("ada").open()
	for fill, mend := range map[string]string{
		`head -c 3000000 /dev/zero > "$HOME/big"`: `rm "$HOME/big"`,
		// A path too long to open, which even root cannot measure.
		`mkdir -p deep/$(seq -f %0200g -s / 25)`: "rm -r deep",
	} {
		sh.run(fill)
		must(t, s.hub.SweepAt(time.Now()))
		result := sh.try("head -c 1000 /dev/zero > more")
		equal(t, "it could still write", result.ExitCode == 0, false)
		contains(t, result.Stderr, "over its disk quota")
		sh.run(mend)
		equal(t, "stderr once there is room", sh.try("head -c 1000 /dev/zero > more").Stderr, "")
	}

	homes, err := filepath.Glob(strings.ReplaceAll(s.opts.Dir, "?", "[?]") + "/engine/sessions/*/scratch")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(homes[0], "by a tool"), make([]byte, 3<<20), 0o600))
	must(t, s.hub.SweepAt(time.Now()))
	contains(t, sh.try("true").Stderr, "over its disk quota")
}

func TestUnpushedWorkOutlastsAMoveAndTheLossOfTheEngine(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{})
	sh, bo := s.user("ada").open(), s.user("bo")
	sh.run("echo draft > draft.md")
	reopen := func(dir string, meanwhile func() error) {
		t.Helper()
		s.stop()
		must(t, meanwhile())
		s = open(t, hub.Options{Dir: dir})
		sh.user = s.login(sh.token)
		equal(t, "the draft", sh.run("cat draft.md"), "draft")
		refused(t, errOf(s.login(bo.token).Exec(t.Context(), sh.id, api.Exec{Command: "true"})), api.Unauthorized, "another user's")
	}
	original, copied := s.opts.Dir, filepath.Join(t.TempDir(), "copy")
	reopen(copied, func() error { return os.CopyFS(copied, os.DirFS(original)) })
	reopen(original, func() error { return os.RemoveAll(filepath.Join(original, "engine")) })
	reopen(original, func() error {
		return filepath.WalkDir(filepath.Join(original, "engine"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && strings.Contains(entry.Name(), ".json") {
				err = os.WriteFile(path, []byte("damaged\ndamaged\n"), 0o600)
			}
			return err
		})
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	t.Parallel()
	dir, box := t.TempDir(), runner(t, "bwrap")
	for want, opts := range map[string]hub.Options{
		"Options.Sandbox": {Dir: dir},
		"which proxies":   {Dir: dir, Sandbox: box, UserHeader: "X-User"},
		"negative":        {Dir: dir, Sandbox: box, Limits: hub.Limits{Idle: -1}},
	} {
		contains(t, fmt.Sprint(errOf(hub.Open(t.Context(), opts))), want)
	}
}

func TestSessionsOutlastARestartAndABackupRestoresTheRest(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{})
	sh := s.user("ada").open()
	sh.run(commit("landed.md") + " && git push -q && echo draft > draft.md")
	before, copied := sh.log(), filepath.Join(t.TempDir(), "backup")
	must(t, hub.Backup(t.Context(), s.opts.Dir, copied))
	contains(t, hub.Backup(t.Context(), s.opts.Dir, copied).Error(), "exists")
	contains(t, errOf(hub.Open(t.Context(), s.opts)).Error(), "another process")
	s.stop()

	sh.user = open(t, s.opts).login(sh.token)
	equal(t, "after a restart", sh.run("cat draft.md"), "draft")

	sh.user = open(t, hub.Options{Dir: copied}).login(sh.token)
	equal(t, "the restored session", sh.state(), api.Failed)
	equal(t, "its log", sh.log()[:len(before)], before)
	sh.open().run("cat landed.md && " + commit("after.md") + " && git push -q")
}

func TestADatabaseOfALaterVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	later, err := sql.Open("sqlite", filepath.Join(dir, "hub.db"))
	must(t, err)
	defer later.Close()
	must(t, errOf(later.Exec("PRAGMA user_version = 99")))
	contains(t, errOf(hub.OpenAccounts(t.Context(), dir)).Error(), "format 99", "upgrade lode")
}
