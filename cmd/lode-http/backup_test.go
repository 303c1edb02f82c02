package main_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAServerIsBackedUpAtWorkAndCarriesOnElsewhere(t *testing.T) {
	t.Parallel()
	scheduled := filepath.Join(t.TempDir(), "scheduled")
	s, ada := hubWithAda(t, "LODE_BACKUP_DIR="+scheduled)
	eventually(t, "the first backup is made", func() bool { return strings.Contains(read(t, s.stderr), `"msg":"backed up"`) })

	publish := use(call("publish", object{"message": "Add a note"}))
	working := s.create(with(spec(shop(t),
		use(write("published.md", "published")), publish,
		use(write("draft.md", "first draft")), use(write("draft.md", "second draft")),
		use(bash(`echo 'echo ran' > run; chmod +x run; git add run; git commit -qm Mine; git branch mine; mkdir -p .lake/build; : > .lake/build/cached; : > ~/cached`)),
		use(block()),
		use(bash(`./run; git log -1 --format=%s mine; git fsck --no-dangling; rm started`)), publish, say("Done."),
	), object{"source": object{"url": "lode://hub", "branch": "main", "path": "pricing"}, "requestKey": "once"}))
	working.message(object{"text": "Work."})
	working.awaitCommand()
	before := working.poll(0, 0).Entries

	// Another session pushes, one commit after another, from before the backup until after it.
	ada = ada.with("BACKUP=" + filepath.Join(t.TempDir(), "monday"))
	report := ada.sh(0, `lode-cli hub exec -- 'echo unpushed > mine.md'
		pusher=$(lode-cli hub session create)
		mkfifo input; exec 3<>input
		lode-cli hub exec $pusher -- 'i=0; until [ -e ~/stop ]; do i=$((i+1)); echo $i > count; git add -A; git commit -qm $i; git push -q 2>/dev/null || exit; echo landed; sleep 0.05; done' >out <input 3>&- &
		until grep -q landed out; do kill -0 $!; sleep 0.05; done
		lode-http backup "$BACKUP"
		lode-cli hub exec $pusher --no-stdin -- ': > ~/stop'; exec 3>&-; wait $!`)
	contains(t, report, "agent sessions: 1", "hub: true")
	equal(t, "what others may open, or is a cache", ada.sh(0, `find "$BACKUP" -type d -perm /077 -o -name cached`), "")
	contains(t, ada.sh(1, `lode-http backup "$BACKUP"`), "exists")
	contains(t, ada.sh(1, `lode-http restore "$BACKUP"`), "is not empty")
	s.crash()
	must(t, os.RemoveAll(s.dir))

	s.dir = filepath.Join(t.TempDir(), "elsewhere")
	s.env, ada = append(s.env, "LODE_WORKDIR="+s.dir), ada.with("LODE_WORKDIR="+s.dir)
	ada.sh(0, `lode-http restore "$BACKUP"`)
	s.launch()
	equal(t, "the sessions", s.list(), []string{working.id})
	equal(t, "the log so far", working.poll(0, 0).Entries[:len(before)], before)

	var afterFirstDraft int
	for _, e := range before {
		if len(e.Calls) > 0 && strings.Contains(e.Calls[0].Arguments, "second draft") {
			afterFirstDraft = e.Index
		}
	}
	fork := session{s, decode[status](working.post("/fork", object{"at": afterFirstDraft}).want(201)).ID}
	equal(t, "a fork's draft", read(t, fork.project("draft.md")), "first draft")

	got := results(working.run("Go on."))
	contains(t, got[len(got)-3].Content, "unknown")
	equal(t, "its own file and commit", strings.TrimSpace(got[len(got)-2].Content), "exit code 0\nran\nMine")
	equal(t, "main, and the work of a hub session", ada.sh(0, `lode-cli hub exec -- '
		git add -A && git commit -qm Mine && git pull -q --no-edit origin main && git push -q 2>/dev/null && git fsck --no-dangling &&
		test $(cat count) -ge 1 && cat mine.md pricing/published.md pricing/draft.md'`), "unpushed\npublishedsecond draft")
	s.stop(syscall.SIGTERM)
}

func TestWrongSettingsForBackupsStopTheServer(t *testing.T) {
	t.Parallel()
	p := newServer(t).person(t).with("LODE_PORT=0", "LODE_SANDBOX=none")
	for setting, says := range map[string]string{
		"LODE_BACKUP_DIR='~/b'":                      "only a shell expands",
		"LODE_WORKDIR='~/state'":                     "only a shell expands",
		"LODE_BACKUP_KEEP=3":                         "need LODE_BACKUP_DIR",
		"LODE_BACKUP_DIR=b LODE_BACKUP_KEEP=0":       "LODE_BACKUP_KEEP",
		"LODE_BACKUP_DIR=b LODE_BACKUP_EVERY=3600":   "with its unit",
		"LODE_BACKUP_DIR=b LODE_BACKUP_EVERY=0s":     "at least a second",
		"LODE_BACKUP_DIR=$LODE_WORKDIR/sessions/all": "is inside",
	} {
		contains(t, p.sh(1, setting+" timeout 60 lode-http"), says)
	}
	contains(t, p.sh(1, "LODE_DATABASE_URL=postgres://127.0.0.1:1/unused lode-http backup b"), "pg_dump")
}
