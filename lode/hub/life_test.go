package hub_test

import (
	"database/sql"
	"fmt"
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
	s := open(t, hub.Options{})
	ada := s.user("ada")
	idle := ada.open()
	idle.run("touch unsaved")
	s.stop()

	s.opts.Limits.Idle = 3 * time.Second
	s = open(t, s.opts)
	idle.user = s.login(ada.token)
	busy := idle.open()
	running := busy.block()
	witness := idle.open() // idle for less time than busy seems to be
	eventually(t, "the idle sessions are reaped", func() bool { return witness.state() == api.Expired && idle.state() == api.Expired })
	equal(t, "the record", []any{idle.last().Op, idle.last().GitStatus}, []any{api.OpReap, "?? unsaved\n"})
	equal(t, "the busy one", busy.state(), api.Active)
	s.stop()
	refused(t, <-running, api.Unavailable, "stopping")

	s.opts.Limits = hub.Limits{Idle: time.Second, Retention: time.Nanosecond}
	idle.user = open(t, s.opts).login(ada.token)
	eventually(t, "its log is forgotten", func() bool { return len(idle.log()) == 0 })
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
	sh := open(t, hub.Options{Limits: hub.Limits{DiskBytes: 2 << 20, Idle: 8 * time.Second}}).user("ada").open()
	sh.run(`head -c 3000000 /dev/zero > "$HOME/big"`)
	eventually(t, "the hub notices", func() bool { return strings.Contains(sh.try("true").Stderr, "over its disk quota") })
	if sh.try("head -c 1000 /dev/zero > more").ExitCode == 0 {
		t.Error("it could still write")
	}
	sh.run(`rm "$HOME/big"`)
	equal(t, "stderr once there is room", sh.try("head -c 1000 /dev/zero > more").Stderr, "")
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
